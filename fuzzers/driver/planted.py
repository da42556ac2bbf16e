"""Puts each bug of fuzzers/planted/ into a copy of the sources, and times the search for it."""
import contextlib
import dataclasses
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from .builds import Build, make_mutator, run_quietly
from .campaign import save_finding
from .engines import Run
from .findings import replay
from .targets import ROOT, WORK, Failure, Target, shown, targets_named

HOME = WORK / "planted"
COPY = HOME / "checkout"
# The same for every bug, and all at once: the search is not told where to look.
SEARCHERS = ["file", "truncation", "chain", "layouts"]
HANG_SECONDS = 5


def patches_named(names: list[str]) -> list[Path]:
    known = {path.stem: path for path in sorted((ROOT / "fuzzers" / "planted").glob("*.patch"))}
    for name in names:
        if name not in known:
            raise Failure(f"no planted bug {name}; there are: {', '.join(known)}")
    return [known[name] for name in names or known]


def copy_checkout() -> None:
    """A file that is already right keeps its date, and so is not compiled again."""
    folders = ("cmake", "common", "decoder", "fuzzers", "job", "sandbox", "service", "cli", "tests/support")
    sources = [ROOT / "CMakeLists.txt", ROOT / "build.sh"] + [
        path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file()]
    copies = {COPY / source.relative_to(ROOT): source for source in sources}
    for path in list(COPY.rglob("*")):
        if path.is_file() and path not in copies:
            path.unlink()
    for copy, source in copies.items():
        if not copy.exists() or copy.read_bytes() != source.read_bytes():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, copy)


@contextlib.contextmanager
def applied(patch: Path) -> Iterator[None]:
    command: list[str | Path] = ["patch", "-p1", "--no-backup-if-mismatch", "-d", COPY, "-i", patch]
    run_quietly(command)
    yield
    run_quietly(command + ["--reverse"])


def harmless_seeds(build: Build, target: Target) -> list[Path]:
    """A seed that shows the bug by itself would prove nothing about the engine."""
    if not replay(build, target, target.seeds(), symbols=False, timeout=HANG_SECONDS):
        return target.seeds()
    return [seed for seed in target.seeds()
            if not replay(build, target, [seed], symbols=False, timeout=HANG_SECONDS)]


@dataclasses.dataclass
class Outcome:
    cpu_seconds: float
    seconds: float
    found: str = ""  # by which target, and as what

    def __str__(self) -> str:
        return f"{self.cpu_seconds:.1f} | {self.seconds:.1f} | {self.found or '**missed**'}"


def confirm(build: Build, target: Target, path: Path) -> str:
    """An input counts only if it fails again, and passes with the sources that lack the bug."""
    finding = replay(build, target, [path], timeout=HANG_SECONDS)
    unplanted = replay(Build(build.engine, build.sanitizer), target, [path])
    if finding and not unplanted:
        return f"`{target.name}`: {finding.kind.partition(': ')[0]}"
    reason = f"it fails without the bug too: {unplanted}" if unplanted else "it does not repeat"
    print(f"{shown(save_finding(target, path.read_bytes()))} does not count; {reason}", file=sys.stderr)
    return ""


def search(build: Build, seeds: dict[Target, list[Path]], limit: float, seed: int) -> Outcome:
    """`limit` is CPU time, summed over the targets, so that a busy machine gives the same answer."""
    runs = [Run(build, target, seeds[target], seed, HANG_SECONDS) for target in seeds if seeds[target]]
    try:
        while (not any([run.is_over() for run in runs])
               and sum(run.cpu_seconds for run in runs) < limit):
            time.sleep(0.05)
        outcome = Outcome(sum(run.cpu_seconds for run in runs), runs[0].seconds)
        for run in runs:
            run.require_no_error()
    finally:
        for run in runs:
            run.stop()
    for run in runs:
        for path in run.findings()[:0 if outcome.found else 1]:
            outcome.found = confirm(build, run.target, path)
        run.discard()
    return outcome


def hunt(engines: list[str], names: list[str], limit: float, seed: int) -> bool:
    """True if each engine found each bug."""
    patches, targets = patches_named(names), targets_named(SEARCHERS)
    builds = [Build(engine, "address+undefined", COPY, HOME) for engine in engines]
    make_mutator()
    copy_checkout()
    for build in builds:
        Build(build.engine, build.sanitizer).make(targets)
    print("| Planted bug | Engine | CPU s | Wall s | Found by |\n|---|---|--:|--:|---|", flush=True)
    outcomes = []
    for patch in patches:
        with applied(patch):
            seeds: dict[Target, list[Path]] = {}
            for build in builds:
                build.make(targets)
                seeds = seeds or {target: harmless_seeds(build, target) for target in targets}
                outcomes.append(search(build, seeds, limit, seed))
                print(f"| `{patch.stem}` | {build.engine} | {outcomes[-1]} |", flush=True)
    return all(outcome.found for outcome in outcomes)
