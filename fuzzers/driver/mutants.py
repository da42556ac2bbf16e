"""Measures the tests and the fuzzers by the mutants that they catch.

A mutant is compiled by itself and linked in front of the library, so the checkout and its builds
are left as they are."""
import concurrent.futures
import json
import os
import random
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

from .builds import Build, make_tool, run_quietly
from .engines import Run
from .findings import replay
from .guards import Mutant, all_mutants
from .targets import ROOT, WORK, Failure, Target, targets_named

FUZZING = Build("libfuzzer", "address+undefined")
HANG_SECONDS, TEST_SECONDS = 2, 180


class Linker:
    """Makes a build's programs again, with a mutant in them."""

    def __init__(self, build: Path, mutant: Mutant, scratch: Path) -> None:
        self._build, self._object = build, scratch / f"{build.name}.o"
        source = scratch / mutant.source.name
        source.write_text(mutant.text())
        entry = next(entry for entry in json.loads((build / "compile_commands.json").read_text())
                     if entry["file"] == str(mutant.source) and "pd_" in entry["command"].split(" -o ")[1])
        flags = shlex.split(entry["command"].split(" -o ")[0])
        run_quietly([*flags, "-w", "-c", source, "-o", self._object])

    def link(self, name: str, program: Path) -> Path:
        command = run_quietly(["ninja", "-C", self._build, "-t", "commands", "-s", name])
        words = [word for word in shlex.split(command.split("&&")[1]) if "-Map=" not in word]
        at = words.index("-o")
        program.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([*words[:at], self._object, "-o", program, *words[at + 2:]], cwd=self._build, check=True)
        return program


def fails(command: list[str | Path], environment: dict[str, str]) -> bool:
    done = subprocess.run(["timeout", str(TEST_SECONDS), *command], cwd=ROOT, env=os.environ | environment,
                          capture_output=True, check=False)
    return done.returncode != 0


def corpus_failing_under_gcc(mutant: Mutant, scratch: Path) -> str:
    """Its bounds check sees a struct that is stored one past an array, which clang 14's does not."""
    linker = Linker(ROOT / "build", mutant, scratch)
    for target in targets_named([]):
        name = f"fuzzers/{target.program}"
        if (fails([linker.link(name, scratch / target.program), *target.inputs()], {})
                and not fails([ROOT / "build" / name, *target.inputs()], {})):
            return f"the corpus of {target.name}, under gcc"
    return ""


def failing_test(mutant: Mutant, scratch: Path) -> str:
    linker = Linker(ROOT / "build", mutant, scratch)
    for source in sorted((ROOT / "tests" / "unit").glob("test_*.c")):
        if fails([linker.link(f"tests/{source.stem}", scratch / source.stem)], {}):
            return f"unit/{source.stem}"
    linker.link("perfdecode", scratch / "perfdecode")
    (scratch / "perfdecode-serve").symlink_to(ROOT / "build" / "perfdecode-serve")
    environment = {"PERFDECODE": str(scratch / "perfdecode"), "PYTHONPATH": str(ROOT / "tests")}
    return "the cli suite" if fails(["python3", "-B", "-m", "runner", "cli"], environment) else ""


def found_by_fuzzing(build: Build, target: Target, seconds: float) -> bool:
    """An input counts only if it passes without the mutant."""
    run = Run(build, target, target.inputs(), seed=1, timeout=10)
    while not run.is_over() and run.cpu_seconds < seconds:
        time.sleep(0.1)
    run.stop()
    return any(not replay(FUZZING, target, [path], symbols=False) for path in run.findings())


def reaches(build: Build, target: Target, source: Path) -> bool:
    done = subprocess.run([build.program(target), "-print_coverage=1", *target.inputs()],
                          capture_output=True, text=True, errors="replace", check=False)
    return any(line.startswith("COVERED_FUNC") and f"/{source.name}:" in line for line in done.stderr.splitlines())


def catcher_of(mutant: Mutant, seconds: float) -> str:
    """What catches the mutant, trying the quickest first; empty if it survives."""
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        scratch, targets = Path(folder), targets_named([])
        build = Build(FUZZING.engine, FUZZING.sanitizer, home=scratch)
        linker = Linker(FUZZING.out.parent / "oss-fuzz", mutant, scratch)
        for target in targets:
            linker.link(f"fuzzers/{target.program}", build.program(target))
            if replay(build, target, target.inputs(), symbols=False, timeout=HANG_SECONDS):
                if replay(FUZZING, target, target.inputs()):
                    raise Failure(f"the corpus of {target.name} fails without a mutant")
                return f"the corpus of {target.name}"
        if test := corpus_failing_under_gcc(mutant, scratch) or failing_test(mutant, scratch):
            return test
        near = [target for target in targets if seconds and reaches(build, target, mutant.source)]
        return next((f"fuzzing {target.name}" for target in near
                     if found_by_fuzzing(build, target, seconds / len(near))), "")


def measure(places: list[str], count: int, seed: int, seconds: float) -> bool:
    """True if no mutant survives."""
    known = [mutant for mutant in all_mutants()
             if not places or any(place in str(mutant) for place in places)]
    if not known:
        raise Failure("no guard is in those places")
    FUZZING.make(targets_named([]))
    make_tool("all", "")
    chosen, catchers = random.Random(seed).sample(known, min(count, len(known))), []
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for mutant, catcher in zip(chosen, pool.map(lambda mutant: catcher_of(mutant, seconds), chosen)):
            print(f"{mutant}: {f'caught by {catcher}' if catcher else 'SURVIVES'}", flush=True)
            catchers.append(catcher)
    if any(catcher.startswith(("unit", "the cli")) for catcher in catchers):
        with tempfile.TemporaryDirectory(dir=WORK) as folder:
            if test := failing_test(Mutant(known[0].source, 0, 0, "", "no change"), Path(folder)):
                raise Failure(f"{test} fails without a mutant, so these results mean nothing")
    caught = sum(map(bool, catchers))
    print(f"{caught} of {len(chosen)} mutants caught, sampled from {len(known):,}")
    return caught == len(chosen)
