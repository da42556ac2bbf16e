"""taken-branches, the keys of branches and of memory samples, and what script and buildid-list give to compilers."""
import gzip
import struct
import unittest

from support import run, run_json, run_json_lines, run_text, scratch
from support.inputs.branches import (CALL_STACK, MISPREDICTED, PID, WEIGHT_STRUCT, Branch, branch_event, branch_sample,
                                     memory_event, memory_sample)
from support.inputs.flamegraph import head_of
from support.inputs.recordings import saved
from support.inputs.synthetic import (CALLCHAIN, SECOND, USER_CONTEXT, Event, as_file, as_pipe, ints, name_field,
                                      record, words)

PARSE, HASH, NOWHERE, KERNEL = 0x9000, 0x9100, 0x500, 0xFFFFFFFF81000000
SYMBOLS = scratch()
(SYMBOLS / f"perf-{PID}.map").write_text(f"{PARSE:x} 100 parse\n{HASH:x} 100 hash\n")
STACKS = [[Branch(HASH + 8, PARSE + 5), Branch(PARSE + 4, HASH, MISPREDICTED | 7 << 4 | 4 << 20)],
          [Branch(PARSE + 4, HASH), Branch(KERNEL, PARSE), Branch(PARSE + 9, NOWHERE)]]
L1_HIT, L3_HIT, REMOTE_RAM = 1 << 8 | 1 << 6, 3 << 33 | 1 << 11 | 1 << 6, 1 << 37 | 13 << 33 | 1 << 6


def start(event):
    kernel = struct.pack("<ii", -1, 0) + words(KERNEL, 0x1000, KERNEL) + name_field("[kernel.kallsyms]_text")
    return [event.side_band(3, ints(PID, PID) + name_field("app"), pid=PID), event.side_band(1, kernel, misc=1),
            event.side_band(1, ints(PID, PID) + words(PARSE, 0x1000, 0) + name_field("//anon"), pid=PID, misc=2)]


def with_branches(event=branch_event(), stacks=STACKS, container=as_file):
    samples = (branch_sample(event, SECOND + 1000 * i, stack, HASH, [USER_CONTEXT, HASH])
               for i, stack in enumerate(stacks))
    return saved(container([event], [*start(event), *samples]))


def with_accesses(*accesses, event=memory_event()):
    """Each has an address, a weight and a data source."""
    samples = (memory_sample(event, SECOND + i, HASH, *access) for i, access in enumerate(accesses))
    return saved(as_file([event], [*start(event), *samples]))


BRANCHES = with_branches()
MEMORY = with_accesses((0x10, 4, L1_HIT), (0x20, 40, L3_HIT), (0x10, 5, L1_HIT), (0x30, 300, REMOTE_RAM))


def report(*arguments):
    return run_json(*arguments, "--json", "--symbols", SYMBOLS, expect=0)


def weights(keys, *arguments):
    rows = report(*arguments, "--sort", keys)["rows"]
    return {tuple(row[key] for key in keys.split(",")): row["self"] for row in rows}


def codes(*arguments):
    return {problem["code"] for problem in report(*arguments)["problems"]} - {"missing-symbols"}


class Branches(unittest.TestCase):
    def test_both_ends(self):
        for path in BRANCHES, with_branches(container=as_pipe), with_branches(branch_event(CALLCHAIN)):
            self.assertEqual(weights("from,to", "report", "--event", "taken-branches", path), {
                ("parse", "hash"): 2, ("hash", "parse"): 1, ("[kernel.kallsyms]", "parse"): 1,
                ("parse", "[unknown]"): 1})

    def test_perfs_spellings(self):
        expected = report("report", "--event=taken-branches", "--sort=from,to", BRANCHES)["rows"]
        self.assertEqual(report("report", "-b", BRANCHES)["rows"], expected)
        self.assertEqual(report("report", "-s", "symbol_from,symbol_to", "--branch-stack", BRANCHES)["rows"], expected)

    def test_mispredicted(self):
        rows = report("report", "-b", "--sort", "mispredict", BRANCHES)["rows"]
        self.assertEqual([(repr(row["mispredicted"]), row["self"]) for row in rows], [("False", 4), ("True", 1)])
        self.assertEqual(weights("to", "report", "-b", "--where", "mispredicted=true", BRANCHES), {("hash",): 1})
        self.assertIn(b"true or false", run("report", "-b", "--where", "mispredicted=Y", BRANCHES, expect=2).stderr)

    def test_a_stack_is_the_branch_instruction_alone(self):
        options = "--event", "taken-branches", "--where", "to=hash", "--symbols", SYMBOLS
        path = with_branches(branch_event(CALLCHAIN))
        self.assertEqual(run_text("folded", *options, path), "app;parse 2\n")
        self.assertIn(b"taken-branches", gzip.decompress(run("pprof", *options, path, expect=0).stdout))
        events = head_of(run("flamegraph", *options, path, expect=0).stdout)["events"]
        self.assertIn("taken-branches", [event["name"] for event in events])
        for each in path, BRANCHES:
            self.assertEqual(codes("report", "--event", "taken-branches", each), set())
            self.assertNotIn("no_stacks", report("report", "--event", "taken-branches", each))

    def test_script_has_the_oldest_first(self):
        text = run_text("script", "--event", "taken-branches", "-F", "from,to", "--symbols", SYMBOLS, BRANCHES)
        self.assertEqual(text.splitlines()[:2], ["parse hash ", "hash parse "])

    def test_merging(self):
        self.assertEqual(weights("from,to", "report", "-b", "--merge", with_branches(stacks=STACKS[::-1]), BRANCHES),
                         {ends: 2 * count for ends, count in weights("from,to", "report", "-b", BRANCHES).items()})

    def test_what_is_missing_is_said(self):
        self.assertIn("nothing-matched", codes("report", "-b", MEMORY))
        self.assertIn("key-not-recorded", codes("report", "--sort", "from", BRANCHES))
        unpredicted = with_branches(stacks=[[Branch(PARSE, HASH, 0)]])
        self.assertEqual(codes("report", "-b", "--sort", "mispredicted", unpredicted), {"key-not-recorded"})
        self.assertEqual(codes("report", "-b", with_branches(branch_event(kinds=CALL_STACK))), {"only-open-calls"})

    def test_summary(self):
        self.assertRegex(run_text("summary", BRANCHES), r"\nBranches .*--event taken-branches, or `report -b`\n")
        self.assertEqual(run_json("summary", "--json", BRANCHES)["derived_events"], ["taken-branches"])
        for path in MEMORY, with_branches(branch_event(kinds=CALL_STACK)):
            self.assertEqual(run_json("summary", "--json", path)["derived_events"], [])


class Memory(unittest.TestCase):
    def test_levels(self):
        self.assertEqual(weights("memory", "report", "--weight", "samples", MEMORY),
                         {("L1 hit",): 2, ("L3 hit",): 1, ("Remote RAM hit",): 1})
        self.assertEqual(weights("address", "report", "--where", "mem=L1 hit", MEMORY), {("0x10",): 2000})
        self.assertIn("key-not-recorded", codes("report", "--sort", "memory", BRANCHES))

    def test_levels_on_which_perfs_versions_differ(self):
        names = {0: "N/A", 15 << 33 | 1 << 5: "N/A", 1 << 6: "N/A", 5 << 33 | 1 << 7: "L2 MHB miss",
                 8 << 33: "Uncached", 15 << 33 | L1_HIT: "L1 hit", 7 << 43 | 4 << 33: "L4"}
        for source, name in names.items():
            self.assertEqual(list(weights("memory", "report", with_accesses((0, 1, source)))), [(name,)])

    def test_perfs_spellings(self):
        for spelling in ["mem", "report"], ["report", "--mem-mode"]:
            self.assertEqual([(row["memory"], row["function"], row["self"])
                              for row in report(*spelling, MEMORY)["rows"]],
                             [("Remote RAM hit", "hash", 300), ("L3 hit", "hash", 40), ("L1 hit", "hash", 9)])

    def test_summary(self):
        self.assertRegex(run_text("summary", MEMORY), r"\nMemory .*`mem report`")
        self.assertEqual([run_json("summary", "--json", path)["memory_samples"]
                          for path in (MEMORY, BRANCHES)], [True, False])


class Script(unittest.TestCase):
    def test_branch_stacks(self):
        for field, line in [("brstack", " 0x9108/0x9005/P/-/-/0/  0x9004/0x9100/M/-/-/7/CALL "),
                            ("brstacksym", "hash+0x8/parse+0x5/P/-/-/0/ parse+0x4/hash+0x0/M/-/-/7/CALL ")]:
            self.assertEqual(run_text("script", "-F", field, "--symbols", SYMBOLS, BRANCHES).splitlines()[0], line)
        first = run_json_lines("script", "--json", "-F", "+brstacksym", "--symbols", SYMBOLS, BRANCHES)[0]
        self.assertEqual(first["branches"][1], {
            "from": "0x9004", "to": "0x9100", "from_function": "parse", "to_function": "hash",
            "mispredicted": True, "cycles": 7, "type": "CALL"})

    def test_a_memory_access(self):
        path = with_accesses((0x10, 9 << 32 | 4, L1_HIT | 2), event=memory_event(WEIGHT_STRUCT))
        self.assertEqual(run_text("script", "-F", "addr,data_src,weight,ip", path),
                         f"{'10':>16}{'142':>16} |OP LOAD|LVL L1 hit|SNP N/A|TLB N/A|LCK No|BLK  N/A"
                         f"{4:16} {'9100':>16}\n")
        sample, = run_json_lines("script", "--json", "-F", "+addr,+data_src,+weight", path)
        self.assertEqual([sample["addr"], sample["data_src"], sample["weight"]], ["0x10", "0x142", 4])

    def test_every_flag_of_a_data_source_fits(self):
        self.assertRegex(run_text("script", "-F", "data_src", with_accesses((0, 0, 2**64 - 1))),
                         r"or I/O or Uncached hit miss\|SNP .* or Peer\|TLB .* or Fault hit miss\|LCK N/A\|BLK  N/A\n")

    def test_a_field_that_was_not_recorded(self):
        for fields, path, output in ("pid,addr", BRANCHES, b""), ("pid,brstack", MEMORY, b"  100 \n" * 4):
            done = run("script", "-F", fields, path, expect=0)
            self.assertEqual(done.stdout, output)
            self.assertIn(b"[field-not-recorded]", done.stderr)

    def test_records_are_in_time_order_and_escaped(self):
        event = Event()
        inode = ints(254, 1) + words(7, 8)
        mapping = ints(PID, PID) + words(0x1000, 0x2000, 0) + inode + ints(5, 1) + name_field("/a\nb")
        path = saved(as_file([event], [
            event.sample(2 * SECOND), event.sample(4 * SECOND), event.side_band(10, mapping, 3 * SECOND, PID, misc=2),
            event.side_band(4, ints(PID, 1, PID, 1) + words(5 * SECOND), 5 * SECOND, PID),
            event.side_band(3, ints(PID, PID) + name_field("\x1bc"), SECOND, PID, misc=1 << 13)]))
        options = "--show-mmap-events", "--show-task-events", "--no-itrace", path
        self.assertEqual(run_text("script", "-F", "time", *options).splitlines(), [
            r"    1.000000: PERF_RECORD_COMM exec: \x1bc:100/100", "    2.000000: ",
            r"    3.000000: PERF_RECORD_MMAP2 100/100: [0x1000(0x2000) @ 0 fe:01 7 8]: r-xs /a\x0ab", "    4.000000: ",
            "    5.000000: PERF_RECORD_EXIT(100:100):(1:1)"])
        self.assertEqual([line.get("type") for line in run_json_lines("script", "--json", *options)],
                         ["COMM", None, "MMAP2", None, "EXIT"])
        self.assertTrue(run_text("script", "--header", *options).startswith("# ====="))

    def test_adding_a_field_keeps_the_form_that_importers_read(self):
        for options, lines in ([], 6), (["-F", "+pid"], 6), (["-F", "+pid", "-G"], 2), (["-F", "-cpu"], 2):
            self.assertEqual(len(run_text("script", *options, BRANCHES).splitlines()), lines, options)


class BuildIds(unittest.TestCase):
    def test_from_the_list(self):
        entry = record(0, struct.pack("<i20s4x", -1, b"\xab" * 20) + name_field("/bin/a\nb"), misc=2)
        path = saved(as_file([Event()], [Event().sample(SECOND)], {2: entry}))
        self.assertEqual(run_text("buildid-list", "-f", "-i", path), "ab" * 20 + " /bin/a\\x0ab\n")

    def test_from_the_maps(self):
        event = Event()
        identity = struct.pack("<B3x20s", 8, b"\xcd" * 8)
        mapping = words(0x1000, 0x1000, 0) + identity + ints(5, 2) + name_field("/bin/app")
        maps = [event.side_band(10, ints(pid, pid) + mapping, pid=pid, misc=2 | 1 << 14) for pid in (1, 2)]
        self.assertEqual(run_text("buildid-list", "-", input=as_pipe([event], maps)), "cd" * 8 + " /bin/app\n")
