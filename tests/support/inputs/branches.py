"""Recordings with branch stacks and memory samples, made without the hardware for them."""
import ctypes
import os
import pathlib
import platform
import re
import struct
import subprocess
import unittest
from typing import Iterator, NamedTuple, Sequence

from support import need_program, scratch
from support.inputs.probe import build_id, tool
from support.inputs.synthetic import PLAIN, SECOND, Event, as_file, ints, name_field, record, words
from support.inputs.workloads import SOURCES

ADDR, BRANCH_STACK, WEIGHT, DATA_SRC, WEIGHT_STRUCT = 1 << 3, 1 << 11, 1 << 14, 1 << 15, 1 << 24
MISPREDICTED, PREDICTED = 1, 2
ANY_BRANCH, CALL_STACK = 1 << 3, 1 << 11
PID = 100


class Branch(NamedTuple):
    source: int
    target: int
    flags: int = PREDICTED


def branch_event(more_fields: int = 0, kinds: int = ANY_BRANCH) -> Event:
    event = Event("cycles", kind=0, fields=PLAIN | BRANCH_STACK | more_fields)
    event.attr = event.attr[:72] + words(kinds) + event.attr[80:]
    return event


def branch_sample(event: Event, time: int, newest_first: Sequence[Branch], ip: int, chain: Sequence[int] = ()) -> bytes:
    stack = words(len(newest_first)) + b"".join(words(*branch) for branch in newest_first)
    return record(9, event.sample(time, PID, ip=ip, chain=chain)[8:] + stack, misc=2)


def memory_event(weight_field: int = WEIGHT) -> Event:
    return Event("mem-loads", kind=4, fields=PLAIN | ADDR | DATA_SRC | weight_field)


def memory_sample(event: Event, time: int, ip: int, address: int, weight: int, source: int) -> bytes:
    return record(9, words(event.number, ip) + ints(PID, PID) + words(time, address, 0, 1000, weight, source), misc=2)


def stepped_addresses(program: pathlib.Path) -> Iterator[int]:
    """The address of each instruction that an x86-64 program runs."""
    trace_me, peek_user, single_step, place_of_rip = 0, 3, 9, 16 * 8
    ptrace = ctypes.CDLL(None).ptrace
    ptrace.restype, ptrace.argtypes = ctypes.c_long, [ctypes.c_long] * 4
    with subprocess.Popen([program], preexec_fn=lambda: ptrace(trace_me, 0, 0, 0)) as child:
        while os.WIFSTOPPED(os.waitpid(child.pid, 0)[1]):
            yield ptrace(peek_user, child.pid, place_of_rip, 0)
            ptrace(single_step, child.pid, 0, 0)


def taken_branches(program: pathlib.Path) -> list[Branch]:
    """A step that does not reach the next instruction of the listing is a taken branch."""
    listing = tool("objdump", "-d", "--no-show-raw-insn", program)
    starts = [int(start, 16) for start in re.findall(r"^ +([0-9a-f]+):", listing, re.M)]
    following = dict(zip(starts, starts[1:]))
    steps = list(stepped_addresses(program))
    return [Branch(here, there) for here, there in zip(steps, steps[1:]) if there != following.get(here)]


def stepped_recording() -> tuple[pathlib.Path, pathlib.Path]:
    """A real program, and what `perf record -b` would make of it: every 17th branch, with the latest 16."""
    if platform.machine() != "x86_64":
        raise unittest.SkipTest("needs x86-64")
    program = scratch() / "collatz"
    tool(need_program("clang"), "-O2", "-gdwarf-4", "-fdebug-info-for-profiling", "-static", "-nostdlib",
         "-Wl,--emit-relocs,--build-id,--entry=start", SOURCES / "collatz.c", "-o", program)
    segment = re.findall(r"LOAD +(\w+) (\w+) .* R E", tool("readelf", "-lW", program))[0]
    offset, start = (int(number, 16) for number in segment)
    event, branches = branch_event(), taken_branches(program)
    mapping = ints(PID, PID) + words(start, 0x1000, offset, 0, 0, 0) + ints(5, 2) + name_field(str(program))
    records = [event.side_band(3, ints(PID, PID) + name_field(program.name), SECOND, PID, misc=1 << 13),
               event.side_band(10, mapping, SECOND + 1000, PID, misc=2),
               *(branch_sample(event, SECOND + 1000 * end, branches[end - 16:end][::-1], branches[end - 1].target)
                 for end in range(17, len(branches), 17))]
    listed_id = record(0, struct.pack("<i20s4x", -1, build_id(program)) + name_field(str(program)), misc=2)
    recording = program.with_name("perf.data")
    recording.write_bytes(as_file([event], records, {2: listed_id}))
    return program, recording
