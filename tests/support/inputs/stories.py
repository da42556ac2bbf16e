"""Recordings of a made-up program, whose stacks are given by the names of their functions."""
import pathlib
from typing import Optional

from support.inputs.bundles import as_file, as_zip
from support.inputs.synthetic import (CALLCHAIN, PLAIN, SECOND, USER_CONTEXT, Event, as_file as recording_of, ints,
                                      name_field, words)

SWITCH, EXIT, FORK, SWITCH_OUT = 14, 4, 7, 1 << 13


class Program:
    """Its code is named by a JIT map. `base` is where that code lies."""

    def __init__(self, base: int = 0x10000, event: str = "cpu-clock", with_switches: bool = False) -> None:
        self.base, self.time = base, 100 * SECOND
        self.events = [Event(event, fields=PLAIN | CALLCHAIN)]
        if with_switches:
            switches = Event("context-switches", 2, config=3, fields=PLAIN | CALLCHAIN)
            switches.ask_for_switch_records()
            self.events.append(switches)
        self.records: list[bytes] = []
        self.functions: list[str] = []
        self.pids: list[int] = []
        self.children: list[int] = []

    def start(self, pid: int, name: str) -> None:
        self.pids.append(pid)
        self.add(3, ints(pid, pid) + name_field(name), pid)
        self.add(1, ints(pid, pid) + words(self.base, 1 << 20, 0) + name_field("//anon"), pid, misc=2)

    def fork(self, parent: int, child: int, name: str) -> None:
        self.add(FORK, ints(child, parent, child, parent) + words(self.time), child)
        self.add(3, ints(child, child) + name_field(name), child)
        self.children.append(child)

    def add(self, kind: int, body: bytes, pid: int, misc: int = 0) -> None:
        self.records.append(self.events[0].side_band(kind, body, self.time, pid, misc))

    def address(self, frame: str) -> int:
        """A frame is "name" or "name+offset". "name'" is another function with the same name."""
        name, _, offset = frame.partition("+")
        if name not in self.functions:
            self.functions.append(name)
        return self.base + 0x100 * self.functions.index(name) + int(offset or 1)

    def run(self, stack: str, count: int = 1, pid: int = 100, cpu: int = 0, event: int = 0,
            step: int = 1_000_000) -> None:
        """`stack` is folded, outermost first. Time moves on by `step` after each sample."""
        if pid not in self.pids + self.children:
            self.start(pid, "app")
        chain = [self.address(frame) for frame in reversed(stack.split(";"))]
        for _ in range(count):
            self.records.append(self.events[event].sample(self.time, pid, cpu, ip=chain[0], chain=[USER_CONTEXT, *chain]))
            self.time += step

    def leave_cpu(self, stack: Optional[str], pid: int = 100) -> None:
        if stack:
            self.run(stack, pid=pid, event=1, step=0)
        self.add(SWITCH, b"", pid, SWITCH_OUT)

    def wait(self, stack: Optional[str], nanoseconds: int, pid: int = 100) -> None:
        self.leave_cpu(stack, pid)
        self.time += nanoseconds
        self.add(SWITCH, b"", pid)

    def exit(self, pid: int) -> None:
        self.add(EXIT, ints(pid, 1, pid, 1) + words(self.time), pid)

    def members(self, folder: str = "") -> dict[str, bytes]:
        jit_map = "".join(f"{self.address(name + '+0'):x} 100 {name.rstrip(chr(39))}\n" for name in self.functions)
        return ({f"{folder}perf.data": recording_of(self.events, self.records)} |
                {f"{folder}perf-{pid}.map": jit_map.encode() for pid in self.pids})

    def bundle(self) -> pathlib.Path:
        return as_file("sent.zip", as_zip(self.members()))
