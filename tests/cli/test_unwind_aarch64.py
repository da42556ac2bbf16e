"""Recordings from an arm64 guest, against that guest's perf and the program's own source."""
import gzip
import unittest

from support import ROOT, run_text
from support.inputs.probe import parse_script

FIXTURE = ROOT / "tests" / "fixtures" / "aarch64"
FROM_START = ["start", "_start"]
POSSIBLE = [  # each is a whole stack, or the outer part of one
    ["in_library", "spin", *["recurse"] * 4, "variable_frame", *FROM_START],
    ["in_library", "spin", "recurse", "recurse", "handler", "[vdso]", "call_kernel", "interrupted",
     *FROM_START],
    ["[vdso]", "read_clock", *FROM_START],
]


def named(stacks):
    return [[frame.name or frame.module for frame in stack] for stack in stacks]


def ours(name):
    return named(parse_script(run_text("script", "--symbols", FIXTURE, FIXTURE / name)))


def is_in_loader(stack):
    """The guest's loader is not among the files."""
    return "ld-linux" in stack[0]


class Guest(unittest.TestCase):
    def test_stacks_agree_with_perf_as_far_as_it_gets(self):
        text = gzip.decompress((FIXTURE / "plain.script.txt.gz").read_bytes()).decode()
        theirs = named(parse_script(text))
        compared = 0
        for mine, other in zip(ours("plain.data.gz"), theirs, strict=True):
            # perf gives no frames for a sample in the vdso, and loses its way at a signal frame.
            if not is_in_loader(mine) and mine[0] != "[vdso]":
                end = mine.index("[vdso]") + 1 if "[vdso]" in mine else None
                self.assertEqual(mine[:end], other[:end])
                compared += 1
        self.assertGreater(compared, 100)

    def test_stacks_are_whole_through_signals_the_vdso_and_signed_return_addresses(self):
        for name in "plain.data.gz", "signed.data.gz":
            stacks = [stack for stack in ours(name) if not is_in_loader(stack)]
            for stack in stacks:
                stack = stack[1:] if stack[0] == "in_library@plt" else stack
                self.assertIn(stack, [whole[-len(stack):] for whole in POSSIBLE])
            for whole in POSSIBLE:
                self.assertIn(whole, stacks)


if __name__ == "__main__":
    unittest.main()
