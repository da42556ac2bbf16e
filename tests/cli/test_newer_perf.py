"""Recordings by perf 7.2 give the samples and stacks that perf 7.2 printed for them."""
import unittest

from support import ROOT, run_json, run_text
from support.outputs.script_text import parse

FOLDER = ROOT / "corpus" / "perf-7.2"


def with_only_the_demos_names(samples):
    """The corpus has no copy of the C library."""
    return [sample._replace(frames=tuple(frame if frame.module == "/opt/demo" else frame.module
                                         for frame in sample.frames)) for sample in samples]


class NewerPerf(unittest.TestCase):
    def check(self, name, record_type):
        path = FOLDER / f"{name}.data"
        verdict = run_json("check", "--json", path, expect=0)
        self.assertEqual(verdict["problems"], [])
        self.assertIn(record_type, verdict["records"])
        ours = parse(run_text("script", "--symbols", ROOT / "corpus" / "symbols", path))
        theirs = parse((FOLDER / f"{name}.script.txt").read_text())
        self.assertGreater(len(theirs), 20)
        self.assertEqual(with_only_the_demos_names(ours), with_only_the_demos_names(theirs))

    def test_compressed(self):
        self.check("compressed", "COMPRESSED2")

    def test_a_group_through_a_pipe(self):
        self.check("group-pipe", "HEADER_ATTR")
