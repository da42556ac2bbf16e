"""Replays an input, names what went wrong, and makes the input smaller."""
import ctypes
import dataclasses
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from .builds import Build, make_mutator
from .targets import TIMEOUT_SECONDS, Target


@dataclasses.dataclass(frozen=True)
class Finding:
    kind: str
    place: str  # the innermost function of ours, for a sanitizer's report
    report: str = dataclasses.field(compare=False)

    def __str__(self) -> str:
        return f"{self.kind} in {self.place}" if self.place else self.kind


def classify(report: str) -> Finding:
    broken = re.search(r"PROPERTY FAILED: (.*)", report)
    if broken:
        return Finding(broken[1], "", report)
    kind = re.search(r"runtime error: (.*)|(?:ERROR|WARNING): \w+: ([a-zA-Z -]+?)(?: on .*)?$",
                     report, re.MULTILINE)
    place = re.search(r" in (\w+) \S*/(?:decoder|job|sandbox|service|cli)/", report)
    words = re.sub(r"-?\b(0x)?[0-9][0-9a-f]*", "N", kind[1] or kind[2]) if kind else "crash"
    return Finding(words, place[1] if place else "", report)


def replay(build: Build, target: Target, paths: list[Path], symbols: bool = True) -> Finding | None:
    options = f"symbolize={int(symbols)}:print_stacktrace=1"
    environment = {f"{name}_OPTIONS": options for name in ("ASAN", "UBSAN", "MSAN")}
    try:
        done = subprocess.run([build.program(target), *paths], stdin=subprocess.DEVNULL,
                              env=os.environ | environment | {"LLVM_PROFILE_FILE": os.devnull},
                              capture_output=True, timeout=TIMEOUT_SECONDS * len(paths), check=False)
    except subprocess.TimeoutExpired:
        return Finding("timeout", "", f"no result after {TIMEOUT_SECONDS} s")
    return classify(done.stderr.decode(errors="replace")) if done.returncode else None


class Mutator:
    """Removing bytes breaks a recording's offsets; the structure-aware mutator mends them."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL(str(make_mutator()))
        self._library.afl_custom_init.restype = ctypes.c_void_p
        self._state = ctypes.c_void_p(self._library.afl_custom_init(None, 1))

    def shorter(self, content: bytes) -> Iterator[bytes]:
        out, size = ctypes.c_void_p(), ctypes.c_size_t(len(content))
        for _ in range(300):
            made = self._library.afl_custom_fuzz(self._state, content, size, ctypes.byref(out),
                                                 None, ctypes.c_size_t(0), size)
            if made < len(content):
                yield ctypes.string_at(out, made)


def without_pieces(content: bytes, pieces: int) -> Iterator[bytes]:
    size = max(1, len(content) // pieces)
    for start in reversed(range(0, len(content), size)):
        yield content[:start] + content[start + size:]


def minimise(build: Build, target: Target, content: bytes, seconds: float) -> bytes:
    """The shortest input that it finds in that time with the same kind of failure."""
    deadline, mutator = time.monotonic() + seconds, Mutator()
    with tempfile.NamedTemporaryFile() as trial:
        def failure_of(candidate: bytes) -> Finding | None:
            Path(trial.name).write_bytes(candidate)
            return replay(build, target, [Path(trial.name)], symbols=False)

        wanted, pieces = failure_of(content), 2
        while wanted and pieces <= 2 * len(content) and time.monotonic() < deadline:
            for candidate in (*without_pieces(content, pieces), *mutator.shorter(content)):
                if time.monotonic() > deadline:
                    break
                if failure_of(candidate) == wanted:
                    content = candidate
                    break
            else:
                pieces *= 4
    return content
