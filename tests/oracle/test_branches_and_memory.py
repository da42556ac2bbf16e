"""Branch stacks, memory samples, other records among the samples, and build ids, against perf."""
import collections
import re
import unittest

from support import perf, record, run_json, run_text, shared
from support.inputs.branches import Branch, branch_event, branch_sample, memory_event, memory_sample, stepped_recording
from support.inputs.recordings import saved
from support.inputs.synthetic import SECOND, TEXT, as_file
from support.inputs.workloads import program

CONVERTER = "google-perf_data_converter/perf.data."
WITH_BRANCHES = [CONVERTER + name for name in (
    "branch-3.4", "branch-4.14", "branch_stack_hw_index", "branch_stack_spec", "raw_callgraph_branch-3.4")]
WITH_MEMORY = CONVERTER + "weight_struct"


def published(name):
    return shared("perf-data-samples", name)


def as_newer_perf(text):
    """perf 6.1 names a level twice, as in "L1 or L1 hit", which also widens the column."""
    return re.sub(r"(?<=\|BLK ) (N/A|Data Addr|Data|Addr) *", r"\1 ", re.sub(r"\b([\w/]+) or \1\b", r"\1", text))


def rows_of_perf(path, *options):
    text = perf("report", "-f", "--stdio", "-t", "\1", "-g", "none", "--no-children", *options, "-i", path).decode()
    return [[cell.strip() for cell in line.split("\1")]
            for line in text.splitlines() if "\1" in line and line[0] != "#"]


def counts_of_perf(path, keys):
    """Of branches, by two keys."""
    counts = collections.Counter()
    for _, samples, *values in rows_of_perf(path, "-b", "-n", "--sort", keys, "-w", "8,12,200,200"):
        counts[tuple(value.removeprefix("[.] ") for value in values[:2])] += int(samples)
    return counts


def weights(keys, *arguments):
    counts = collections.Counter()
    for row in run_json(*arguments, "--json", "--sort", keys, expect=0)["rows"]:
        counts[tuple(row[key] for key in keys.split(","))] += row["self"]
    return counts


class Text(unittest.TestCase):
    def assert_same(self, path, *arguments, symbols=(), only=""):
        with self.subTest(path=path.name, arguments=arguments):
            ours = run_text(*arguments, *symbols, "-f", "-i", path)
            theirs = perf(*arguments, "-f", "-i", path).decode()
            ours, theirs = ([line for line in as_newer_perf(text).splitlines() if only in line]
                            for text in (ours, theirs))
            self.assertEqual([pair for pair in zip(ours, theirs) if pair[0] != pair[1]][:2], [])
            self.assertEqual(len(ours), len(theirs))
            self.assertTrue(ours)

    def test_published_branch_stacks(self):
        for name in WITH_BRANCHES:
            self.assert_same(published(name), "script", "-F", "pid,ip,brstack")
        for fields in "+brstack", "brstack,dso", "comm,ip,sym,brstacksym":
            self.assert_same(published(CONVERTER + "branch-4.14"), "script", "-F", fields)

    def test_the_names_in_branch_stacks(self):
        binary, path = stepped_recording()
        for fields in "brstacksym", "+brstacksym":
            self.assert_same(path, "script", "-F", fields, symbols=("--symbols", binary))

    def test_each_flag_and_type_of_a_branch(self):
        flags = [*range(16), 0xFFFF << 4, *(kind << 20 for kind in range(15)),
                 *(15 << 20 | kind << 26 for kind in range(8))]
        event = branch_event()
        samples = [branch_sample(event, SECOND + each, [Branch(TEXT, TEXT + 1, each)], TEXT) for each in flags]
        self.assert_same(saved(as_file([event], samples)), "script", "-F", "brstack")

    def test_published_memory_samples(self):
        for fields in "addr,data_src,weight", "pid,event,addr,ip", "comm,weight,ip,sym":
            self.assert_same(published(WITH_MEMORY), "script", "-F", fields)

    def test_each_flag_of_a_data_source(self):
        """Where perf's versions differ, as on a level with no name, tests/cli has the answers."""
        l1 = 1 << 8
        sources = [*(l1 | 1 << bit for bit in (*range(5), *range(6, 33), *range(38, 43))), l1 | 0x1E, l1 | 3 << 24,
                   l1 | 0x1F << 19, l1 | 0x1A << 27, l1 | 6 << 40, l1 | 7 << 40,
                   *(number << 33 | 1 << 6 for number in (1, 2, 3, 4, 9, 10, 11, 12, 13, 14)),
                   *(hops << 43 | 1 << 37 | 13 << 33 | 1 << 7 for hops in range(5))]
        event = memory_event()
        samples = [memory_sample(event, SECOND + i, TEXT, 0x1000, i, source) for i, source in enumerate(sources)]
        self.assert_same(saved(as_file([event], samples)), "script", "-F", "data_src,weight")

    def test_the_addresses_of_page_faults(self):
        path = record("-e", "page-faults:u", "-c", "1", "-d", "--", "true")
        self.assert_same(path, "script", "-F", "tid,addr,ip")

    def test_published_records_among_the_samples(self):
        for name in *WITH_BRANCHES[:2], WITH_MEMORY:
            self.assert_same(published(name), "script", "--show-mmap-events", "--show-task-events", "-F",
                             "comm,pid,time")
        for name in CONVERTER + "branch-4.14", CONVERTER + "raw_callgraph_branch-3.4":
            self.assert_same(published(name), "script", "--show-mmap-events", "--no-itrace", only="PERF_RECORD")

    def test_fresh_records_among_the_samples(self):
        for options in [], ["--buildid-mmap", "-g", "-d"]:
            path = record("-e", "cpu-clock:u", "--no-bpf-event", *options, "--", "sh", "-c",
                          f"{program('chain.c')}; true")
            self.assert_same(path, "script", "--show-mmap-events", "--show-task-events", "-F", "comm,pid,tid,time")
            self.assert_same(path, "script", "--show-task-events", only="PERF_RECORD")

    def test_published_build_ids(self):
        for name in *WITH_BRANCHES, WITH_MEMORY:
            with self.subTest(name):
                path = published(name)
                self.assertCountEqual(run_text("buildid-list", "-i", path).splitlines(),
                                      perf("buildid-list", "-f", "-i", path).decode().splitlines())


class Shares(unittest.TestCase):
    def test_published_branches_by_thread_and_prediction(self):
        for name in WITH_BRANCHES:
            with self.subTest(name):
                theirs = collections.Counter()
                for (thread, mispredicted), count in counts_of_perf(published(name), "comm,mispredict").items():
                    theirs[thread, mispredicted == "Y"] += count
                self.assertEqual(weights("thread,mispredicted", "report", "-b", published(name)), theirs)

    def test_published_branches_by_the_modules_at_both_ends(self):
        """With no symbols, all of a module is one function."""
        def label(module):
            return module if module.startswith("[") else f"[{module}]"
        for name in WITH_BRANCHES:
            with self.subTest(name):
                theirs = counts_of_perf(published(name), "dso_from,dso_to")
                self.assertEqual(weights("from,to", "report", "-b", published(name)),
                                 {(label(source), label(target)): count for (source, target), count in theirs.items()})

    def test_branches_by_the_functions_at_both_ends(self):
        binary, path = stepped_recording()
        ours = weights("from,to", "report", "-b", "--symbols", binary, path)
        self.assertEqual(ours, counts_of_perf(path, "symbol_from,symbol_to"))
        self.assertIn(("count_steps", "triple"), ours)

    def test_published_memory_samples_by_level(self):
        path = published(WITH_MEMORY)
        ours = weights("memory", "mem", "report", path)
        self.assertEqual({level: f"{100 * weight / ours.total():.2f}%" for (level,), weight in ours.items()},
                         {as_newer_perf(level): share
                          for share, level in rows_of_perf(path, "--mem-mode", "--sort", "mem")})
