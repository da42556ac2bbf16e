"""Times whole processes, and finds their peak memory."""
import dataclasses
import pathlib
import re
import shlex
import subprocess
import time
from typing import Optional

MOST_RUNS = 15
SECONDS_PER_COMMAND = 6.0


@dataclasses.dataclass
class Figures:
    seconds: float
    mebibytes: float


def start(command: str) -> "subprocess.Popen[bytes]":
    words = ["sh", "-c", command] if "|" in command else shlex.split(command)
    return subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                            stderr=subprocess.DEVNULL)


def finish(process: "subprocess.Popen[bytes]") -> None:
    if process.wait() != 0:
        raise SystemExit(f"failed: {process.args!r}")


def seconds_of(command: str) -> float:
    begun = time.perf_counter()
    finish(start(command))
    return time.perf_counter() - begun


def note_peaks(pid: int, peaks: dict[int, int]) -> None:
    try:
        found = re.search(r"VmHWM:\s+(\d+)", pathlib.Path(f"/proc/{pid}/status").read_text())
        children = pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return
    if found:
        peaks[pid] = int(found[1])
    for child in children:
        note_peaks(int(child), peaks)


def mebibytes_of(command: str) -> float:
    """The sum of each process's own peak, which is read every millisecond in a run of its own."""
    process = start(command)
    peaks: dict[int, int] = {}
    while process.poll() is None:
        note_peaks(process.pid, peaks)
        time.sleep(0.001)
    finish(process)
    return sum(peaks.values()) / 1024


def measure(*commands: str, peaks_of: Optional[int] = None) -> list[Figures]:
    """The best run of each. They take turns, so that a busy moment hits all of them alike.

    With `peaks_of`, only so many commands have their memory measured."""
    memory = [mebibytes_of(command) for command in commands[:peaks_of]] + [0.0] * len(commands)
    runs: list[list[float]] = [[] for _ in commands]
    for _ in range(MOST_RUNS):
        for command, times in zip(commands, runs):
            if sum(times) < SECONDS_PER_COMMAND:
                times.append(seconds_of(command))
    return [Figures(min(times), peak) for times, peak in zip(runs, memory)]
