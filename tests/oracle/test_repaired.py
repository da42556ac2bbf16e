"""Debian's perf reads the repaired form of every outside recording, and finds every sample."""
import re
import unittest

from support import perf, run, run_json, scratch
from support.inputs.recordings import published, unusual


class Repaired(unittest.TestCase):
    def assert_repairs(self, path, samples):
        once, twice = scratch() / "once.data", scratch() / "twice.data"
        self.assertIn(run("repair", "-o", once, path).returncode, (0, 3))
        self.assertEqual(run_json("check", "--json", once, expect=0)["events"],
                         run_json("check", "--json", path)["events"])
        run("repair", "-o", twice, once, expect=0)
        self.assertEqual(once.read_bytes(), twice.read_bytes())

        counted = re.search(rb"SAMPLE events: +(\d+)", perf("report", "--stats", "-i", once))
        self.assertEqual(int(counted[1]) if counted else 0, samples)
        if samples:
            self.assertIn(b"# Samples:", perf("report", "--stdio", "--no-inline", "-g", "none", "-i", once))
            # A group's members get a line each.
            self.assertGreaterEqual(len(perf("script", "-G", "--no-inline", "-i", once).splitlines()), samples)

    def test_published_samples(self):
        for path, row in published():
            with self.subTest(path.name):
                self.assert_repairs(path, int(row["walker_samples"]))

    def test_unusual_recordings(self):
        for path, samples, _ in unusual():
            with self.subTest(path.name):
                self.assert_repairs(path, samples)
