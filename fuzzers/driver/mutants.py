"""Measures the tests and the fuzzers by the mutants that they catch.

All the sampled mutants are compiled at once, each behind a switch, and linked in front of the
library. A run with every switch off notes where each mutant would have given another value. A mutant
then meets only those checks, since it cannot fail any other."""
import concurrent.futures
import dataclasses
import functools
import json
import os
import shlex
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Generic, TypeVar

from .builds import Build, make_tool, run_quietly
from .engines import Run
from .findings import replay
from .guards import Mutant, all_mutants, equivalent_names, shuffled, with_switches
from .targets import ROOT, WORK, Failure, Target, targets_named

FUZZING = Build("libfuzzer", "address+undefined")
# Its bounds check sees a struct that is stored one past an array, which clang 14's does not.
GCC_BUILD = ROOT / "build" / "sanitize"
SWITCH = ROOT / "fuzzers" / "mutants" / "switch"
ON, REACHED, DIFFERS = 1, 2, 4  # as in switch.c
TIMED_OUT = 124, -9  # the statuses of `timeout`, which kills itself too if it has to kill
T = TypeVar("T")


class Once(Generic[T]):
    """A value that is made when the first thread asks for it."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make, self._lock = functools.cache(make), threading.Lock()

    def get(self) -> T:
        with self._lock:
            return self._make()


class Linker:
    """Makes a build's programs again, with the mutants in them. The build is left as it is."""

    def __init__(self, build: Path, mutants: list[Mutant], folder: Path) -> None:
        self._build, self._mutants, self._folder = build, mutants, folder
        self._objects = Once(self._compile)
        folder.mkdir()

    def _compile(self) -> list[Path]:
        objects = [self._folder / "switch.o"]
        run_quietly(["cc", "-O2", "-fPIC", "-c", f"{SWITCH}.c", "-o", objects[0]])
        for entry in json.loads((self._build / "compile_commands.json").read_text()):
            flags, _, output = entry["command"].partition(" -o ")
            source = Path(entry["file"])
            if "/pd_" in output and any(mutant.source == source for mutant in self._mutants):
                objects.append(self._folder / f"{source.parent.name}-{source.stem}.o")
                copy = objects[-1].with_suffix(".c")
                copy.write_text(f'#line 1 "{source}"\n{with_switches(source, self._mutants)}')
                run_quietly([*shlex.split(flags), "-w", "-include", f"{SWITCH}.h", "-c", copy, "-o", objects[-1]])
        return objects

    def link(self, name: str) -> Path:
        command = run_quietly(["ninja", "-C", self._build, "-t", "commands", "-s", name])
        words = [word for word in shlex.split(command.split("&&")[1]) if "-Map=" not in word]
        at, program = words.index("-o"), self._folder / Path(name).name
        # A test may replace a function of the library. Its own definition comes first, and stays.
        subprocess.run([*words[:at], *self._objects.get(), "-Wl,-z,muldefs", "-o", program, *words[at + 2:]],
                       cwd=self._build, check=True)
        return program


def install(program: Path, folder: Path, switches: bytes) -> Path:
    """Gives the program switches of its own, so that several mutants can run side by side."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "switches").write_bytes(switches)
    (folder / "perfdecode-serve").symlink_to(GCC_BUILD / "perfdecode-serve")
    (folder / program.name).hardlink_to(program)
    return folder / program.name


@dataclasses.dataclass
class Outcome:
    status: int
    output: str
    switches: bytes
    seconds: float


class Check:
    """A test program, or a fuzz target on its corpus. In `command`, {} stands for the program."""

    def __init__(self, name: str, program: Once[Path], command: list[str], count: int) -> None:
        self.name, self.program, self._command, self._count = name, program, command, count
        self.baseline = Once(self._run_unchanged)

    def _run(self, switches: bytes, seconds: float) -> Outcome:
        with tempfile.TemporaryDirectory(dir=WORK) as folder:
            program = str(install(self.program.get(), Path(folder), switches))
            start = time.monotonic()
            done = subprocess.run(
                ["timeout", "-k", "5", str(seconds), *(word.replace("{}", program) for word in self._command)],
                cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", check=False)
            return Outcome(done.returncode, done.stdout + done.stderr, Path(folder, "switches").read_bytes(),
                           time.monotonic() - start)

    def _run_unchanged(self) -> Outcome:
        outcome = self._run(bytes(self._count), 0)
        if outcome.status:
            raise Failure(f"{self.name} fails without a mutant:\n{outcome.output[-3000:]}")
        return outcome

    def switches_for(self, number: int) -> bytes:
        return bytes(ON if each == number else 0 for each in range(self._count))

    def _status_with(self, number: int, baseline: Outcome) -> int:
        return self._run(self.switches_for(number), 15 + 5 * baseline.seconds).status

    def catches(self, number: int) -> bool:
        """A failure counts only if it comes twice, since a busy machine can cause one."""
        baseline = self.baseline.get()
        if not baseline.switches[number] & DIFFERS:
            return False
        status = self._status_with(number, baseline)
        if status in TIMED_OUT:
            baseline = self._run_unchanged()
        return bool(status and self._status_with(number, baseline))


def corpus_check(linker: Linker, target: Target, count: int, remark: str = "") -> Check:
    return Check(f"the corpus of {target.name}{remark}", Once(lambda: linker.link(f"fuzzers/{target.program}")),
                 ["env", "ASAN_OPTIONS=symbolize=0", "{}", *map(str, target.inputs())], count)


def test_checks(linker: Linker, suites: list[str], count: int) -> Iterator[Check]:
    product = Once(lambda: linker.link("perfdecode"))
    for suite in suites:
        folder = ROOT / "tests" / suite
        for source in sorted(folder.glob("test_*.c" if suite == "unit" else "test_*.py")):
            name = f"{suite}/{source.stem}"
            if suite == "unit":
                yield Check(name, Once(functools.partial(linker.link, f"tests/{source.stem}")), ["{}"], count)
            else:
                yield Check(name, product, ["env", "PERFDECODE={}", f"PERFDECODE_BUILD={GCC_BUILD}",
                                            f"PYTHONPATH={folder.parent}:{folder}",
                                            "python3", "-B", "-m", "unittest", "-f", source.stem], count)


def found_by_fuzzing(check: Check, target: Target, number: int, seconds: float) -> bool:
    """An input counts only if it passes without the mutant."""
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        build = Build(FUZZING.engine, FUZZING.sanitizer, home=Path(folder))
        install(check.program.get(), build.out, check.switches_for(number))
        run = Run(build, target, target.inputs(), seed=1, timeout=10)
        while not run.is_over() and run.cpu_seconds < seconds:
            time.sleep(0.1)
        run.stop()
        return any(not replay(FUZZING, target, [path], symbols=False) for path in run.findings())


class Trial:
    def __init__(self, mutants: list[Mutant], suites: list[str], seconds: float, folder: Path) -> None:
        clang = Linker(FUZZING.out.parent / "oss-fuzz", mutants, folder / "clang")
        gcc = Linker(GCC_BUILD, mutants, folder / "gcc")
        self._seconds, count = seconds, len(mutants)
        self._corpora = {target: corpus_check(clang, target, count) for target in targets_named([])}
        self._checks = [*self._corpora.values(), *test_checks(gcc, suites, count),
                        *(corpus_check(gcc, target, count, ", under gcc") for target in self._corpora)]

    def verdict(self, number: int) -> str:
        for check in self._checks:
            if check.catches(number):
                return f"caught by {check.name}"
        near = [target for target, check in self._corpora.items() if check.baseline.get().switches[number]]
        for target in near if self._seconds else []:
            if found_by_fuzzing(self._corpora[target], target, number, self._seconds / len(near)):
                return f"caught by fuzzing {target.name}"
        seen = max(check.baseline.get().switches[number] for check in self._checks)
        return "SURVIVES, " + ("and no check minds the difference" if seen & DIFFERS else
                               "as no input makes it differ" if seen & REACHED else "as no input reaches it")


def measure(places: list[str], count: int, seed: int, seconds: float, suites: list[str]) -> bool:
    """True if no mutant survives."""
    equivalent = equivalent_names()
    placed = [mutant for mutant in all_mutants() if not places or any(place in str(mutant) for place in places)]
    known = [mutant for mutant in placed if mutant.name not in equivalent]
    if not known:
        raise Failure("every mutant in those places is listed as equivalent" if placed else
                      "no guard is in those places")
    FUZZING.make(targets_named([]))
    make_tool("all", "")
    run_quietly([ROOT / "tests" / "sanitize" / "setup"])
    chosen, caught = shuffled(known, seed)[:count], 0
    with (tempfile.TemporaryDirectory(dir=WORK) as folder,
          concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool):
        trial = Trial(chosen, suites, seconds, Path(folder))
        for mutant, verdict in zip(chosen, pool.map(trial.verdict, range(len(chosen)))):
            print(f"{mutant}: {verdict}", flush=True)
            caught += verdict.startswith("caught")
    print(f"{caught} of {len(chosen)} mutants caught, sampled from {len(known):,}; "
          f"{len(placed) - len(known):,} more are listed as equivalent")
    return caught == len(chosen)
