"""The command line of `./build.sh fuzz`."""
import argparse
import os
import re
import signal
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from . import campaign, corpus, coverage, mutants
from .builds import ENGINES, SANITIZERS, Build
from .findings import minimise, replay
from .targets import CORPUS, WORK, Failure, files_in, shown, targets_named


def duration(text: str) -> float:
    parts = re.fullmatch(r"(\d+(?:\.\d+)?)([smh]?)", text)
    if not parts:
        raise argparse.ArgumentTypeError("needs a time, such as 90s, 10m or 2h")
    return float(parts[1]) * {"": 1, "s": 1, "m": 60, "h": 3600}[parts[2]]


def some_of(choices: Iterable[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if not set(text.split(",")) <= set(choices):
            raise argparse.ArgumentTypeError(f"needs some of {','.join(choices)}")
        return text.split(",")
    return parse


def builds_of(arguments: argparse.Namespace) -> list[Build]:
    return [Build(engine, sanitizer)
            for sanitizer in arguments.sanitizer for engine in arguments.engine]


def run(arguments: argparse.Namespace) -> bool:
    """Fuzz (the default), and print each distinct finding with the command that reproduces it."""
    return campaign.fuzz(builds_of(arguments), targets_named(arguments.targets, with_twins=True),
                         arguments.time, arguments.jobs, arguments.seed, arguments.runs)


def reproduce(arguments: argparse.Namespace) -> bool:
    """Run a target on the files given, and print the report of the first that fails."""
    [target], build = targets_named([arguments.target]), builds_of(arguments)[0]
    build.make([target])
    for path in arguments.files:
        finding = replay(build, target, [path])
        if finding:
            print(f"{finding.report}\n{path}: {finding}")
            return False
        print(f"{path}: passes")
    return True


def shrink(arguments: argparse.Namespace) -> bool:
    """Find a shorter input that fails in the same way."""
    [target], build = targets_named([arguments.target]), builds_of(arguments)[0]
    build.make([target])
    if not replay(build, target, [arguments.file]):
        raise Failure(f"{arguments.file} does not make {target.name} fail")
    content = minimise(build, target, arguments.file.read_bytes(), arguments.time)
    print(f"{shown(campaign.save_finding(target, content))}: {len(content):,} bytes")
    return True


def replay_corpus(arguments: argparse.Namespace) -> bool:
    """Run each target on all its inputs in corpus/."""
    targets, passed = targets_named(arguments.targets, with_twins=True), True
    for build in builds_of(arguments):
        build.make(targets)
        for target in targets:
            finding = replay(build, target, target.inputs())
            if finding:
                print(finding.report[-6000:])
            print(f"{target.name} ({build}): {finding or f'{len(target.inputs())} inputs pass'}")
            passed &= not finding
    return passed


def cover(arguments: argparse.Namespace) -> bool:
    """Print the coverage of decoder/ by corpus/, and fail below the floor; or annotate SOURCEs."""
    if not arguments.sources:
        return coverage.report(arguments.kept)
    coverage.show(arguments.sources, arguments.kept)
    return True


def mutate(arguments: argparse.Namespace) -> bool:
    """Weaken a sample of the decoder's guards, one at a time, and say what catches each.
    --time is the CPU time for which each target fuzzes the survivors."""
    return mutants.measure(arguments.places, arguments.count, arguments.seed, arguments.time,
                           arguments.suites)


def refresh(arguments: argparse.Namespace) -> bool:
    """Write the seeds anew, and move the least that keeps the campaigns' coverage to corpus/."""
    corpus.refresh(arguments.targets)
    return True


def show_history(_arguments: argparse.Namespace) -> bool:
    """Print the execution rates over all campaigns so far."""
    print(campaign.rates_table(campaign.history()))
    return True


def show_targets(_arguments: argparse.Namespace) -> bool:
    """List the targets."""
    for target in targets_named([]):
        print(f"{target.name:20} {len(files_in(CORPUS / target.folder)):4} inputs of its own, "
              f"{len(target.inputs()):4} in all")
    return True


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./build.sh fuzz")
    commands = parser.add_subparsers(metavar="COMMAND")

    def add(name: str, action: Callable[[argparse.Namespace], bool], builds: bool = False,
            time: str = "") -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=action.__doc__, description=action.__doc__)
        command.set_defaults(action=action)
        if builds:
            command.add_argument("--engine", type=some_of(ENGINES), default="libfuzzer",
                                 help="libfuzzer (default), afl, or both with a comma")
            command.add_argument("--sanitizer", type=some_of(SANITIZERS),
                                 default="address+undefined",
                                 help=f"some of {', '.join(SANITIZERS)} (default: the first)")
        if time:
            command.add_argument("--time", type=duration, default=time, help=f"default: {time}")
        return command

    command = add("run", run, builds=True, time="10m")
    command.add_argument("targets", nargs="*", metavar="TARGET")
    command.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)),
                         help="default: one per core")
    command.add_argument("--seed", type=int, help="start from this seed and from corpus/ alone")
    command.add_argument("--runs", type=int, default=0, help="executions of each, instead of --time")
    command = add("reproduce", reproduce, builds=True)
    command.add_argument("target", metavar="TARGET")
    command.add_argument("files", nargs="+", type=Path, metavar="FILE")
    command = add("minimise", shrink, builds=True, time="60s")
    command.add_argument("target", metavar="TARGET")
    command.add_argument("file", type=Path, metavar="FILE")
    add("replay", replay_corpus, builds=True).add_argument("targets", nargs="*", metavar="TARGET")
    command = add("coverage", cover)
    command.add_argument("sources", nargs="*", type=Path, metavar="SOURCE")
    command.add_argument("--kept", action="store_true", help="add what the campaigns have kept")
    command = add("mutants", mutate, time="10s")
    command.add_argument("places", nargs="*", metavar="TEXT", help="a part of a path, or of a line of code")
    command.add_argument("--count", type=int, default=20)
    command.add_argument("--suites", type=some_of(("unit", "cli", "oracle", "compat")), default="unit,cli",
                         help="default: unit,cli")
    command.add_argument("--seed", type=int, default=1)
    add("refresh", refresh).add_argument("targets", nargs="*", metavar="TARGET")
    add("history", show_history)
    add("list", show_targets)
    named = words and (words[0] in commands.choices or words[0] in ("-h", "--help"))
    return parser.parse_args(words if named else ["run", *words])


def main() -> int:
    arguments = parse(sys.argv[1:])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    WORK.mkdir(parents=True, exist_ok=True)
    try:
        return 0 if arguments.action(arguments) else 1
    except (Failure, OSError) as failure:
        print(f"build.sh fuzz: {failure}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


sys.exit(main())
