"""Writes recordings with several events, CPUs or parts, whose right answers follow from how they
were made."""
import pathlib
import struct
from typing import Iterable, Optional, Sequence

from support import scratch

IP, TID, TIME, READ, CALLCHAIN, CPU, PERIOD, RAW = 0x1, 0x2, 0x4, 0x10, 0x20, 0x80, 0x100, 0x400
STACK_USER, IDENTIFIER = 0x2000, 0x10000
PLAIN = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
USER_CONTEXT = -512 % 2**64
TEXT = 0x400000
SECOND = 10**9
DIR_FORMAT, COMPRESSED = 24, 27


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def ints(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)


def record(kind: int, body: bytes = b"", misc: int = 0) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def name_field(name: str) -> bytes:
    return name.encode().ljust(len(name.encode()) // 8 * 8 + 8, b"\0")


def sized_name(name: str) -> bytes:
    return ints(len(name_field(name))) + name_field(name)


END_OF_ROUND = record(68)


class Event:
    """`number` is its id, and must differ between the events of one recording."""

    def __init__(self, name: str = "cpu-clock", number: int = 1, kind: int = 1, config: int = 0,
                 fields: int = PLAIN, read_format: int = 0) -> None:
        self.name, self.number, self.fields = name, number, fields
        sample_id_all = 1 << 18
        stack_size = 65528 if fields & STACK_USER else 0
        self.attr = struct.pack("<II5Q40xI36x", kind, 128, config, 1000, fields, read_format,
                                sample_id_all, stack_size)

    def ask_for_switch_records(self) -> None:
        flags = struct.unpack_from("<Q", self.attr, 40)[0] | 1 << 26
        self.attr = self.attr[:40] + words(flags) + self.attr[48:]

    def only_its_fields(self, values: dict[int, bytes]) -> bytes:
        return b"".join(value for field, value in values.items() if self.fields & field)

    def side_band(self, kind: int, body: bytes, time: int = 0, pid: int = 0, misc: int = 0) -> bytes:
        return record(kind, body + self.only_its_fields(
            {TID: ints(pid, pid), TIME: words(time), CPU: words(0), IDENTIFIER: words(self.number)}), misc)

    def execs(self, pid: int, name: str, time: int = 0) -> bytes:
        """The process is called `name` from then on, and runs /bin/`name`."""
        mapping = ints(pid, pid) + words(TEXT, 0x100000, 0) + name_field(f"/bin/{name}")
        return (self.side_band(3, ints(pid, pid) + name_field(name), time, pid) +
                self.side_band(1, mapping, time, pid, misc=2))

    def sample(self, time: int, pid: int = 100, cpu: int = 0, period: int = 1000, ip: int = TEXT,
               read: bytes = b"", chain: Sequence[int] = (), raw: bytes = b"", stack: bytes = b"") -> bytes:
        raw += bytes((4 - len(raw)) % 8)
        return record(9, self.only_its_fields({
            IDENTIFIER: words(self.number), IP: words(ip), TID: ints(pid, pid), TIME: words(time),
            CPU: words(cpu), PERIOD: words(period), READ: read, CALLCHAIN: words(len(chain), *chain),
            RAW: ints(len(raw)) + raw, STACK_USER: words(len(stack)) + stack + words(len(stack))}), misc=2)


def event_names(events: Sequence[Event]) -> bytes:
    return ints(len(events), 128) + b"".join(
        event.attr + ints(1) + sized_name(event.name) + words(event.number) for event in events)


def as_file(events: Sequence[Event], records: Iterable[bytes],
            features: Optional[dict[int, bytes]] = None) -> bytes:
    sections = dict(sorted(({6: sized_name("x86_64"), 12: event_names(events)} | (features or {})).items()))
    ids = words(*(event.number for event in events))
    attrs = b"".join(event.attr + words(104 + 8 * index, 8) for index, event in enumerate(events))
    data, data_at = b"".join(records), 104 + len(ids) + len(attrs)
    table, next_at = b"", data_at + len(data) + 16 * len(sections)
    for body in sections.values():
        table += words(next_at, len(body))
        next_at += len(body)
    header = b"PERFILE2" + words(104, 144, 104 + len(ids), len(attrs), data_at, len(data), 0, 0)
    bitmap = sum(1 << feature for feature in sections).to_bytes(32, "little")
    return b"".join([header, bitmap, ids, attrs, data, table, *sections.values()])


def as_pipe(events: Sequence[Event], records: Iterable[bytes]) -> bytes:
    attrs = [record(64, event.attr + words(event.number)) for event in events]
    return b"".join([b"PERFILE2", words(16), *attrs, record(80, words(12) + event_names(events)), *records])


def as_directory(events: Sequence[Event], main: Iterable[bytes], parts: Iterable[bytes],
                 features: Optional[dict[int, bytes]] = None) -> pathlib.Path:
    folder = scratch()
    (folder / "data").write_bytes(as_file(events, main, {DIR_FORMAT: words(1)} | (features or {})))
    for number, part in enumerate(parts):
        (folder / f"data.{number}").write_bytes(part)
    return folder


ZSTD_FEATURE = {COMPRESSED: ints(0, 1, 1, 1, 1 << 30)}


def zstd_header(window_bits: int) -> bytes:
    return b"\x28\xb5\x2f\xfd\0" + bytes([window_bits - 10 << 3])


def stored_block(data: bytes) -> bytes:
    return (len(data) << 3).to_bytes(3, "little") + data


def zeros_block(count: int) -> bytes:
    return (count << 3 | 2).to_bytes(3, "little") + b"\0"


def compressed(data: bytes, window_bits: int = 19) -> bytes:
    """COMPRESSED records with one zstd stream, whose blocks store `data` as it is."""
    blocks = [stored_block(data[at:at + 60000]) for at in range(0, len(data), 60000)]
    blocks[0] = zstd_header(window_bits) + blocks[0]
    return b"".join(record(81, block) for block in blocks)


class BusyMachine:
    """A process on each CPU. Between any two of its samples it execs another program, and that is
    recorded in the buffer of the last CPU. So a sample that is out of place gets the wrong name."""

    def __init__(self, cpus: int, samples_each: int, depth: int) -> None:
        self.event = Event(fields=PLAIN | CALLCHAIN)
        self.expected = [(f"job{step % 7}", 1000 + cpu, f"/bin/job{step % 7}")
                         for step in range(samples_each) for cpu in range(cpus)]
        chain = [USER_CONTEXT, TEXT, *[USER_CONTEXT] * depth]
        timed: list[list[tuple[int, bytes]]] = [[] for _ in range(cpus)]
        for index, (name, pid, _) in enumerate(self.expected):
            time = SECOND + 2000 * index
            timed[-1].append((time, self.event.execs(pid, name, time)))
            timed[index % cpus].append((time + 1000, self.event.sample(time + 1000, pid, index % cpus, chain=chain)))
        self.buffers = [b"".join(data for _, data in buffer) for buffer in timed]

    def file(self) -> bytes:
        return as_file([self.event], [*self.buffers, END_OF_ROUND])

    def compressed_file(self) -> bytes:
        return as_file([self.event], [compressed(b"".join(self.buffers)), END_OF_ROUND], ZSTD_FEATURE)

    def pipe(self) -> bytes:
        return as_pipe([self.event], [*self.buffers, END_OF_ROUND])

    def directory(self) -> pathlib.Path:
        return as_directory([self.event], [END_OF_ROUND], self.buffers)

    def compressed_directory(self, window_bits: int) -> pathlib.Path:
        parts = (compressed(buffer, window_bits) for buffer in self.buffers)
        return as_directory([self.event], [END_OF_ROUND], parts, ZSTD_FEATURE)
