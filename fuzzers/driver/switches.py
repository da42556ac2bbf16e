"""Builds programs that hold many mutants, each behind a switch, and runs them with some switched on."""
from __future__ import annotations

import dataclasses
import functools
import json
import re
import shlex
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Generic, TypeVar

from .builds import run_quietly
from .guards import Mutant, with_switches
from .targets import ROOT, WORK, Target

SWITCH = ROOT / "fuzzers" / "mutants" / "switch"
ON, REACHED, DIFFERS = 1, 2, 4  # as in switch.c
INPUTS_AT_ONCE = 40  # few enough that starting again after a failure costs little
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
        self.build, self._mutants, self._folder = build, mutants, folder
        self._objects = Once(self._compile)
        folder.mkdir(exist_ok=True)

    def _compile(self) -> list[Path]:
        objects = [self._folder / "switch.o"]
        run_quietly(["cc", "-O2", "-fPIC", "-c", f"{SWITCH}.c", "-o", objects[0]])
        for entry in json.loads((self.build / "compile_commands.json").read_text()):
            flags, _, output = entry["command"].partition(" -o ")
            source = Path(entry["file"])
            if re.search("/pd_(decoder|vocabulary)", output) and any(each.source == source for each in self._mutants):
                objects.append(self._folder / f"{source.parent.name}-{source.stem}.o")
                copy = objects[-1].with_suffix(".c")
                copy.write_text(f'#line 1 "{source}"\n{with_switches(source, self._mutants)}')
                run_quietly(["env", "-C", self.build, *shlex.split(flags), "-w", "-include", f"{SWITCH}.h",
                             "-c", copy, "-o", objects[-1]])
        return objects

    def link(self, name: str) -> Path:
        command = run_quietly(["ninja", "-C", self.build, "-t", "commands", "-s", name])
        words = [word for word in shlex.split(command.split("&&")[1]) if "-Map=" not in word]
        at, program = words.index("-o"), self._folder / Path(name).name
        # A test may replace a function of the library. Its own definition comes first, and stays.
        subprocess.run([*words[:at], *self._objects.get(), "-Wl,-z,muldefs", "-o", program, *words[at + 2:]],
                       cwd=self.build, check=True)
        return program

    def install(self, program: Path, folder: Path, on: Collection[int]) -> Path:
        """Gives the program switches of its own, so that several runs can go side by side."""
        switches = bytearray(len(self._mutants))
        for number in on:
            switches[number] = ON
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "switches").write_bytes(switches)
        (folder / "perfdecode-serve").symlink_to(self.build / "perfdecode-serve")
        (folder / program.name).hardlink_to(program)
        return folder / program.name


@dataclasses.dataclass
class Outcome:
    passed: bool
    output: str
    switches: bytes
    seconds: float

    def differing(self, numbers: Collection[int]) -> list[int]:
        """Those mutants that gave another value than the original, or would have."""
        return [number for number in numbers if self.switches[number] & DIFFERS]


@dataclasses.dataclass(frozen=True)
class Check:
    """A test program, or a fuzz target on some of its corpus. It stops at the first case that fails."""
    name: str
    linker: Linker
    program: Once[Path]
    command: tuple[str, ...]  # {} stands for the program
    cases: tuple[str, ...]  # the arguments that follow the command
    case_start: str  # a pattern for what the program prints before each case, with the case as its group

    def run(self, on: Collection[int], seconds: float = 0) -> Outcome:
        with tempfile.TemporaryDirectory(dir=WORK) as folder:
            program = str(self.linker.install(self.program.get(), Path(folder), on))
            start = time.monotonic()
            done = subprocess.run(
                ["timeout", "-k", "1", str(seconds), "env", "ASAN_OPTIONS=symbolize=0",
                 *(word.replace("{}", program) for word in self.command), *self.cases],
                cwd=ROOT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                text=True, errors="replace", check=False)
            return Outcome(done.returncode == 0, done.stdout, Path(folder, "switches").read_bytes(),
                           time.monotonic() - start)

    def last_case(self, outcome: Outcome) -> Check:
        """The same check, with only the case at which that run ended."""
        return dataclasses.replace(self, cases=tuple(re.findall(self.case_start, outcome.output)[-1:]) or self.cases)


def corpus_checks(linker: Linker, target: Target) -> Iterator[Check]:
    program = Once(functools.partial(linker.link, f"fuzzers/{target.program}"))
    inputs = tuple(map(str, target.inputs()))
    for start in range(0, len(inputs), INPUTS_AT_ONCE):
        yield Check(f"the corpus of {target.name}", linker, program, ("{}",), inputs[start:start + INPUTS_AT_ONCE],
                    r"Running: (.*)")


def test_checks(linker: Linker, suite: str) -> Iterator[Check]:
    folder, product = ROOT / "tests" / suite, Once(functools.partial(linker.link, "perfdecode"))
    for source in sorted(folder.glob("test_*.c" if suite == "unit" else "test_*.py")):
        name = f"{suite}/{source.stem}"
        if suite == "unit":
            yield Check(name, linker, Once(functools.partial(linker.link, f"tests/{source.stem}")),
                        ("CMOCKA_TEST_ABORT=1", "sh", "-c", 'ONLY_TESTS=$0 exec "{}"'), ("*",), r"\[ RUN +\] (.*)")
        else:
            yield Check(name, linker, product,
                        ("PERFDECODE={}", f"PERFDECODE_BUILD={linker.build}", f"PYTHONPATH={folder.parent}:{folder}",
                         "python3", "-B", "-m", "unittest", "-v", "-f"), (source.stem,), r"(?m)^test\w+ \(([\w.]+)\)")
