"""Makes flame graph pages from data of our own, in the format of docs/flamegraph.md."""
import base64
import functools
import json
import pathlib
import random
import re
from typing import Any, Iterable, NamedTuple, Sequence

from support import EXAMPLE, run, scratch


class Stack(NamedTuple):
    event: int
    thread: int
    frames: Sequence[int]
    samples: int
    period: int
    bucket: int = 0


def leb128(*numbers: int) -> bytes:
    encoded = bytearray()
    for number in numbers:
        while number >= 128:
            encoded.append(number & 127 | 128)
            number >>= 7
        encoded.append(number)
    return bytes(encoded)


def encode(head: dict[str, Any], stacks: Iterable[Stack]) -> bytes:
    parts = [json.dumps({"schema": 2, "status": "complete"} | head).encode() + b"\n"]
    before: Sequence[int] = ()
    for event, thread, frames, samples, period, bucket in stacks:
        shared = 0
        while shared < min(len(before), len(frames)) and before[shared] == frames[shared]:
            shared += 1
        parts.append(leb128(event, thread, shared, len(frames) - shared, *frames[shared:],
                            1, bucket, samples, period))
        before = frames
    return b"".join(parts)


def many_stacks(count: int) -> bytes:
    """`count` distinct stacks of 16 frames and one sample each, in 100 buckets of time.

    Frames are named f0 to f4999."""
    chance = random.Random(1)
    stacks: set[tuple[int, ...]] = set()
    while len(stacks) < count:
        bits = chance.getrandbits(32) & chance.getrandbits(32)
        stacks.add(tuple(depth * 300 + (bits >> 2 * depth & 3) for depth in range(16)))
    head = {"events": [{"name": "cycles"}], "threads": [{"name": "big"}], "modules": ["/bin/big"],
            "frames": [[f"f{number}", 0, 0] for number in range(5000)],
            "buckets": 100, "bucket_ns": 100_000_000}
    return encode(head, (Stack(0, 0, frames, 1, 1000, i % 100) for i, frames in enumerate(stacks)))


@functools.cache
def _halves() -> tuple[bytes, bytes]:
    path = scratch() / "real.html"
    run("flamegraph", "-o", path, EXAMPLE, expect=0)
    found = re.fullmatch(rb'(.*<script id="data"[^>]*>)[^<]*(<.*)', path.read_bytes(), re.S)
    assert found
    return found[1], found[2]


def page_with(data: bytes) -> pathlib.Path:
    """The page that the product would write if its worker gave this data."""
    head, tail = _halves()
    path = scratch() / "page.html"
    path.write_bytes(head + base64.b64encode(data) + tail)
    return path


def head_of(page: bytes) -> Any:
    """The line of JSON that starts a page's data."""
    [data] = re.findall(rb'<script id="data"[^>]*>([^<]*)<', page)
    return json.loads(base64.b64decode(data).partition(b"\n")[0])
