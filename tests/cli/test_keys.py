"""--sort, --where and script's further fields, which all come from the table of keys."""
import itertools
import re
import unittest

from support import run, run_json, run_json_lines, run_text
from support.inputs.flamegraph import head_of
from support.inputs.recordings import saved
from support.inputs.stories import Program
from support.inputs.synthetic import PLAIN, SECOND, TEXT, Event, as_file, as_pipe, ints, name_field, record, words

ADDRESS_BIT, CGROUP_BIT, CGROUP_RECORD = 1 << 3, 1 << 21, 19
EVENT = Event(fields=PLAIN | ADDRESS_BIT | CGROUP_BIT)
CGROUPS = {7: "/web", 8: "/db"}
# Thread, CPU, cgroup, data address and period. All threads are in process 100, and no record names cgroup 9.
SAMPLES = [(101, 0, 7, 0x10, 1), (101, 1, 8, 0x10, 2), (102, 0, 7, 0x20, 4),
           (102, 0, 9, 0x10, 8), (101, 0, 7, 0x20, 16)]
RECORDS = [EVENT.execs(100, "app"),
           *(EVENT.side_band(CGROUP_RECORD, words(number) + name_field(path)) for number, path in CGROUPS.items()),
           *(record(9, words(EVENT.number, TEXT) + ints(100, tid) +
                    words(SECOND + period, address, cpu, period, cgroup), 2)
             for tid, cpu, cgroup, address, period in SAMPLES)]
PATH = saved(as_file([EVENT], RECORDS))


def weights(keys, *options, path=PATH):
    rows = run_json("report", "--json", "--sort", keys, *options, path, expect=0)["rows"]
    return {tuple(row[key] for key in keys.split(",")): row["self"] for row in rows}


class Sort(unittest.TestCase):
    def test_the_thread_id(self):
        self.assertEqual(weights("tid"), {(101,): 19, (102,): 12})

    def test_the_cgroup(self):
        for path in PATH, saved(as_pipe([EVENT], RECORDS)):
            self.assertEqual(weights("cgroup", path=path), {("/web",): 21, ("/db",): 2, ("",): 8})

    def test_the_data_address(self):
        self.assertEqual(weights("address"), {("0x10",): 11, ("0x20",): 20})
        self.assertEqual(weights("tid", "--where=address=0x20"), {(101,): 16, (102,): 4})

    def test_keys_go_together_in_any_order(self):
        expected = {17: {"tid": 101, "cpu": 0, "cgroup": "/web"}, 8: {"tid": 102, "cpu": 0, "cgroup": ""},
                    4: {"tid": 102, "cpu": 0, "cgroup": "/web"}, 2: {"tid": 101, "cpu": 1, "cgroup": "/db"}}
        for keys in itertools.permutations(["tid", "cpu", "cgroup"]):
            self.assertEqual(weights(",".join(keys)),
                             {tuple(row[key] for key in keys): weight for weight, row in expected.items()})
            heading = run_text("report", "--no-children", "-s", ",".join(keys), PATH).splitlines()[2]
            self.assertEqual(heading.lower().split()[2:], list(keys))

    def test_every_key_of_the_help_at_once(self):
        keys = re.findall(r"(?m)^  (\w+) ", run_text("report", "--help").partition("\nKeys:\n")[2].partition("\n\n")[0])
        self.assertLessEqual({"function", "tid", "cgroup"}, set(keys))
        self.assertEqual(sum(weights(",".join(keys)).values()), 31)

    def test_a_key_that_was_not_recorded(self):
        program = Program()
        program.run("main")
        done = run("report", "--sort=cgroup", program.bundle(), expect=0)
        self.assertTrue(done.stdout.endswith(b"1  [unknown]\n"))
        self.assertRegex(done.stderr, rb"--all-cgroups.*\[key-not-recorded\]")


class Where(unittest.TestCase):
    def period(self, *conditions):
        return run_json("report", "--json", *(f"--where={each}" for each in conditions), PATH, expect=0)["period"]

    def test_one_value_of_each_key_must_match(self):
        self.assertEqual(self.period("tid=102"), 12)
        self.assertEqual(self.period("cgroup=/web", "tid=101"), 17)
        self.assertEqual(self.period("cgroup=/web", "cgroup=/db", "tid=101"), 19)
        self.assertEqual(self.period("pid=100", "cpu=1"), 2)

    def test_functions_and_modules_are_those_of_the_innermost_frame(self):
        program = Program()
        program.run("main;parse", 3)
        program.run("main;parse;copy", 2)
        self.assertEqual(run_text("folded", "--where=function=parse", program.bundle()), "app;main;parse 3000\n")
        summary = run_json("summary", "--json", "--where=sym=copy", program.bundle())
        self.assertEqual(summary["threads"][0]["samples"], 2)
        self.assertEqual([self.period(f"module={name}") for name in ("app", "/bin/app", "ap")], [31, 31, 0])

    def test_every_profile_command_takes_it_and_says_what_it_left_out(self):
        for command in "script", "folded", "report", "pprof", "flamegraph":
            self.assertIn(b"keep 1 of the 5 samples", run(command, "--where=cgroup=/db", PATH, expect=0).stderr)
        self.assertEqual(head_of(run("flamegraph", "--where=dso=app", PATH).stdout)["filter"],
                         {"where": [["module", "app"]]})
        self.assertIn(b"[nothing-matched]", run("folded", "--where=tid=1", PATH, expect=0).stderr)

    def test_wrong_conditions(self):
        for condition in "tid", "colour=red", "tid=main", "line=3":
            self.assertIn(b"--where", run("report", f"--where={condition}", PATH, expect=2).stderr)
        run("report", *[f"--where=thread={'x' * 100}"] * 50, PATH, expect=2)


class Script(unittest.TestCase):
    def test_a_key_as_a_field(self):
        self.assertEqual(run_text("script", "-F", "tid,cgroup", PATH).split(),
                         "101 /web 101 /db 102 /web 102 [unknown] 101 /web".split())
        self.assertEqual([sample["cgroup"] for sample in run_json_lines("script", "--json", "-F", "+cgroup", PATH)],
                         ["/web", "/db", "/web", "", "/web"])
        for taken_back in ["-F", "tid,cgroup,-cgroup"], ["-F", "+cgroup", "-F", "tid"]:
            self.assertEqual(run_text("script", *taken_back, PATH).split(), "101 101 102 102 101".split())
