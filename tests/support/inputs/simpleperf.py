"""simpleperf's FILE and FILE2 features. Each entry has one symbol, app::work, of 16 bytes."""
import struct
from typing import Optional, Union

from support.inputs.probe import Probe

FILE, META_INFO, FILE2 = 128, 129, 132
KERNEL, MODULE, ELF, DEX = range(4)
NAME = b"_ZN3app4workEv"


def sized(body: bytes) -> bytes:
    return struct.pack("<I", len(body)) + body


def old_entry(path: str, kind: int, lowest: int, start: int, offset: Optional[int] = None) -> bytes:
    tail = b"" if offset is None else struct.pack("<Q", offset)
    tail = struct.pack("<I", 1) + tail if kind == DEX else tail
    return sized(path.encode() + struct.pack("<xIQIQI", kind, lowest, 1, start, 16) + NAME + b"\0" +
                 tail)


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields: tuple[int, Union[int, bytes]]) -> bytes:
    return b"".join(varint(tag << 3) + varint(value) if isinstance(value, int) else
                    varint(tag << 3 | 2) + varint(len(value)) + value for tag, value in fields)


def new_entry(path: str, kind: int, lowest: int, start: int, offset: int, name: bytes = NAME) -> bytes:
    symbol = message((1, start), (2, 16), (3, name))
    tail = {ELF: 6, MODULE: 7, DEX: 5}[kind], message((1, offset))
    return sized(message((1, path.encode()), (2, kind), (3, lowest), (4, symbol), tail))


def simpleperf(feature: Optional[int] = None, entries: bytes = b"") -> Probe:
    probe = Probe()
    probe.features[META_INFO] = b"clockid\0perf\0"
    if feature:
        probe.features[feature] = entries
    return probe
