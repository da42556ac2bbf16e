"""`go tool pprof` reads our profiles, and finds in them what perf finds in the recording."""
import collections
import os
import re
import subprocess
import unittest

from support import need_program, perf, record, run, scratch
from support.script_text import parse
from support.workloads import program

OWN = ("descend", "compare", "sort_some", "work")


def top(profile, *options):
    """The total, and each function's own and whole weight."""
    home = scratch()
    (home / "profile.pb.gz").write_bytes(profile)
    text = subprocess.run(
        [need_program("go"), "tool", "pprof", "-top", "-unit=ns", "-nodefraction=0", *options,
         "profile.pb.gz"], cwd=home, env=os.environ | {"HOME": str(home)}, check=True,
        capture_output=True, text=True).stdout
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+%  (.*)", text, re.M)
    return (int(re.findall(r"of (\d+)\w* total", text)[0]),
            {name: (int(own), int(whole)) for own, whole, name in rows})


class Pprof(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.path = record("-e", "cpu-clock,page-faults", "-F", "5000", "-g", "--",
                          program("calls.c"), "one")
        cls.samples = parse(perf("script", "--no-inline", "-i", cls.path).decode())

    def agree(self, event, profile, *options):
        own, whole = collections.Counter(), collections.Counter()
        for sample in self.samples:
            if sample.event == event:
                own[sample.frames[0].name] += sample.period
                whole.update(dict.fromkeys((frame.name for frame in sample.frames), sample.period))
        total, functions = top(profile, f"-sample_index={event}", *options)
        self.assertEqual(total, sum(own.values()))
        self.assertGreater(whole["work"], 0)
        for name in OWN:
            self.assertEqual(functions.get(name, (0, 0)), (own[name], whole[name]), name)

    def test_each_event_is_a_sample_type(self):
        profile = run("pprof", "--local", self.path, expect=0).stdout
        for event in "cpu-clock", "page-faults":
            with self.subTest(event):
                self.agree(event, profile, "-symbolize=none")

    def test_pprof_adds_the_names_later(self):
        profile = run("pprof", self.path, expect=0).stdout
        self.assertNotIn("work", top(profile, "-symbolize=none")[1])
        self.agree("cpu-clock", profile, "-symbolize=fastlocal")
