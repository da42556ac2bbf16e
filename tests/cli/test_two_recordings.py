"""diff, and folded with two inputs."""
import gzip
import unittest

from support import EXAMPLE, run, run_json, run_text
from support.drivers.stand_in import script, stand_in
from support.inputs import synthetic, uploads
from support.inputs.bundles import as_file, as_folder, as_tar
from support.inputs.libraries import SOURCE, library
from support.inputs.probe import functions, probe_file
from support.inputs.stories import Program


def program(counts, pid=100, **options):
    made = Program(**options)
    for name, count in counts.items():
        made.run(f"main;{name}", count, pid)
    return made


BEFORE = program({"sort": 500, "hash": 480, "gone": 20})
AFTER = program({"new": 400, "hash": 980, "sort": 620}, pid=300, base=0x900000)


def changes(*inputs, **options):
    result = run_json("diff", "--json", *inputs, expect=0, **options)
    return sorted((row["name"], round(row["before"], 6), round(row["after"], 6), round(row["change"], 6), row["noise"])
                  for row in result["functions"])


class Diff(unittest.TestCase):
    expected = [("gone", 2, 0, -2, False), ("hash", 48, 49, 1, True), ("new", 0, 20, 20, False), ("sort", 50, 31, -19, False)]

    def test_shares_are_compared_whatever_the_length_and_the_addresses(self):
        self.assertEqual(changes(BEFORE.bundle(), AFTER.bundle()), self.expected)

    def test_the_share_of_a_few_samples_in_a_short_recording_is_noise(self):
        short, long = program({"work": 248, "rare": 2}), program({"work": 10_000, "rare": 1})
        self.assertEqual([noise for *_, noise in changes(short.bundle(), long.bundle())], [True, True])

    def test_a_bundle_of_two_stands_for_both(self):
        for first, second in ("1/", "2/"), ("before/", "after/"):
            self.assertEqual(changes(as_file("x", as_tar(BEFORE.members(first) | AFTER.members(second)))), self.expected)
        self.assertEqual(changes(as_file("x", as_tar(AFTER.members("new/") | BEFORE.members("old/")))), self.expected)

    def test_perf_data_old_comes_first_in_a_bundle_and_in_a_folder(self):
        members = BEFORE.members() | AFTER.members() | {"perf.data.old": BEFORE.members()["perf.data"]}
        self.assertEqual(changes(as_file("x", as_tar(members))), self.expected)
        self.assertEqual(changes("--symbols=.", cwd=as_folder(members)), self.expected)
        self.assertEqual(run_text("folded", as_file("x", as_tar(members))), run_text("folded", AFTER.bundle()))

    def test_with_no_build_ids_each_recording_takes_the_files_beside_it(self):
        members = {}
        for side, name in ("before", "hidden"), ("after", "other"):
            path = library(SOURCE.replace("hidden", name) % 1)
            members |= {f"{side}/perf.data": probe_file(path, [functions(path)[name].start], b"").file(),
                        f"{side}/bin/lib.so": path.read_bytes()}
        self.assertEqual(run_text("folded", as_file("x", as_tar(members))), "probe;hidden 1 0\nprobe;other 0 1\n")

    def test_one_recording_is_not_enough(self):
        for one in EXAMPLE, BEFORE.bundle():
            self.assertIn(b"nothing-to-compare", run("diff", one, expect=1).stderr)
        run("diff", EXAMPLE, EXAMPLE, EXAMPLE, expect=2)


class Inputs(unittest.TestCase):
    def test_folded_has_two_weights(self):
        self.assertEqual(run_text("folded", "--weight=samples", BEFORE.bundle(), AFTER.bundle()),
                         "app;main;gone 20 0\napp;main;hash 480 980\napp;main;new 0 400\napp;main;sort 500 620\n")

    def test_either_may_be_of_any_kind(self):
        machine = synthetic.BusyMachine(cpus=14, samples_each=2, depth=0)
        stored = [as_file("x", machine.file()), machine.directory(), as_file("x", as_tar({"perf.data": machine.file()}))]
        expected = "".join(f"{line} {line.split()[-1]}\n" for line in run_text("folded", stored[0]).splitlines())
        for first in stored:
            for second in stored:
                self.assertEqual(run_text("folded", first, second), expected)
            for stream in machine.pipe(), machine.file(), gzip.compress(stored[2].read_bytes()):
                self.assertEqual(run_text("folded", first, "-", input=stream), expected)
                self.assertEqual(run_text("folded", "-", first, input=stream), expected)

    def test_a_problem_says_which_of_them_has_it(self):
        whole, cut = as_file("whole", uploads.recording()), as_file("cut", uploads.damaged())
        for inputs, subjects in ((cut, whole), ["before"]), ((whole, cut), ["after"]), ((cut, cut), ["before", "after"]):
            problems = run_json("diff", "--json", *inputs, expect=3)["problems"]
            self.assertEqual([each["message"].split(":")[0] for each in problems if each["severity"] == "damage"], subjects)
        self.assertIn(b"after: not a perf.data file", run("diff", cut, as_file("x", b"text"), expect=1).stderr)
        self.assertRegex(run("diff", whole, "absent", expect=1).stderr, b"^perfdecode: absent: cannot open")

    def test_a_worker_gets_no_input_beyond_those_that_were_named(self):
        for inputs in [script("send 0c")], [script("send 0c", "send 0c"), script()]:
            self.assertIn(b"an input that does not exist", stand_in("folded", *inputs, expect=5).stderr)
