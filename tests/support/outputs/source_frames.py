"""The functions, files and lines that perfdecode finds at each location, read from its pprof output."""
import gzip
from typing import Any, Iterator, NamedTuple

from support import Argument, run


class SourceFrame(NamedTuple):
    name: str
    file: str
    line: int
    mangled_name: str
    function: int  # the same for frames of one function in one file
    start_line: int


def varints(data: bytes) -> Iterator[tuple[int, int]]:
    """Each number, and the offset after it."""
    number = shift = 0
    for offset, byte in enumerate(data, 1):
        number, shift = number | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield number, offset
            number = shift = 0


def fields(data: bytes) -> dict[int, list[Any]]:
    """The values of each field of a protobuf message that has only numbers and strings."""
    found: dict[int, list[Any]] = {}
    at = 0
    while at < len(data):
        numbers = varints(data[at:at + 20])
        (key, _), (value, size) = next(numbers), next(numbers)
        at += size
        found.setdefault(key >> 3, []).append(data[at:at + value] if key & 7 else value)
        at += value if key & 7 else 0
    return found


def number(message: dict[int, list[Any]], field: int) -> int:
    return int(message.get(field, [0])[0])


class Profile:
    """`stacks` has the frames of each sample, and `at` those of each address. Both go outwards."""

    def __init__(self, recording: bytes, *options: Argument) -> None:
        done = run("pprof", *options, "-", input=recording, expect=0)
        self.warnings = done.stderr.decode()
        profile = fields(gzip.decompress(done.stdout))
        strings = [text.decode() for text in profile[6]]
        functions = {number(function, 1): function for function in map(fields, profile.get(5, []))}

        def frame(line: dict[int, list[Any]]) -> SourceFrame:
            function = functions[number(line, 1)]
            name, mangled_name, file = (strings[number(function, field)] for field in (2, 3, 4))
            return SourceFrame(name, file, number(line, 2), mangled_name or name, number(line, 1),
                               number(function, 5))

        self.at: dict[int, list[SourceFrame]] = {}
        by_id = {}
        for location in map(fields, profile[4]):
            frames = [frame(fields(line)) for line in location.get(4, [])]
            self.at[number(location, 3)] = by_id[number(location, 1)] = frames
        self.stacks = [[frame for location, _ in varints(sample[1][0]) for frame in by_id[location]]
                       for sample in map(fields, profile.get(2, []))]
