"""Asks perfdecode about chosen addresses, by writing a recording whose samples hit them."""
import pathlib
import re
import struct
import subprocess
from typing import Iterable, NamedTuple, Optional, Sequence

from support import Argument, run_json, run_text

PID = 100
BASE = 0x7F00_0000_0000  # where map_file puts offset 0 of a file
STACK = 0x7FFF_0000_0000
NO_ADDRESS = (1 << 64) - 1
REGISTER_MASKS = {"x86_64": 0xFF0FFF, "aarch64": (1 << 33) - 1}


class Frame(NamedTuple):
    address: int
    name: Optional[str]
    offset: int
    module: str


def parse_script(text: str) -> list[list[Frame]]:
    """The stack of each sample in the output of `script`, ours or perf's.

    A stack that ends early has a last frame at NO_ADDRESS: always in ours, at times in perf's."""
    stacks: list[list[Frame]] = []
    for line in text.splitlines():
        frame = re.fullmatch(r"\t *(\w+) (?:\[\w+\]|(.*)\+0x(\w+)) \((.*)\)", line)
        if frame:
            address, offset = int(frame[1], 16), int(frame[3] or "0", 16)
            stacks[-1].append(Frame(address, frame[2], offset, frame[4]))
        elif line:
            stacks.append([])
    return stacks


def tool(*command: Argument, text: Optional[str] = None) -> str:
    """What a compiler or one of binutils prints. It must succeed."""
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    if done.returncode != 0:
        raise AssertionError(f"{command} failed:\n{done.stderr}")
    return done.stdout


def build_id(path: pathlib.Path) -> bytes:
    found = re.search(r"Build ID: (\w+)", tool("readelf", "-n", path))
    return bytes.fromhex(found[1]) if found else b""


def file_offsets(path: pathlib.Path, addresses: Iterable[int]) -> list[int]:
    """By readelf's account of the segments."""
    rows = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", tool("readelf", "-lW", path))
    segments = [[int(number, 16) for number in row] for row in rows]
    return [next(address - start + offset for offset, start, size in segments
                 if start <= address < start + size) for address in addresses]


def functions(path: pathlib.Path) -> dict[str, range]:
    """The addresses of each function that has a size, by readelf."""
    rows = re.findall(r": (\w+) +(\w+) I?FUNC .* \d+ (\S+)", tool("readelf", "-sW", path))
    return {name: range(int(start, 16), int(start, 16) + int(size, 0))
            for start, size, name in rows if size != "0"}


def text_field(text: str) -> bytes:
    data = text.encode()
    return data + bytes(8 - len(data) % 8)


class Probe:
    """A recording of one thread. With `architecture`, its samples hold user stacks.

    With `timed`, those made by `sample` are a millisecond apart."""

    def __init__(self, architecture: Optional[str] = None, timed: bool = False) -> None:
        self.timed = timed
        self.mask = REGISTER_MASKS[architecture] if architecture else 0
        self.records: list[bytes] = []
        self.features: dict[int, bytes] = {}
        ip_tid_callchain, time, registers_stack = 0x23, 0x4, 0x3000
        fields = ip_tid_callchain | (time if timed else 0) | (registers_stack if architecture else 0)
        self.attr = struct.pack("<IIQQQ48xQI20x", 1, 96, 0, 1, fields, self.mask, 8192)
        self.add(3, struct.pack("<ii", PID, PID) + text_field("probe"))

    def add(self, kind: int, body: bytes, misc: int = 0) -> None:
        body += bytes(-len(body) % 8)
        self.records.append(struct.pack("<IHH", kind, misc, 8 + len(body)) + body)

    def map(self, path: str, start: int, size: int, offset: int = 0, identity: bytes = b"",
            kernel: bool = False, prot: int = 5, inode: int = 0) -> None:
        pid = -1 if kernel else PID
        file = (struct.pack("<B3x20s", len(identity), identity) if identity else
                struct.pack("<8xQQ", inode, 0))
        self.add(10, struct.pack("<iiQQQ24sII", pid, pid, start, size, offset, file, prot, 2) +
                 text_field(path), (1 if kernel else 2) | (1 << 14 if identity else 0))

    def list_build_id(self, path: str, identity: bytes) -> None:
        """In the table that perf writes when it ends."""
        entry = struct.pack("<i20s4x", -1, identity) + text_field(path)
        self.features[2] = self.features.get(2, b"") + struct.pack("<IHH", 0, 2, 8 + len(entry)) + entry

    def map_file(self, path: pathlib.Path, identity: Optional[bytes] = None) -> None:
        """Under the name /NAME, so that its folder serves as the --symbols folder."""
        self.map(f"/{path.name}", BASE, 1 << 32, 0, build_id(path) if identity is None else identity)

    def sample(self, address: int, kernel: bool = False, callers: Sequence[int] = ()) -> None:
        time = struct.pack("<Q", len(self.records) * 1_000_000) if self.timed else b""
        chain = struct.pack(f"<Qq{1 + len(callers)}Q", 2 + len(callers), -128 if kernel else -512,
                            address, *callers)
        self.add(9, struct.pack("<Qii", address, PID, PID) + time + chain, 1 if kernel else 2)

    def stack_sample(self, address: int, registers: dict[int, int], stack: bytes) -> None:
        """`registers` go by the kernel's numbers, and are 0 by default."""
        values = [registers.get(bit, 0) for bit in range(64) if self.mask >> bit & 1]
        size = struct.pack("<Q", len(stack))
        self.add(9, struct.pack(f"<QiiQQ{len(values)}Q", address, PID, PID, 0, 2, *values) +
                 size + stack + size, 2)

    def file(self) -> bytes:
        data, data_at = b"".join(self.records), 104 + len(self.attr)
        bits = sum(1 << feature for feature in self.features).to_bytes(32, "little")
        header = struct.pack("<8s6Q16x", b"PERFILE2", 104, len(self.attr), 104, len(self.attr),
                             data_at, len(data))
        table, bodies, bodies_at = b"", b"", data_at + len(data) + 16 * len(self.features)
        for _, body in sorted(self.features.items()):
            table += struct.pack("<QQ", bodies_at + len(bodies), len(body))
            bodies += body
        return header + bits + self.attr + data + table + bodies

    def stacks(self, *options: Argument) -> list[list[Frame]]:
        return parse_script(run_text("script", *options, "-", input=self.file()))

    def names(self, *options: Argument) -> list[Optional[str]]:
        """"name+offset" for each sample, or None."""
        return [stack[0].name and f"{stack[0].name}+{stack[0].offset}"
                for stack in self.stacks(*options)]

    def problems(self, *options: Argument) -> set[str]:
        report = run_json("report", "--json", *options, "-", input=self.file(), expect=0)
        # Most probes have one frame in each stack, as code without frame pointers gives.
        return {problem["code"] for problem in report["problems"]} - {"broken-stacks"}


def probe_file(path: pathlib.Path, addresses: Iterable[int],
               identity: Optional[bytes] = None) -> Probe:
    """A sample at each of the addresses that the file's own symbols use."""
    probe = Probe()
    probe.map_file(path, identity)
    for offset in file_offsets(path, addresses):
        probe.sample(BASE + offset)
    return probe
