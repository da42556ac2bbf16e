"""Renews corpus/: the generator's seeds, and the fewest grown inputs that keep all coverage."""
import os
import shutil
import tempfile
from pathlib import Path

from .builds import make_tool, run_quietly
from .campaign import KEPT
from .coverage import BUILD
from .engines import copy_by_content
from .targets import CORPUS, Target, files_in, is_grown, name_by_content, targets_named

# A long input is taken only for what no shorter one reaches.
LENGTHS = (3_000, 12_000, 1 << 20)
BUDGET = 1_000_000  # bytes, for each folder
# What inputs are kept for, in the order of their claims on the budget, and the environment that measures it.
AIMS: dict[str, dict[str, str]] = {"branches": {"PERFDECODE_ONLY_BRANCHES": "1"}, "boundaries": {}}


def needed_of(offered: list[Path], kept: list[Path], twins: list[Target], environment: dict[str, str]) -> list[bytes]:
    """The fewest offered inputs that have all the coverage which the kept ones lack, in any of the twins."""
    with tempfile.TemporaryDirectory() as scratch:
        chosen, candidates = Path(scratch, "chosen"), Path(scratch, "candidates")
        copy_by_content(kept, chosen, LENGTHS[-1])
        given = set(files_in(chosen))
        for length in LENGTHS:
            shutil.rmtree(candidates, ignore_errors=True)
            copy_by_content(offered, candidates, length)
            offered = [path for path in offered if path.stat().st_size > length]
            for twin in twins if files_in(candidates) else []:
                run_quietly([BUILD.program(twin), "-set_cover_merge=1", "-use_counters=0",
                             f"-artifact_prefix={scratch}/", chosen, candidates],
                            environment | {"LLVM_PROFILE_FILE": os.devnull})
        return [path.read_bytes() for path in files_in(chosen) if path not in given]


def refresh_folder(twins: list[Target]) -> None:
    """Keeps the shortest of the inputs for branches, and then of those for boundaries, while the budget lasts.
    The folder changes only once both merges have succeeded."""
    target = twins[0]
    own = CORPUS / target.folder
    own.mkdir(exist_ok=True)
    grown = [path for path in files_in(own) if is_grown(path)]
    copy_by_content(grown, KEPT / target.folder, LENGTHS[-1])
    offered = [path for folder in (target.folder, *target.shared_folders) for path in files_in(KEPT / folder)]
    fixed = [path for path in target.inputs() if path not in grown]
    room = BUDGET - sum(path.stat().st_size for path in fixed
                        if path.parent == own and not path.name.startswith("regression-"))
    with tempfile.TemporaryDirectory() as scratch:
        chosen = Path(scratch)
        for aim, environment in AIMS.items():
            needed = sorted(needed_of(offered, fixed + files_in(chosen), twins, environment), key=len)
            while needed and len(needed[0]) < room:
                content = needed.pop(0)
                room -= len(content)
                (chosen / name_by_content(content)[:12]).write_bytes(content)
            if needed:
                print(f"{target.folder}: no room for {len(needed)} inputs that reach more {aim}")
        for path in grown:
            path.unlink()
        for path in files_in(chosen):
            shutil.copyfile(path, own / path.name)


def refresh(names: list[str]) -> None:
    run_quietly([make_tool("write_seeds", "write_seeds"), CORPUS])
    targets = targets_named(names, with_twins=True)
    BUILD.make(targets)
    # A target that borrows another's inputs comes after it, and adds only what is new.
    lenders = {folder for target in targets for folder in target.shared_folders}
    for folder in sorted({target.folder for target in targets}, key=lambda name: (name not in lenders, name)):
        refresh_folder([target for target in targets if target.folder == folder])
        print(f"{folder}: {len(files_in(CORPUS / folder))} inputs", flush=True)
    sizes = [path.stat().st_size for path in CORPUS.rglob("*") if path.is_file()]
    print(f"corpus/ holds {len(sizes):,} files and {sum(sizes):,} bytes")
