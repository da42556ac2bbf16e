"""Runs the chosen suites, each with its programs on all cores.

Most suites run one after another, since their tests may mind a busy machine. The time that those
leave idle goes to the builds of later suites, and to the suites that have no deadline."""
import argparse
import collections
import concurrent.futures
import functools
import os
import signal
import sys
import time

from runner.programs import TESTS, Case, Program, programs_of, run_setup, stop_all

QUICK = ["unit", "cli"]
# No test in these has a deadline, so they run from the start, at the lowest priority.
IN_BACKGROUND = ["lint", "oss-fuzz", "cross"]
# These often use one core, and their deadlines are long. They run side by side, after the others,
# and the longest first.
SIDE_BY_SIDE = ["package", "fuzz", "arm64", "proofs", "image", "threads"]

Setup = concurrent.futures.Future[list[Case]]


def all_suites() -> list[str]:
    found = {path.parent.name for pattern in ("*/test_*.py", "*/setup")
             for path in TESTS.glob(pattern)}
    return QUICK + sorted(found - set(QUICK))


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    known = all_suites()
    parser = argparse.ArgumentParser(
        prog="./build.sh test", epilog="suites: " + ", ".join(known),
        description="Runs the suites named, or else unit and cli. With CI set, a skip fails.")
    parser.add_argument("suites", nargs="*", metavar="SUITE")
    parser.add_argument("--with", dest="more", default="", metavar="SUITE,...", help="add suites")
    parser.add_argument("--all", action="store_true", help="run every suite")
    parser.add_argument("-k", dest="only", default="", metavar="TEXT",
                        help="run only the test files with TEXT in their name")
    parser.add_argument("-j", dest="jobs", type=int, default=len(os.sched_getaffinity(0)),
                        help="test files to run at a time (default: one per core)")
    parser.add_argument("-v", dest="verbose", action="store_true", help="list every case")
    parser.add_argument("--plan", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    chosen = known if arguments.all else (arguments.suites or QUICK) + arguments.more.split(",")
    chosen = [suite for suite in dict.fromkeys(chosen) if suite]
    for suite in chosen:
        if suite not in known:
            parser.error(f"no suite {suite}; there are: {', '.join(known)}")
    return arguments, chosen


def show(case: Case, verbose: bool) -> None:
    if case.outcome != "passed" or verbose:
        print(f"{case.outcome.upper()} {case.name}")
        for line in case.detail.splitlines():
            print("    " + line)
        sys.stdout.flush()


def may_skip(case: Case) -> bool:
    has_no_samples = os.environ.get("PERFDECODE_SHARED") == "none"
    return not os.environ.get("CI") or (has_no_samples and "needs the outside sample" in case.detail)


def run_suite(suite: str, arguments: argparse.Namespace) -> list[Case]:
    cases = []
    programs = [program for program in programs_of(suite) if arguments.only in program.name]
    with concurrent.futures.ThreadPoolExecutor(arguments.jobs) as pool:
        for results in pool.map(Program.run, programs):
            for case in results:
                if case.outcome == "skipped" and not may_skip(case):
                    case = Case(case.name, "failed", f"CI allows no skip: {case.detail}")
                show(case, arguments.verbose)
                cases.append(case)
    return cases


def run_and_report(suite: str, setup: Setup, arguments: argparse.Namespace) -> list[Case]:
    failures = setup.result()
    for failure in failures:
        show(failure, arguments.verbose)
    start = time.monotonic()
    cases = failures or run_suite(suite, arguments)
    outcomes = collections.Counter(case.outcome for case in cases)
    counts = ", ".join(f"{outcome} {count}" for outcome, count in sorted(outcomes.items()))
    print(f"{suite:<11}{time.monotonic() - start:6.1f} s  {counts or 'no tests'}", flush=True)
    return cases


def run_all(suites: list[str], arguments: argparse.Namespace) -> list[Case]:
    in_turn = [suite for suite in suites if suite not in IN_BACKGROUND + SIDE_BY_SIDE]
    in_background, side_by_side = ([suite for suite in kind if suite in suites]
                                   for kind in (IN_BACKGROUND, SIDE_BY_SIDE))
    # On Linux, niceness belongs to a thread, and passes to the threads and processes that it starts.
    yield_to_tests = functools.partial(os.nice, 19 if len(suites) > 1 else 0)
    with (concurrent.futures.ThreadPoolExecutor(1, initializer=yield_to_tests) as builder,
          concurrent.futures.ThreadPoolExecutor(2, initializer=yield_to_tests) as background,
          concurrent.futures.ThreadPoolExecutor(arguments.jobs) as pool):
        # One at a time: `sanitize` and `service` share a build, which must not change under a test.
        setups = {suite: builder.submit(run_setup, suite) for suite in in_turn + side_by_side}
        setups |= {suite: background.submit(run_setup, suite) for suite in in_background}

        def run(suite: str) -> list[Case]:
            return run_and_report(suite, setups[suite], arguments)

        pending = [background.submit(run, suite) for suite in in_background]
        results = [run(suite) for suite in in_turn]
        results += pool.map(run, side_by_side)
        results += (future.result() for future in pending)
    return [case for cases in results for case in cases]


def tally(cases: list[Case]) -> str:
    counts = collections.Counter(case.outcome for case in cases)
    return f"{counts['passed']} passed, {counts['failed']} failed"


def main() -> int:
    arguments, suites = parse_arguments()
    if arguments.plan:
        print("\n".join(suites))
        return 0
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop_all)
    everything = run_all(suites, arguments)
    print(tally(everything))
    return int(not everything or any(case.outcome == "failed" for case in everything))


if __name__ == "__main__":
    sys.exit(main())
