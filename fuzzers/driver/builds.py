"""Builds for one engine and sanitizer. Each goes through build.sh with the variables that OSS-Fuzz
sets, so that every campaign also tests that contract."""
import dataclasses
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from .targets import ROOT, WORK, Failure, Target

ENGINES = ("libfuzzer", "afl")
SANITIZED = ROOT / "build" / "sanitize"

_COMMON = "-O1 -gline-tables-only -fno-omit-frame-pointer -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"
_ADDRESS = "-fsanitize=address -fsanitize-address-use-after-scope"
# Stricter than OSS-Fuzz's, which leaves out alignment, pointer overflow and implicit conversions.
_UNDEFINED = "-fsanitize=undefined,implicit-conversion -fno-sanitize-recover=all"
SANITIZERS = {
    "address+undefined": f"{_ADDRESS} {_UNDEFINED}",
    "address": _ADDRESS,
    "undefined": _UNDEFINED,
    "memory": "-fsanitize=memory -fsanitize-memory-track-origins",
    # Without optimisation each branch of the source is an edge that the engine sees.
    # Neither the mapping nor the default profile names a folder, so ccache can serve other checkouts.
    "coverage": "-O0 -fprofile-instr-generate=/dev/null -fcoverage-mapping -fcoverage-compilation-dir=.",
}


def run_quietly(command: Sequence[str | Path], environment: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, env=os.environ | (environment or {}), stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise Failure(f"{command[0]} failed:\n{done.stdout[-6000:]}{done.stderr[-6000:]}")
    return done.stdout


@dataclasses.dataclass(frozen=True)
class Build:
    engine: str
    sanitizer: str
    home: Path = WORK

    def __str__(self) -> str:
        return f"{self.engine}-{self.sanitizer}"

    @property
    def out(self) -> Path:
        return self.home / str(self) / "out"

    def program(self, target: Target) -> Path:
        return self.out / target.program

    def contract(self) -> dict[str, str]:
        flags = f"{_COMMON} {SANITIZERS[self.sanitizer]}"
        if self.engine == "afl":
            # One CmpLog build serves as both of afl-fuzz's programs: the usual pair solves nothing.
            engine = {"CC": "afl-clang-fast", "CXX": "afl-clang-fast++", "AFL_LLVM_CMPLOG": "1",
                      "LIB_FUZZING_ENGINE": os.environ.get("AFL_PATH", "/usr/lib/afl")
                      + "/libAFLDriver.a"}
        else:
            engine = {"CC": "clang", "CXX": "clang++", "LIB_FUZZING_ENGINE": "-fsanitize=fuzzer"}
            flags += " -fsanitize=fuzzer-no-link"
        return engine | {"CFLAGS": flags, "CXXFLAGS": flags, "FUZZING_ENGINE": self.engine,
                         "SANITIZER": self.sanitizer.split("+")[0], "OUT": str(self.out),
                         "LDFLAGS": "-fuse-ld=lld", "WORK": str(self.out.parent),
                         "SRC": str(ROOT / "build" / "sources")}

    def make(self, targets: list[Target]) -> None:
        if not self.out.exists():
            print(f"Building {self}", file=sys.stderr)
        run_quietly(["bash", "-c", 'source "$0"; need_library_sources', ROOT / "scripts" / "lib.sh"])
        names = " ".join(target.name for target in targets)
        run_quietly([ROOT / "build.sh"], self.contract() | {"FUZZ_TARGETS": names})


def make_tool(name: str, file: str) -> Path:
    """Builds a program or library that has no instrumentation."""
    run_quietly(["bash", "-c", 'source "$0"; cmake_build "$BUILD" -DPD_TESTS=ON "$1"',
                 ROOT / "scripts" / "lib.sh", name])
    return ROOT / "build" / "fuzzers" / file


def make_sanitized(names: list[str]) -> None:
    """Builds those programs as the sanitize suite does. The tests of perfdecode itself may start any other."""
    run_quietly(["bash", "-c", 'source "$0"; cmake_build "$1" -DPD_TESTS=ON -DPD_SANITIZE=address,undefined "${@:2}"',
                 ROOT / "scripts" / "lib.sh", SANITIZED, *(["all"] if "perfdecode" in names else names)])


def make_mutator() -> Path:
    return make_tool("afl_mutator", "libafl_mutator.so")
