"""Small pipe-mode recordings whose contents, and so whose right answers, the caller chooses."""
import functools
import gzip
import struct
from typing import Iterable

PERIOD = 1000
BUILD_ID = bytes(range(1, 21))
_PID = 77
_USER_MODE = 2


def _record(kind: int, body: bytes, misc: int = _USER_MODE) -> bytes:
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def samples(count: int, address: int = 0x1100) -> bytes:
    return _record(9, struct.pack("<QIIQ", address, _PID, _PID, PERIOD)) * count


def recording(count: int = 5, thread: bytes = b"app", module: bytes = b"/bin/app",
              build_id: bytes = BUILD_ID) -> bytes:
    """`count` cpu-clock samples of one thread, in a module whose start is mapped at 0x1000."""
    ip_tid_period = 0x103
    attr = struct.pack("<IIQQQ", 1, 64, 0, PERIOD, ip_tid_period).ljust(64, b"\0")
    mapping = struct.pack("<IIQQQB3x20sII", _PID, _PID, 0x1000, 0x100000, 0, 20, build_id, 5, 2)
    has_build_id = 1 << 14
    return (b"PERFILE2" + struct.pack("<Q", 16) + _record(64, attr + struct.pack("<Q", 1), 0) +
            _record(3, struct.pack("<II", _PID, _PID) + thread + b"\0") +
            _record(10, mapping + module + b"\0", _USER_MODE | has_build_id) + samples(count))


def damaged(count: int = 5, thread: bytes = b"app") -> bytes:
    """`count` whole samples, and half of one more."""
    return recording(count + 1, thread)[:-16]


@functools.cache
def slow() -> bytes:
    """3 MB that unpack to 2 GB of samples, within the expansion limit: seconds of work."""
    return gzip.compress(recording()) + gzip.compress(samples(1 << 17)) * 512


@functools.cache
def bomb() -> bytes:
    """Under 1 MB of zstd that unpacks to 4 GB of records of an unknown type."""
    def block(kind: int, size: int, content: bytes) -> bytes:
        return (size << 3 | kind << 1).to_bytes(3, "little") + content

    head = recording()
    filler = block(0, 8, struct.pack("<IHH", 200, 0, 65528)) + block(1, 65520, b"\0")
    return b"\x28\xb5\x2f\xfd\x00\x38" + block(0, len(head), head) + filler * 65536


def pieces(data: bytes, size: int) -> Iterable[bytes]:
    return (data[at:at + size] for at in range(0, len(data), size))
