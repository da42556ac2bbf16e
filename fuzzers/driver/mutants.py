"""Measures the tests and the fuzzers by the mutants that they catch.

Each check first runs with every mutant off, which notes those that would have given another value.
Only they can fail it, and most will not, so they are all switched on at once. If the check then
fails, a binary search finds the one to blame. A mutant counts as caught only when it fails alone."""
import bisect
import collections
import concurrent.futures
import os
import tempfile
import time
from pathlib import Path

from .builds import SANITIZED, Build, make_sanitized, make_tool
from .campaign import save_finding
from .engines import Run
from .findings import replay
from .guards import Mutant, all_mutants, equivalent_names, shuffled
from .switches import DIFFERS, REACHED, Check, Linker, Outcome, corpus_checks, replay_check, test_checks
from .targets import ROOT, WORK, Failure, Target, shown, targets_named

FUZZING = Build("libfuzzer", "address+undefined")


def run_briefly(check: Check, on: list[int], baseline: Outcome) -> Outcome:
    return check.run(on, 1 + 4 * baseline.seconds)


class Trial:
    """Mutants go by their place in the list."""

    def __init__(self, mutants: list[Mutant]) -> None:
        self.numbers = list(range(len(mutants)))
        self.caught_by: dict[int, str] = {}
        self.reached_by: dict[int, set[str]] = collections.defaultdict(set)
        self._differed: set[int] = set()
        self._differing: dict[tuple[str, tuple[str, ...]], set[int]] = {}  # by check
        # Two mutants that each survive may fail together, as when they drop both of two guards.
        # One of them then moves to a later turn, so that the pair is not searched for again.
        # A dropped guard would hide any other change to it, so those two kinds start apart.
        self.turn = [int(not mutant.drops_guard) for mutant in mutants]

    def alive(self) -> list[int]:
        return [number for number in self.numbers if number not in self.caught_by]

    def _run_unchanged(self, check: Check) -> Outcome:
        outcome = check.run([])
        if not outcome.passed:
            raise Failure(f"{check.name} fails without a mutant:\n{outcome.output[-3000:]}")
        for number in self.alive():
            if outcome.switches[number] & REACHED:
                self.reached_by[number].add(check.name)
            if outcome.switches[number] & DIFFERS:
                self._differed.add(number)
        self._differing[check.name, check.cases] = set(outcome.differing(self.numbers))
        return outcome

    def is_worth_repeating(self, check: Check) -> bool:
        """Whether a surviving mutant gave another value when the check ran in an earlier build."""
        return not self._differing.get((check.name, check.cases), set()).isdisjoint(self.alive())

    def _blame(self, check: Check, baseline: Outcome, suspects: list[int]) -> int:
        """Finds the first suspect with which the check fails, and tries it alone."""
        number = suspects[bisect.bisect_left(range(1, len(suspects)), True, key=lambda count: not run_briefly(
            check, suspects[:count], baseline).passed)]
        # The second try is patient, so that a busy machine catches nothing.
        if run_briefly(check, [number], baseline).passed or check.run([number], 4 + 12 * baseline.seconds).passed:
            self.turn[number] += 1
        else:
            self.caught_by.setdefault(number, check.name)
        return number

    def meet(self, check: Check) -> None:
        if not self.alive():
            return
        baseline = self._run_unchanged(check)
        waiting = set(baseline.differing(self.alive()))
        tried_alone = {check.cases}
        while waiting := waiting - self.caught_by.keys():
            turn = min(self.turn[number] for number in waiting)
            group = sorted(number for number in waiting if self.turn[number] == turn)
            outcome = run_briefly(check, group, baseline)
            # One mutant can keep the run away from another, which then has to wait.
            active = outcome.differing(group) or group
            if outcome.passed:
                waiting.difference_update(active)
            elif (case := check.last_case(outcome)).cases not in tried_alone:
                tried_alone.add(case.cases)
                self.meet(case)
            else:
                waiting.remove(self._blame(check, baseline, active))

    def verdict(self, number: int) -> str:
        if number in self.caught_by:
            return f"caught by {self.caught_by[number]}"
        return "SURVIVES, " + ("and no check minds the difference" if number in self._differed else
                               "as no input makes it differ" if self.reached_by[number] else "as no input reaches it")


def fuzz_survivors(trial: Trial, linker: Linker, target: Target, seconds: float) -> None:
    """All survivors are switched on at once, so each has the target's whole time. A finding is then
    a check like any other, unless it needs no mutant."""
    group = trial.alive()
    while seconds > 0 and any(f"the corpus of {target.name}" in trial.reached_by[number] for number in group):
        with tempfile.TemporaryDirectory(dir=WORK) as folder:
            build = Build(FUZZING.engine, FUZZING.sanitizer, home=Path(folder))
            linker.install(f"fuzzers/{target.program}", build.out, group)
            run = Run(build, target, target.inputs(), seed=len(group), timeout=10)
            while not run.is_over() and run.cpu_seconds < seconds:
                time.sleep(0.1)
            run.stop()
            seconds -= max(run.cpu_seconds, 1)
            turns = list(trial.turn)
            for path in run.findings():
                if replay(FUZZING, target, [path], symbols=False):
                    print(f"{target.name} fails without a mutant, on {shown(save_finding(target, path.read_bytes()))}")
                else:
                    trial.meet(replay_check(f"fuzzing {target.name}", linker, target, [path]))
            group = [number for number in group if number in trial.alive() and trial.turn[number] == turns[number]]


def checks_of(linker: Linker, suites: list[str]) -> list[Check]:
    return [*(check for target in targets_named([]) for check in corpus_checks(linker, target)),
            *(check for suite in suites for check in test_checks(linker, suite))]


def try_mutants(mutants: list[Mutant], suites: list[str], seconds: float) -> Trial:
    """The plain build comes first, since it is several times quicker and catches most. The sanitizers
    of gcc and clang each see faults that the other's miss. They repeat only the checks in which a
    survivor made a difference."""
    trial = Trial(mutants)
    with (tempfile.TemporaryDirectory(dir=WORK) as folder,
          concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool):
        def linker_for(build: Path) -> Linker:
            sources = {mutants[number].source for number in trial.alive()}
            return Linker(build, mutants, sources, Path(folder, build.name))

        make_tool("all", "")
        list(pool.map(trial.meet, checks_of(linker_for(ROOT / "build"), suites)))
        if trial.alive():
            FUZZING.make(targets_named([]))
            fuzzed = linker_for(FUZZING.out.parent / "oss-fuzz")
            list(pool.map(trial.meet, filter(trial.is_worth_repeating, checks_of(fuzzed, []))))
            list(pool.map(lambda target: fuzz_survivors(trial, fuzzed, target, seconds), targets_named([])))
        if checks := list(filter(trial.is_worth_repeating, checks_of(linker_for(SANITIZED), suites))):
            make_sanitized(sorted({Path(check.program).name for check in checks}))
            list(pool.map(trial.meet, checks))
    return trial


def measure(places: list[str], count: int, seed: int, seconds: float, suites: list[str]) -> bool:
    """True if no mutant survives."""
    equivalent = equivalent_names()
    mutants = all_mutants()
    for name in sorted(equivalent - {mutant.name for mutant in mutants}):
        print(f"{name}: listed as equivalent, but no longer in the source")
    placed = [mutant for mutant in mutants if not places or any(place in str(mutant) for place in places)]
    known = [mutant for mutant in placed if mutant.name not in equivalent]
    if not known:
        raise Failure("every mutant in those places is listed as equivalent" if placed else
                      "no guard is in those places")
    chosen = shuffled(known, seed)[:count]
    trial = try_mutants(chosen, suites, seconds)
    for number, mutant in enumerate(chosen):
        print(f"{mutant}: {trial.verdict(number)}")
    print(f"{len(trial.caught_by)} of {len(chosen)} mutants caught, sampled from {len(known):,}; "
          f"{len(placed) - len(known):,} more are listed as equivalent")
    return not trial.alive()
