"""Renews corpus/: the generator's seeds, and the fewest grown inputs that keep all coverage."""
import os
import shutil
import tempfile
from pathlib import Path

from .builds import make_tool, run_quietly
from .campaign import KEPT
from .coverage import BUILD
from .engines import copy_by_content
from .targets import CORPUS, Target, files_in, is_grown, targets_named

# A long input is taken only for what no shorter one reaches.
LENGTHS = (3_000, 12_000, 1 << 20)


def refresh_folder(twins: list[Target], scratch: Path) -> None:
    """Keeps what either a target or its tiny twin needs."""
    target = twins[0]
    own = CORPUS / target.folder
    old = [path for path in files_in(own) if is_grown(path)]
    chosen, candidates = scratch / "chosen", scratch / "candidates"
    copy_by_content(set(target.inputs()) - set(old), chosen, LENGTHS[-1])
    given = set(files_in(chosen))
    offered = old + [path for folder in (target.folder, *target.shared_folders)
                     for path in files_in(KEPT / folder)]
    for length in LENGTHS:
        shutil.rmtree(candidates, ignore_errors=True)
        copy_by_content(offered, candidates, length)
        offered = [path for path in offered if path.stat().st_size > length]
        for twin in twins if files_in(candidates) else []:
            run_quietly([BUILD.program(twin), "-set_cover_merge=1", "-use_counters=0",
                         f"-artifact_prefix={scratch}/", chosen, candidates],
                        {"LLVM_PROFILE_FILE": os.devnull})
    for path in old:
        path.unlink()
    for path in set(files_in(chosen)) - given:
        own.mkdir(exist_ok=True)
        shutil.copyfile(path, own / path.name[:12])


def refresh(names: list[str]) -> None:
    run_quietly([make_tool("write_seeds", "write_seeds"), CORPUS])
    targets = targets_named(names, with_twins=True)
    BUILD.make(targets)
    # A target that borrows another's inputs comes after it, and adds only what is new.
    lenders = {folder for target in targets for folder in target.shared_folders}
    for folder in sorted({target.folder for target in targets}, key=lambda name: (name not in lenders, name)):
        with tempfile.TemporaryDirectory() as scratch:
            refresh_folder([target for target in targets if target.folder == folder], Path(scratch))
        print(f"{folder}: {len(files_in(CORPUS / folder))} inputs", flush=True)
    sizes = [path.stat().st_size for path in CORPUS.rglob("*") if path.is_file()]
    print(f"corpus/ holds {len(sizes):,} files and {sum(sizes):,} bytes")
