"""Sorting, callers, diff, fields, attributes and waits, against perf and against known sleeps."""
import collections
import re
import unittest

from support import perf, record, run, run_json, run_json_lines, run_text
from support.inputs.workloads import program

CLOCK = "-e", "cpu-clock:u", "-F", "2000", "--sample-cpu", "--no-bpf-event", "--buildid-mmap"


def text_of_perf(*arguments):
    return perf(*arguments).decode()


class Questions(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.stacks = record(*CLOCK, "-g", "--", program("calls.c"), "second")
        cls.flat = record(*CLOCK, "--", program("calls.c"))

    def report(self, *options):
        return run_json("report", "--json", "--local", *options, self.stacks, expect=0)

    def test_sorting(self):
        for keys in "comm", "cpu,comm", "dso", "comm,dso,sym":
            lines = text_of_perf("report", "-i", self.stacks, "--stdio", "-q", "-n", "--no-children", "-g", "none", "-t", "|", "-s", keys)
            theirs = collections.Counter()
            for _, count, *cells in (map(str.strip, line.split("|")) for line in lines.splitlines() if line):
                theirs[tuple(cell.removeprefix("[.] ").lstrip("0") or "0" for cell in cells)] += int(count)
            names = {"comm": "thread", "cpu": "cpu", "dso": "module", "sym": "function"}
            ours = collections.Counter()
            for row in self.report("--no-children", "-s", keys)["rows"]:
                ours[tuple(str(row[names[key]]).rpartition("/")[2] for key in keys.split(","))] += row["self_samples"]

            def comparable(rows):
                return {cells: count for cells, count in rows.items()
                        if "sym" not in keys or cells[1] == "calls" and not re.search("plt|_init|^x", cells[2])}
            self.assertTrue(comparable(ours))
            self.assertEqual(comparable(ours), comparable(theirs), keys)

    def test_callers_and_callees(self):
        graph = text_of_perf("report", "-i", self.stacks, "--stdio", "-q", "--no-children", "--no-inline",
                             "-g", "folded,0,caller,count", "-s", "sym")
        callers, callees = collections.Counter(), collections.Counter()
        for count, stack in re.findall(r"^(\d+) (.*)$", graph, re.M):
            frames = stack.split(";")
            for caller, callee in set(zip(frames, frames[1:])):
                callers[caller] += int(count) * (callee == "descend")
                callees[callee] += int(count) * (caller == "descend")
        found = self.report("--function", "descend")
        for key, theirs, names in ("callers", callers, ["work", "descend"]), ("callees", callees, ["sort_some", "descend"]):
            ours = {row["name"]: row["total_samples"] for row in found[key]}
            self.assertEqual([ours[name] for name in names], [theirs[name] for name in names])

    def test_diff(self):
        other = record(*CLOCK, "--", program("calls.c"))
        theirs = {name: (float(before), float(change)) for before, change, name in re.findall(
            r"^ +([\d.]+)% +([-+][\d.]+)% +calls +\[.\] (compare|sort_some)$", text_of_perf("diff", "-c", "delta", self.flat, other), re.M)}
        ours = {row["name"]: row for row in run_json("diff", "--json", "--local", self.flat, other)["functions"]}
        self.assertTrue(theirs)
        for name, (before, change) in theirs.items():
            self.assertAlmostEqual(ours[name]["before"], before, delta=0.006)
            self.assertAlmostEqual(ours[name]["change"], change, delta=0.006)

    def assert_same_script(self, recording, *options):
        """Code outside the program may have other names or none, as the manual says."""
        def lines(text):
            return [re.sub(r"^(\t +\w+| .* [0-9a-f]{12,}) (?!(compare|sort_some|descend|work)\b).*", r"\1", line) for line in text.splitlines()]
        with self.subTest(options):
            ours = lines(run_text("script", "--local", *options, "-i", recording))
            theirs = lines(text_of_perf("script", "--no-inline", *options, "-i", recording))
            self.assertGreater(len(ours), 100)
            self.assertEqual([pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]][:3], [])

    def test_each_field_of_script(self):
        for fields in "comm", "pid", "tid", "pid,tid", "cpu", "time", "period", "event", "ip", "ip,sym", "ip,sym,symoff,dso", "-cpu,-period":
            self.assert_same_script(self.flat, "-F", fields)
        for options in ["-G"], ["-G", "-F", "+pid"], ["-G", "--ns", "-F", "comm,time,ip,sym"], ["-F", "tid,event"]:
            self.assert_same_script(self.stacks, *options)

    def test_fields_with_callchains(self):
        recording = record(*CLOCK, "-g", "--", program("chain.c"))
        for fields in "+pid", "comm,ip", "ip,dso", "time,ip,sym":
            self.assert_same_script(recording, "-F", fields)

    def test_script_as_json(self):
        theirs = text_of_perf("script", "-i", self.flat, "--ns", "-F", "comm,pid,tid,cpu,time,period")
        ours = [[each["thread"], f"{each['pid']}/{each['tid']}", f"[{each['cpu']:03}]",
                 "%d.%09d:" % divmod(each["time"], 10**9), str(each["period"])] for each in run_json_lines("script", "--json", self.flat)]
        self.assertEqual(ours, [line.split() for line in theirs.splitlines()])

    def test_the_header(self):
        theirs = [line.rstrip() for line in text_of_perf("script", "--header", "-i", self.flat).splitlines()]
        ours = [line for line in run_text("script", "--header", self.flat).splitlines() if line.startswith("#")]
        self.assertGreater(len(ours), 10)
        for line in ours:
            self.assertTrue(any(other == line or other.startswith(line + ",") for other in theirs), line)

    def test_attributes_and_build_ids(self):
        recording = record("-e", "cpu-clock:u", "--no-bpf-event", "--call-graph", "dwarf,64", "-k", "mono", "--", program("calls.c"))
        summary = run_json("summary", "--json", "--verbose", recording)
        ours = {key: "|".join(value) if isinstance(value, list) else str(value) for key, value in summary["attrs"][0].items()}
        ours |= dict.fromkeys(ours.pop("flags").split("|"), "1")
        theirs = dict(re.findall(r"(\w+)(?: })?: ([\w|]+)", text_of_perf("evlist", "-v", "-i", recording).splitlines()[0].partition(": ")[2]))
        self.assertEqual(ours, theirs | {"event": "cpu-clock:u"})
        listed = text_of_perf("buildid-list", "-i", recording).splitlines()
        self.assertEqual([f"{each['build_id']} {each['module']}" for each in summary["build_ids"]], listed)
        self.assertIn(f"  {listed[0]}\n", run_text("summary", "-v", recording))

    def test_waits_are_as_long_as_the_program_measured(self):
        report = program("waits.c").with_name("measured")
        for options in ["-e", "context-switches/period=1/", "-g"], ["-e", "context-switches/period=1/", "--call-graph", "dwarf,512"]:
            recording = record("--switch-events", *options, "--", program("waits.c"), report)
            for name, nanoseconds in map(str.split, report.read_text().splitlines()):
                found = run_json("report", "--json", "--local", "--event=off-cpu", "--function", name, recording)
                self.assertAlmostEqual(found["total"] / int(nanoseconds), 1, delta=0.02)

    def test_other_flags_of_perf_get_one_line_that_names_ours(self):
        for arguments, ours in (["report", "-g", "graph"], "--function"), (["script", "--show-switch-events"], "records"), (["evlist"], "--verbose"):
            self.assertIn(ours, run(*arguments, expect=2).stderr.decode().splitlines()[0])
