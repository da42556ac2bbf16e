"""Reads the text of `perf script`, and measures how well perfdecode's agrees with perf's."""
import collections
import re
from typing import NamedTuple

HEAD = re.compile(r" *(?P<comm>.*?) +(?P<tid>-?\d+) +(?:\[-?\d+\] +)?(?P<time>\d+\.\d+): +"
                  r"(?:(?P<period>\d+) +)?(?P<event>\S+): ?(?P<rest>.*)")
FRAME = re.compile(r"\s*[0-9a-f]+ (?P<name>.*?)(?:\+0x[0-9a-f]+)? "
                   r"\((?P<module>[^()]*(?:\(deleted\))?)\)")


class Frame(NamedTuple):
    name: str
    module: str


class Sample(NamedTuple):
    comm: str
    tid: int
    time: str
    period: int
    event: str
    frames: tuple[Frame, ...]  # innermost first


def frame_of(match: "re.Match[str]") -> Frame:
    return Frame(match["name"], match["module"].replace("\\x20", " "))


def parse(text: str) -> list[Sample]:
    """Takes both forms: with a callchain, and with one frame on the sample's own line."""
    heads: list["re.Match[str]"] = []
    stacks: list[list[Frame]] = []
    for line in filter(None, text.split("\n")):
        match = (FRAME if line.startswith("\t") else HEAD).fullmatch(line)
        if not match:
            raise ValueError(f"not a line of perf script: {line!r}")
        if line.startswith("\t"):
            stacks[-1].append(frame_of(match))
        else:
            only = FRAME.fullmatch(match["rest"])
            heads.append(match)
            stacks.append([frame_of(only)] if only else [])
    return [Sample(head["comm"], int(head["tid"]), head["time"], int(head["period"] or 1),
                   head["event"], tuple(stack)) for head, stack in zip(heads, stacks)]


def agreement(ours: list[Sample], theirs: list[Sample]) -> tuple[float, str]:
    """The share of samples that are equal in every part, and the first pair that is not."""
    common = collections.Counter(ours) & collections.Counter(theirs)
    example = next((f"ours: {a}\nperf: {b}" for a, b in zip(ours, theirs) if a != b), "")
    return sum(common.values()) / max(len(ours), len(theirs)), example
