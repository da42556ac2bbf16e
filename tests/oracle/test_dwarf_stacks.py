"""Whole stacks of fresh `--call-graph dwarf` recordings, against `perf script --no-inline`.

For any other recording: PYTHONPATH=tests python3 tests/oracle/test_dwarf_stacks.py FILE"""
import collections
import sys
import unittest

from support import ROOT, perf, record, run_text, scratch
from support.inputs.probe import NO_ADDRESS, parse_script, tool

PROGRAM = ROOT / "tests" / "fixtures" / "stacks.c"


def stacks(text):
    return [[frame for frame in stack if frame.address != NO_ADDRESS]
            for stack in parse_script(text)]


def outcome(ours, theirs):
    if ours == theirs:
        return "same"
    if ours[:len(theirs)] == theirs and ours[-1].name in ("_start", "clone3", "__clone3"):
        return "perf stops early"
    # perf 6.1 gives many a PLT stub the name of _init, or of another stub.
    if any("@plt" in (frame.name or "") for frame in ours):
        if [frame.address for frame in ours] == [frame.address for frame in theirs]:
            return "perf misnames a stub"
    # After `perf record -N`, perf has no copy of the vdso.
    if theirs and theirs[-1].module == "[vdso]" and not theirs[-1].name:
        return "perf lacks the vdso"
    return "different"


def compare(path):
    """Our stacks, and how many samples have each outcome."""
    ours = stacks(run_text("script", "--local", path))
    theirs = stacks(perf("script", "--no-inline", "-i", path).decode())
    return ours, collections.Counter(outcome(*pair) for pair in zip(ours, theirs, strict=True))


class Dwarf(unittest.TestCase):
    def check(self, *command):
        program = scratch() / "program"
        tool(*command, "-pthread", PROGRAM, "-o", program)
        path = record("-e", "cpu-clock", "-F", "2000", "--call-graph", "dwarf", "--", program, "6")
        ours, outcomes = compare(path)
        self.assertGreater(outcomes["same"], 1000)
        self.assertLessEqual(outcomes["different"], len(ours) // 100)
        in_handler = [stack for stack in ours if any(frame.name == "handler" for frame in stack)]
        self.assertTrue(any(frame.name == "interrupted" for stack in in_handler for frame in stack))

    def test_gcc(self):
        self.check("gcc", "-O2")

    def test_frame_pointers_and_no_pie(self):
        self.check("gcc", "-O1", "-fno-omit-frame-pointer", "-no-pie")

    def test_static(self):
        self.check("gcc", "-O2", "-static-pie")


if __name__ == "__main__":
    print(dict(compare(sys.argv[1])[1]))
