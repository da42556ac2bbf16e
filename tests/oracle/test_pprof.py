"""`go tool pprof` reads our profiles, and finds in them what perf finds in the recording."""
import collections
import os
import re
import subprocess
import unittest

from support import need_program, perf, record, run, scratch
from support.inputs.probe import probe_file, functions as symbols_of, tool
from support.inputs.workloads import program
from support.outputs.script_text import parse

OWN = ("descend", "compare", "sort_some", "work")


def pprof(profile, *options):
    home = scratch()
    (home / "profile.pb.gz").write_bytes(profile)
    return subprocess.run([need_program("go"), "tool", "pprof", *options, "profile.pb.gz"], cwd=home,
                          env=os.environ | {"HOME": str(home)}, check=True, capture_output=True, text=True).stdout


def top(profile, *options):
    """The total, and each function's own and whole weight."""
    text = pprof(profile, "-top", "-unit=ns", "-nodefraction=0", *options)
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
                self.agree(event, profile)

    def test_pprof_adds_the_names_later(self):
        profile = run("pprof", self.path, expect=0).stdout
        self.assertNotIn("work", top(profile, "-symbolize=none")[1])
        self.agree("cpu-clock", profile)

    def test_a_merge_has_each_recording_under_its_labels(self):
        other = record("-e", "cpu-clock", "-F", "5000", "-g", "--", program("calls.c"), "one")
        profile = run("pprof", "--local", "--merge", other, self.path, expect=0).stdout
        own = sum(sample.period for sample in self.samples if sample.event == "cpu-clock")
        total, _ = top(profile, "-sample_index=cpu-clock", f"-tagfocus=recording={self.path}", "-relative_percentages")
        self.assertEqual(total, own)
        self.assertRegex(pprof(profile, "-tags"), rf"host: .*\n.*\( *100%\): {re.escape(os.uname().nodename)}\n")

    def test_the_period_has_a_type(self):
        self.assertIn("PeriodType: cpu-clock nanoseconds", pprof(run("pprof", self.path, expect=0).stdout, "-raw"))

    def test_rust_methods_of_one_name_stay_apart(self):
        library = scratch() / "libshapes.so"
        mangled = [f"_ZN39_$LT$geo..{shape}$u20$as$u20$geo..Shape$GT$4area17h00112233445566{index}7E"
                   for index, shape in enumerate(("Box", "Arc"))]
        source = "".join(f'int f{index}(void) __asm__("{name}"); int f{index}(void) {{ return {index}; }}'
                         for index, name in enumerate(mangled))
        tool("cc", "-shared", "-x", "c", "-o", library, "-", text=source)
        probe = probe_file(library, [symbols_of(library)[name].start for name in mangled])
        profile = run("pprof", "--symbols", library.parent, "-", input=probe.file(), expect=0).stdout
        self.assertEqual(sorted(top(profile)[1]), ["<geo::Arc as geo::Shape>::area", "<geo::Box as geo::Shape>::area"])
