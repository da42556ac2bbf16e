"""Follows the advice about stacks on real recordings, and finds that it helps."""
import unittest

from support import need_program, record, run_json, scratch
from support.inputs.probe import tool

QUERY = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 1500000) select sum(i) from n"
DEEP = """
__attribute__((noinline)) void descend(int depth) {
    if (depth) descend(depth - 1);
    else for (volatile long i = 0; i < 100000000; i++) continue;
    __asm__ volatile("");
}
int main(void) { descend(40); return 0; }
"""


def look(path, function):
    """The function's total share, and the messages by their codes."""
    report = run_json("report", "--json", "--local", path, expect=0)
    total = sum(row["total"] for row in report["functions"] if row["name"] == function)
    return total / report["period"], {problem["code"]: problem["message"] for problem in report["problems"]}


class Advice(unittest.TestCase):
    def test_a_program_without_frame_pointers(self):
        def recorded(*options):
            return record("-e", "cpu-clock:u", "-F", "999", *options, "--", need_program("sqlite3"), ":memory:", QUERY)
        self.assertIn("`perf record -g`", run_json("report", "--json", recorded())["no_stacks"])
        share, messages = look(recorded("-g"), "sqlite3_step")
        self.assertLess(share, 0.5)
        self.assertRegex(messages["broken-stacks"], "most in libsqlite3.*`perf record --call-graph dwarf`")
        share, messages = look(recorded("--call-graph", "dwarf"), "sqlite3_step")
        self.assertGreater(share, 0.9)
        self.assertNotIn("broken-stacks", messages)

    def test_a_limit_on_the_depth(self):
        program = scratch() / "deep"
        tool("cc", "-O1", "-fno-omit-frame-pointer", "-x", "c", "-o", program, "-", text=DEEP)
        share, messages = look(record("-e", "cpu-clock:u", "--call-graph", "fp,20", program), "main")
        self.assertLess(share, 0.1)
        self.assertRegex(messages["stack-depth-limit"], "20 frames.*`perf record -g`")
        share, messages = look(record("-e", "cpu-clock:u", "-g", program), "main")
        self.assertGreater(share, 0.9)
        self.assertEqual(messages.keys() & {"stack-depth-limit", "broken-stacks"}, set())
