"""Races `lean_file` against the `file` target of an earlier commit, in executions and in lines."""
import dataclasses
import time
from pathlib import Path

from .builds import Build, run_quietly
from .coverage import profile_of
from .engines import Run
from .targets import ROOT, WORK, Failure, Target, files_in, read_target, targets_named

TODAY = Build("libfuzzer", "address+undefined")


def lines_reached(target: Target, inputs: list[Path]) -> set[str]:
    """Today's target stands in for an earlier one, so that both sides count the same lines."""
    report = run_quietly(["llvm-cov", "export", "-format=lcov", *profile_of({target: inputs})])
    lines, source = set(), ROOT
    for entry in report.splitlines():
        kind, _, value = entry.partition(":")
        if kind == "SF":
            source = Path(value).resolve()
        elif kind == "DA" and not value.endswith(",0") and source.is_relative_to(ROOT / "decoder"):
            lines.add(f"{source.relative_to(ROOT)}:{value.partition(',')[0]}")
    return lines


def earlier_build(commit: str) -> Build:
    home = WORK / f"race-{commit}"
    build = dataclasses.replace(TODAY, checkout=home / "checkout", home=home)
    build.checkout.mkdir(parents=True, exist_ok=True)
    run_quietly(["git", "-C", ROOT, "archive", "-o", home / "checkout.tar", commit])
    run_quietly(["tar", "-xf", home / "checkout.tar", "-C", build.checkout])
    return build


def race(commit: str, seconds: float, seed: int) -> None:
    """Each starts from its own commit's corpus, and gets the same CPU time."""
    earlier, (whole, lean) = earlier_build(commit), targets_named(["file", "lean_file"])
    old = read_target(earlier.checkout / "fuzzers" / "targets" / "file.c")
    old_inputs = [path for folder in (old.name, *old.shared_folders)
                  for path in files_in(earlier.checkout / "corpus" / folder)]
    earlier.make([old])
    TODAY.make([lean])
    runs = Run(earlier, old, old_inputs, seed), Run(TODAY, lean, lean.inputs(), seed)
    try:
        running = list(runs)
        while running:
            time.sleep(0.1)
            for run in [run for run in running if run.is_over() or run.cpu_seconds >= seconds]:
                run.stop()
                running.remove(run)
        if any(run.cpu_seconds < seconds for run in runs):
            raise Failure("a target stopped early; try another --seed")
        rates = [run.executions() / run.cpu_seconds for run in runs]
        before = lines_reached(whole, old_inputs + runs[0].new_inputs())
        now = lines_reached(lean, [path for path in lean.inputs() if path.stat().st_size <= lean.max_len]
                            + runs[1].new_inputs())
    finally:
        for run in runs:
            run.stop()
            run.discard()
    print(f"file of {commit}: {rates[0]:,.0f} executions per CPU second, {len(before):,} lines")
    print(f"lean_file: {rates[1]:,.0f} executions per CPU second ({rates[1] / rates[0]:.1f} times), {len(now):,} lines")
    print(f"{len(before - now)} lines were reached by file alone:", *sorted(before - now), sep="\n    ")
