"""What the tests of the pages share: a small profile, recordings of known content, and ways to use a page."""
import pathlib
import re
import unittest
from typing import Any, Mapping, Sequence

from support import run, scratch
from support.drivers.browser import Point, Tab
from support.inputs.flamegraph import Stack, encode, page_with
from support.inputs.probe import PID, Probe

ROW_HEIGHT = 20
MAIN, PARSE, EMIT, COPY, READ, LIBZ = range(6)
HEAD: dict[str, Any] = {
    "events": [{"name": "cycles"}, {"name": "page-faults"}],
    "threads": [{"name": "app", "pid": 7, "tid": 7}, {"name": "pool", "pid": 7, "tid": 8},
                {"name": "pool", "pid": 9, "tid": 10}],
    "modules": ["/bin/app", "[kernel.kallsyms]", "/lib/libz.so"],
    "frames": [["main", 0, 0], ["parse", 0, 0], ["emit", 0, 0], ["copy", 0, 0], ["sys_read", 1, 1],
               ["[libz.so]", 2, 2]],
    "buckets": 4, "bucket_ns": 500_000_000,
}
STACKS = [
    Stack(0, 0, [MAIN, PARSE, COPY], 1, 300, bucket=0),
    Stack(0, 0, [MAIN, PARSE, READ], 2, 100, bucket=1),
    Stack(0, 0, [MAIN, EMIT, COPY, COPY], 3, 200, bucket=2),
    Stack(0, 0, [MAIN, PARSE], 4, 100, bucket=1),
    Stack(0, 1, [LIBZ], 5, 200, bucket=3),
    Stack(0, 2, [], 5, 100, bucket=3),
    Stack(1, 0, [MAIN, EMIT], 7, 7),
]
CODE = 0x9000


def saved(name: str, data: bytes) -> pathlib.Path:
    path = scratch() / name
    path.write_bytes(data)
    return path


def jit_map(names: Sequence[str]) -> pathlib.Path:
    return saved(f"perf-{PID}.map", "".join(f"{CODE + 16 * i:x} 10 {name}\n" for i, name in enumerate(names)).encode())


def jit_recording(samples: Mapping[int, int], *records: tuple[int, bytes]) -> bytes:
    """So many samples, a millisecond apart, in each function of a `jit_map`. The first calls the others."""
    probe = Probe(timed=True)
    probe.map("//anon", CODE, 0x1000)
    for function, count in samples.items():
        for _ in range(count):
            probe.sample(CODE + 16 * function, callers=[CODE + 8] if function else [])
    for kind, body in records:
        probe.add(kind, body)
    return probe.file()


def seconds_in(text: str) -> list[float]:
    units = {"s": 1, "ms": 1e3, "µs": 1e6, "ns": 1e9}
    return [float(number) / units[unit] for number, unit in re.findall(r"([\d.]+) (\S?s)\b", text)]


def share(part: float, whole: float) -> float:
    return 100 * part / whole


class PageTest(unittest.TestCase):
    browser: Tab

    def assert_share(self, shown: str, expected: float) -> None:
        """Within the rounding of the last digit shown."""
        self.assertAlmostEqual(float(shown.strip("<%")), expected, delta=0.0501)

    def show(self, data: bytes = encode(HEAD, STACKS)) -> None:
        self.browser.open(page_with(data).as_uri())

    def show_real(self, *arguments: Any) -> pathlib.Path:
        page = scratch() / "graph.html"
        run("flamegraph", "-o", page, *arguments, expect=0)
        self.browser.open(page.as_uri())
        return page

    def point(self, row: float, across: float) -> Point:
        canvas = self.browser.bounds("#canvas")
        return canvas["x"] + canvas["width"] * across, canvas["y"] + (row + 0.5) * ROW_HEIGHT

    def tooltip(self, row: float, across: float) -> list[str]:
        self.browser.hover(*self.point(row, across))
        return self.browser.text("#tooltip").splitlines()

    def colour(self, row: int, across: float) -> list[int]:
        return list(self.browser.evaluate(
            f"[...canvas.getContext('2d').getImageData(canvas.width * {across}, {row * ROW_HEIGHT + 3}, 1, 1).data]"))

    def selection(self) -> str:
        return str(self.browser.wait_for("document.querySelector('#selection')?.textContent"))

    def drag_time(self, start: float, end: float) -> None:
        track = self.browser.bounds("#track")
        self.browser.drag(*((track["x"] + track["width"] * across, track["y"] + 10) for across in (start, end)))

    def time_option(self) -> str:
        """The --time for the range that the page says it shows."""
        return "--time=" + ",".join(f"+{end:.9f}" for end in seconds_in(self.browser.text("#range"))[:2])

    def search(self, query: str) -> str:
        self.browser.press("/")
        self.browser.type(query)
        return self.browser.text("#matched")

    def sideways_scroll(self) -> int:
        return int(self.browser.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth"))

    def outcome(self) -> list[str]:
        """Waits for the upload page to come to rest, and gives the ids of the outcomes that it shows."""
        return list(self.browser.wait_for(
            "(shown => shown.length > 0 && !shown.includes('activity') && shown)(['activity', 'login', 'error', 'result']"
            ".filter(id => document.getElementById(id).checkVisibility()))"))

    def frame_selection(self) -> str:
        with self.browser.in_frame():
            return self.selection()
