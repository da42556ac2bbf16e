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
    """Makes a build's programs again, with the mutants of `sources` in them. The build is left as it is."""

    def __init__(self, build: Path, mutants: list[Mutant], sources: set[Path], folder: Path) -> None:
        self.build, self._mutants, self._sources, self._folder = build, mutants, sources, folder
        self._objects = Once(self._compile)
        self._programs: dict[str, Once[Path]] = {}
        folder.mkdir(exist_ok=True)

    def _compile(self) -> dict[bool, dict[Path, Path]]:
        """The object of each source, by whether it has the tiny values."""
        switch = self._folder / "switch.o"
        run_quietly(["cc", "-O2", "-fPIC", "-c", f"{SWITCH}.c", "-o", switch])
        objects: dict[bool, dict[Path, Path]] = {False: {SWITCH: switch}, True: {}}
        for entry in json.loads((self.build / "compile_commands.json").read_text()):
            flags, _, output = entry["command"].partition(" -o ")
            source, library = Path(entry["file"]), re.search(r"/(pd_(decoder|vocabulary)\w*)", output)
            if library and source in self._sources:
                copy = self._folder / f"{library[1]}-{'-'.join(source.relative_to(ROOT).parts)}"
                copy.write_text(f'#line 1 "{source}"\n{with_switches(source, self._mutants)}')
                run_quietly(["env", "-C", self.build, *shlex.split(flags), "-w", "-include", f"{SWITCH}.h",
                             "-c", copy, "-o", copy.with_suffix(".o")])
                objects[library[1].endswith("_tiny")][source] = copy.with_suffix(".o")
        return objects

    def _link(self, name: str) -> Path:
        command = run_quietly(["ninja", "-C", self.build, "-t", "commands", "-s", name])
        words = [word for word in shlex.split(command.split("&&")[1]) if "-Map=" not in word]
        at, program = words.index("-o"), self._folder / Path(name).name
        objects = self._objects.get()[False] | (self._objects.get()[True] if name.endswith("_tiny") else {})
        # The first definition of a function stays. A test may replace one of the library, so its objects come
        # first. A twin's own objects of the library come after those with the mutants.
        tiny = [word for word in words[:at] if "/pd_decoder_tiny.dir/" in word]
        first = [word for word in words[:at] if word not in tiny]
        subprocess.run([*first, *objects.values(), *tiny, "-Wl,-z,muldefs", "-o", program, *words[at + 2:]],
                       cwd=self.build, check=True)
        return program

    def install(self, name: str, folder: Path, on: Collection[int]) -> Path:
        """Gives the program switches of its own, so that several runs can go side by side."""
        program = self._programs.setdefault(name, Once(functools.partial(self._link, name))).get()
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
    program: str  # its path in the build
    command: tuple[str, ...]  # {} stands for the program
    cases: tuple[str, ...]  # the arguments that follow the command
    case_start: str  # a pattern for what the program prints before each case, with the case as its group

    def run(self, on: Collection[int], seconds: float = 0) -> Outcome:
        with tempfile.TemporaryDirectory(dir=WORK) as folder:
            program = str(self.linker.install(self.program, Path(folder), on))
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


def replay_check(name: str, linker: Linker, target: Target, inputs: list[Path]) -> Check:
    return Check(name, linker, f"fuzzers/{target.program}", ("{}",), tuple(map(str, inputs)), r"Running: (.*)")


def corpus_checks(linker: Linker, target: Target) -> Iterator[Check]:
    inputs = target.inputs()
    for start in range(0, len(inputs), INPUTS_AT_ONCE):
        yield replay_check(f"the corpus of {target.name}", linker, target, inputs[start:start + INPUTS_AT_ONCE])


def test_checks(linker: Linker, suite: str) -> Iterator[Check]:
    folder = ROOT / "tests" / suite
    for source in sorted(folder.glob("test_*.c" if suite == "unit" else "test_*.py")):
        name = f"{suite}/{source.stem}"
        if suite == "unit":
            yield Check(name, linker, f"tests/{source.stem}",
                        ("CMOCKA_TEST_ABORT=1", "sh", "-c", 'ONLY_TESTS=$0 exec "{}"'), ("*",), r"\[ RUN +\] (.*)")
        else:
            yield Check(name, linker, "perfdecode",
                        ("PERFDECODE={}", f"PERFDECODE_BUILD={linker.build}", f"PYTHONPATH={folder.parent}:{folder}",
                         "python3", "-B", "-m", "unittest", "-v", "-f"), (source.stem,), r"(?m)^test\w+ \(([\w.]+)\)")
