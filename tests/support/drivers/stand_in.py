"""Drives the real command line and sandbox around the scripted worker of cli/stand_in.c."""
import os
import pathlib
import subprocess
import time
from typing import Any, Callable, Optional, TypeVar

from support import BUILD, Argument, run, scratch

STAND_IN = BUILD / "tests" / "stand_in"
WITHOUT_CALL = BUILD / "tests" / "without_call"
SANITIZED = "PD_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()
FILE_HEADER = b"PERFILE2h".ljust(72, b"\0")
COMPRESSED_FEATURE = 1 << 27

T = TypeVar("T")


def script(*acts: str) -> pathlib.Path:
    path = scratch() / "script"
    path.write_text("".join(act + "\n" for act in acts))
    return path


def large_script(*acts: str, features: int = COMPRESSED_FEATURE) -> pathlib.Path:
    """It starts like a large recording from `perf record -z`, so its worker gets a second thread."""
    path = script(*acts, "end")
    path.write_bytes(FILE_HEADER + features.to_bytes(8, "little") + b"\n" + path.read_bytes())
    os.truncate(path, 4 << 20)
    return path


def stand_in(*arguments: Argument, expect: Optional[int] = None,
             **options: Any) -> "subprocess.CompletedProcess[bytes]":
    return run(*arguments, expect=expect, executable=STAND_IN, **options)


def start(*arguments: Argument, **options: Any) -> "subprocess.Popen[bytes]":
    """Starts it with pipes on all three standard descriptors."""
    pipes: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([STAND_IN, *arguments], bufsize=0, **(pipes | options))


def wait_for(condition: Callable[[], Optional[T]]) -> T:
    deadline = time.monotonic() + 60
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError("waited a minute in vain")
        time.sleep(0.005)
    return result


def status_of(pid: int) -> dict[str, str]:
    """The fields of /proc/PID/status; none if the process is gone."""
    try:
        lines = pathlib.Path(f"/proc/{pid}/status").read_text().splitlines()
    except (FileNotFoundError, ProcessLookupError):
        return {}
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def is_dead(pid: int) -> bool:
    return status_of(pid).get("State", "Z")[0] in "ZX"


def worker_of(supervisor: int, role: str = "worker") -> int:
    """Waits until the worker, or the unpacker, has a filter of its own, and gives its pid."""
    def filters_of(status: dict[str, str]) -> int:
        return int(status["Seccomp_filters"])

    def confined_child() -> Optional[int]:
        own = status_of(supervisor)
        least = max(filters_of(own), filters_of(status_of(int(own["PPid"]))) + 1)
        for entry in pathlib.Path("/proc").glob("[0-9]*"):
            status = status_of(int(entry.name))
            if (status.get("PPid") == str(supervisor) and status["NoNewPrivs"] == "1"
                    and f"perfdecode-{role}".startswith(status["Name"])
                    and status["CapPrm"].strip("0") == "" and filters_of(status) >= least):
                return int(entry.name)
        return None
    return wait_for(confined_child)
