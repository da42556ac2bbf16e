"""Recordings of a made-up machine's scheduler and system calls. Times are in milliseconds."""
import pathlib
import struct
from typing import Optional, Sequence

from support.inputs.bundles import as_file, as_zip
from support.inputs.synthetic import (CALLCHAIN, END_OF_ROUND, PLAIN, RAW, SECOND, USER_CONTEXT, Event, as_pipe,
                                      as_file as recording_of, ints, name_field, record, sized_name, words)

MILLISECOND, START, CODE, PID = 10**6, 5000 * SECOND, 0x10000, 100
LOST, COMM, EXIT, FORK, SAMPLE, SWITCH, USER_FRAMES, TRACING_DATA, THREAD_MAP = 2, 3, 4, 7, 9, 14, 22, 66, 73
KERNEL_MODE, USER_MODE, SWITCH_OUT, PREEMPTED = 1, 2, 1 << 13, 1 << 14
DEFERRED_CONTEXT = -640 % 2**64

# The letters for the bits of prev_state, from the lowest. The next bit marks a preemption.
STATE_LETTERS = {"3.2": "SDTtZXxW", "4.4": "SDTtZXxKWPN", "4.9": "SDTtZXxKWPNn", "6.1": "SDTtXZPI"}

# Each field's declaration, and its code for struct.pack.
COMMON = {"unsigned short common_type": "H", "unsigned char common_flags": "B",
          "unsigned char common_preempt_count": "B", "int common_pid": "i"}
WAKE_UP = {"char comm[16]": "16s", "pid_t pid": "i"}
TRACEPOINTS = {
    "sched_switch": {"char prev_comm[16]": "16s", "pid_t prev_pid": "i", "int prev_prio": "i", "long prev_state": "q",
                     "char next_comm[16]": "16s", "pid_t next_pid": "i"},
    "sched_waking": WAKE_UP, "sched_wakeup": WAKE_UP, "sched_stat_runtime": WAKE_UP | {"u64 runtime": "Q"},
    "sys_enter": {"long id": "q"}, "sys_exit": {"long id": "q", "long ret": "q"},
    "sys_enter_read": {"int __syscall_nr": "i"}, "sys_exit_read": {"int __syscall_nr": "i", "long ret": "q"}}
SCHEDULER = "sched_switch", "sched_waking", "sched_wakeup", "sched_stat_runtime"
RAW_CALLS, NAMED_CALLS = ("sys_enter", "sys_exit"), ("sys_enter_read", "sys_exit_read")
SYSTEMS = {"sched": SCHEDULER, "raw_syscalls": RAW_CALLS, "syscalls": NAMED_CALLS}


class Machine:
    """All threads are in one process, whose code a JIT map names. In a PID namespace, the kernel's own number for a
    thread is larger by `pid_offset`."""

    def __init__(self, threads: dict[int, str], kernel: str = "6.1", long_size: int = 8, switch_records: bool = False,
                 has_clock: bool = True, attached: Sequence[int] = (), pid_offset: int = 0,
                 tracepoints: Sequence[str] = SCHEDULER, architecture: str = "x86_64") -> None:
        self.letters, self.long_size, self.pid_offset = STATE_LETTERS[kernel], long_size, pid_offset
        systems = {name: system for system, names in SYSTEMS.items() for name in names}
        self.events = {name: Event(f"{systems[name]}:{name}", number, 2, number, PLAIN | CALLCHAIN | RAW)
                       for number, name in enumerate(tracepoints, 1)}
        if has_clock:
            self.events["clock"] = Event("cpu-clock", 9, fields=PLAIN | CALLCHAIN)
        if switch_records:
            self.events["sched_switch"].ask_for_switch_records()
        self.features = {6: sized_name(architecture)}
        self.functions: list[str] = []
        self.records = [record(THREAD_MAP, words(len(attached) or 1) +
                               b"".join(struct.pack("<q16x", tid) for tid in attached or [-1]))]
        for tid, name in threads.items():
            self.add(COMM, ints(PID, tid) + name_field(name), None, tid)
        self.add(1, ints(PID, PID) + words(CODE, 1 << 20, 0) + name_field("//anon"), None, PID, USER_MODE)

    def add(self, kind: int, body: bytes, time: Optional[float], tid: int, misc: int = 0) -> None:
        trailer = ints(PID, tid) + words(0 if time is None else nanoseconds(time), 0, 1)
        self.records.append(record(kind, body + trailer, misc))

    def chain(self, stack: str) -> list[int]:
        self.functions += [name for name in stack.split(";") if name not in self.functions]
        return [CODE + 0x100 * self.functions.index(name) + 1 for name in reversed(stack.split(";"))]

    def sample(self, event: str, time: float, tid: int, chain: Sequence[int], raw: bytes = b"", cpu: int = 0,
               period: int = 1, mode: int = KERNEL_MODE) -> None:
        raw += bytes((4 - len(raw)) % 8)
        self.records.append(record(SAMPLE, words(self.events[event].number, 0) + ints(PID if tid else 0, tid) +
                                   words(nanoseconds(time), cpu, period, len(chain), *chain) +
                                   (b"" if event == "clock" else ints(len(raw)) + raw), mode))

    def fields(self, name: str) -> dict[str, str]:
        return {declaration: "i" if code == "q" and self.long_size == 4 else code
                for declaration, code in (COMMON | TRACEPOINTS[name]).items()}

    def raw(self, name: str, *values: object, flags: int = 0) -> bytes:
        return struct.pack("<" + "".join(self.fields(name).values()), 0, flags, 0, 0, *values)

    def kernel_pid(self, tid: int) -> int:
        return tid and tid + self.pid_offset

    def switch(self, time: float, tid: int, to: int = 0, stack: str = "main", state: str = "S", cpu: int = 0,
               period: int = 1, cookie: int = 0) -> None:
        """`state` has letters of the kernel's table, or is "R" or "R+". With a cookie, the stack is deferred."""
        bits = sum(1 << (self.letters + "+").index(letter) for letter in state.replace("R", ""))
        raw = self.raw("sched_switch", b"", self.kernel_pid(tid), 120, bits, b"", self.kernel_pid(to))
        chain = [DEFERRED_CONTEXT, cookie] if cookie else [USER_CONTEXT, *self.chain(stack)]
        self.sample("sched_switch", time, tid, chain, raw, cpu, period)

    def user_frames(self, time: float, tid: int, cookie: int, stack: str) -> None:
        self.add(USER_FRAMES, words(cookie, len(self.chain(stack)), *self.chain(stack)), time, tid)

    def wake(self, time: float, tid: int, by: int, event: str = "sched_waking", flags: int = 0) -> None:
        self.sample(event, time, by, [], self.raw(event, b"", self.kernel_pid(tid), flags=flags))

    def has_run(self, time: float, tid: int, runtime: float) -> None:
        raw = self.raw("sched_stat_runtime", b"", self.kernel_pid(tid), round(runtime * MILLISECOND))
        self.sample("sched_stat_runtime", time, tid, [], raw)

    def tick(self, time: float, tid: int, mode: int = USER_MODE, cpu: int = 0) -> None:
        self.sample("clock", time, tid, [USER_CONTEXT, *self.chain("main")], cpu=cpu, mode=mode)

    def switch_out(self, time: float, tid: int, is_preempted: bool = False) -> None:
        self.add(SWITCH, b"", time, tid, SWITCH_OUT | PREEMPTED * is_preempted)

    def switch_in(self, time: float, tid: int) -> None:
        self.add(SWITCH, b"", time, tid)

    def enter(self, time: float, tid: int, call: int) -> None:
        self.sample("sys_enter", time, tid, [], self.raw("sys_enter", call))

    def leave(self, time: float, tid: int, call: int, result: int) -> None:
        self.sample("sys_exit", time, tid, [], self.raw("sys_exit", call, result))

    def note_setup(self, time: float) -> None:
        """As `perf record -k mono` does, in the feature CLOCK_DATA."""
        self.features[29] = ints(1, 1) + words(10**18, nanoseconds(time))

    def lose(self, time: float) -> None:
        self.add(LOST, words(1, 1), time, 0)

    def task(self, kind: int, time: float, tid: int) -> None:
        """`kind` is FORK or EXIT."""
        self.add(kind, ints(PID, PID, tid, PID) + words(nanoseconds(time)), time, tid)

    def format_of(self, name: str) -> bytes:
        text, offset = f"name: {name}\nID: {self.events[name].number}\nformat:\n", 0
        for declaration, code in self.fields(name).items():
            size = struct.calcsize(code)
            text += f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{int(code in 'iq')};\n"
            offset += size
        number = "{:#06x}" if self.letters.endswith("I") else "{}"
        table = ", ".join(f'{{ {number.format(1 << bit)}, "{letter}" }}' for bit, letter in enumerate(self.letters))
        arguments = f'"%s", __print_flags(REC->prev_state, "|", {table})' if name == "sched_switch" else '""'
        text += f"\nprint fmt: {arguments}\n"
        return words(len(text)) + text.encode()

    def tracing_data(self) -> bytes:
        systems = [system.encode() + b"\0" + ints(len(names)) + b"".join(map(self.format_of, names))
                   for system, names in SYSTEMS.items() if names[0] in self.events]
        return (b"\x17\x08Dtracing0.5\0\0" + bytes([self.long_size]) + ints(4096) + b"header_page\0" + words(0) +
                b"header_event\0" + words(0) + ints(0, len(systems)) + b"".join(systems) + ints(0, 0))

    def bundle(self, pipe: bool = False) -> pathlib.Path:
        events, formats = list(self.events.values()), self.tracing_data()
        formats += bytes(-len(formats) % 8)
        records = [*self.records, END_OF_ROUND]
        data = (as_pipe(events, [record(TRACING_DATA, ints(len(formats), 0)), formats, *records]) if pipe else
                recording_of(events, records, {1: formats} | self.features))
        names = "".join(f"{CODE + 0x100 * index:x} 100 {name}\n" for index, name in enumerate(self.functions))
        return as_file("sent.zip", as_zip({"perf.data": data, f"perf-{PID}.map": names.encode()}))


def nanoseconds(time: float) -> int:
    return START + round(time * MILLISECOND)
