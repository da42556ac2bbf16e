"""Measures how much of the library the committed corpus reaches."""
import concurrent.futures
import dataclasses
import json
import re
import tempfile
from pathlib import Path

from .builds import Build, run_quietly
from .campaign import KEPT
from .targets import ROOT, Failure, Target, files_in, targets_named

BUILD = Build("libfuzzer", "coverage")
MEASURED = [ROOT / "common", ROOT / "decoder"]
LINE_FLOOR, BRANCH_FLOOR = 95, 90  # per cent


@dataclasses.dataclass
class Share:
    covered: int
    count: int

    @property
    def percent(self) -> float:
        return 100 * self.covered / self.count if self.count else 100

    def __str__(self) -> str:
        return f"{self.covered:,}/{self.count:,} | {self.percent:.1f}%"


def collect_profile(with_kept: bool) -> list[str | Path]:
    """Replays the corpus, and gives the arguments that tell llvm-cov of the result."""
    targets = targets_named([])
    BUILD.make(targets)
    profile = BUILD.out.parent / "corpus.profdata"
    with tempfile.TemporaryDirectory() as scratch:
        def replay(target: Target) -> None:
            inputs = target.inputs() + (files_in(KEPT / target.folder) if with_kept else [])
            for start in range(0, len(inputs), 4000):
                run_quietly([BUILD.program(target), *inputs[start:start + 4000]],
                            {"LLVM_PROFILE_FILE": f"{scratch}/{target.name}-{start}.profraw"})

        with concurrent.futures.ThreadPoolExecutor() as pool:
            list(pool.map(replay, targets))
        run_quietly(["llvm-profdata", "merge", "-o", profile, *files_in(Path(scratch))])
    return [f"-instr-profile={profile}", f"-compilation-dir={BUILD.out.parent / 'oss-fuzz'}",
            BUILD.program(targets[0]),
            *(f"-object={BUILD.program(target)}" for target in targets[1:])]


def measure(with_kept: bool) -> dict[str, tuple[Share, Share]]:
    """Lines and branches, by file."""
    exported = json.loads(run_quietly(
        ["llvm-cov", "export", "-summary-only", *collect_profile(with_kept)]))
    shares = {}
    for file in exported["data"][0]["files"]:
        path = Path(file["filename"]).resolve()  # a compiler cache may have made it relative
        if not any(map(path.is_relative_to, MEASURED)):
            continue
        lines, branches = (file["summary"][kind] for kind in ("lines", "branches"))
        shares[str(path.relative_to(ROOT))] = (
            Share(lines["covered"], lines["count"]), Share(branches["covered"], branches["count"]))
    if not shares:
        raise Failure(f"the coverage data names no file in {ROOT}")
    return {name: pair for name, pair in sorted(shares.items()) if pair[0].count}


def total_of(shares: list[Share]) -> Share:
    return Share(sum(share.covered for share in shares), sum(share.count for share in shares))


def report(with_kept: bool) -> bool:
    """True if the totals reach the floors."""
    shares = measure(with_kept)
    lines, branches = (total_of([pair[kind] for pair in shares.values()]) for kind in (0, 1))
    print("| File | Lines | | Branches | |\n|---|--:|--:|--:|--:|")
    for name, (own_lines, own_branches) in shares.items():
        print(f"| `{name}` | {own_lines} | {own_branches} |")
    print(f"| **All** | {lines} | {branches} |")
    enough = lines.percent >= LINE_FLOOR and branches.percent >= BRANCH_FLOOR
    if not enough:
        print(f"\nThat is below the floor: {LINE_FLOOR}% of lines and {BRANCH_FLOOR}% of branches.")
    return enough


def show(sources: list[Path], with_kept: bool) -> None:
    """llvm-cov would not know a source by the relative path under which ccache has compiled it."""
    wanted = {path.resolve() for path in sources}
    listing = run_quietly(["llvm-cov", "show", "-show-branches=count", "-show-instantiations=false",
                           *collect_profile(with_kept)])
    for part in re.split(r"(?m)^(?=/.*:$)", listing):
        if Path(part.partition(":\n")[0]).resolve() in wanted:
            print(part)
