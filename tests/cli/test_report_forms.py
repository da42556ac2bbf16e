"""report --sort and --function, on stacks that were made up for the purpose."""
import unittest

from support import run, run_json, run_text
from support.inputs.stories import Program

program = Program()
program.start(100, "app")
program.fork(100, 200, "helper")
program.run("main;parse;ns::Lexer::next", 8)
program.run("main;parse+9", 4, cpu=1)
program.run("main;parse+5", 1, cpu=1)
program.run("main;walk;walk;walk;parse+5", 2, pid=200)
program.run("main;walk;step", 3, pid=200, cpu=1)
program.run("main;step'", 2)
BUNDLE = program.bundle()


def report(*options):
    return run_json("report", "--json", "--weight=samples", *options, BUNDLE, expect=0)


def cells(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


class Sorting(unittest.TestCase):
    def test_by_thread_process_and_cpu(self):
        self.assertEqual(cells(report("--sort=thread")["rows"], "thread", "self", "total"), [("app", 15, 15), ("helper", 5, 5)])
        self.assertEqual(cells(report("--sort=process,cpu")["rows"], "process", "cpu", "self"),
                         [(100, 0, 10), (100, 1, 5), (200, 1, 3), (200, 0, 2)])

    def test_a_total_counts_recursion_once(self):
        rows = cells(report("--sort=thread,function")["rows"], "thread", "function", "self", "total")
        self.assertEqual([row for row in rows if row[0] == "helper"],
                         [("helper", "step", 3, 3), ("helper", "parse", 2, 2), ("helper", "walk", 0, 5), ("helper", "main", 0, 5)])

    def test_perfs_names_for_the_keys(self):
        self.assertEqual(report("-s", "comm,pid,dso,sym,srcfile,srcline"), report("--sort=thread,process,module,function,file,line"))

    def test_the_columns_come_in_the_order_given(self):
        self.assertRegex(run_text("report", "--sort=cpu,thread", "--sort=cpu", BUNDLE),
                         r"Samples  CPU  Thread\n 50.00%   50.00%          10  0    app\n")

    def test_children(self):
        for options, key in ([], "functions"), (["--sort=function"], "rows"):
            self.assertEqual(report("--children", *options)[key][0]["total"], 20)
            self.assertEqual([row["self"] for row in report("--no-children", *options)[key] if not row["self"]], [])
            for flag, has_totals in ("--children", True), ("--no-children", False):
                self.assertEqual("Total" in run_text("report", "--stdio", flag, *options, "-i", BUNDLE), has_totals)

    def test_what_is_left_out_is_counted(self):
        self.assertIn("\n3 more\n", run_text("report", "--sort=pid,cpu", "--rows=1", BUNDLE))

    def test_wrong_usage(self):
        for options in ["--sort=size"], ["--sort="], ["--sort=cpu", "--function=main"], ["--function=main", "--sort=cpu"]:
            run("report", *options, BUNDLE, expect=2)


class OneFunction(unittest.TestCase):
    def test_callers_callees_and_offsets(self):
        found = report("--function=parse")
        self.assertEqual((found["name"], found["self"], found["total"]), ("parse", 7, 15))
        self.assertEqual(cells(found["callers"], "name", "total"), [("main", 13), ("walk", 2)])
        self.assertEqual(cells(found["callees"], "name", "total"), [("ns::Lexer::next", 8)])
        self.assertEqual([(int(row["offset"], 16) % 0x100, row["self"], row["total"]) for row in found["lines"]],
                         [(9, 4, 4), (5, 3, 3), (1, 0, 8)])

    def test_a_recursive_call_counts_once_in_a_stack(self):
        found = report("--function=walk")
        self.assertEqual(cells(found["callers"], "name", "total"), [("main", 5), ("walk", 2)])
        self.assertEqual(cells(found["callees"], "name", "total"), [("step", 3), ("parse", 2), ("walk", 2)])

    def test_the_text_has_all_three(self):
        self.assertRegex(run_text("report", "--function=parse", BUNDLE),
                         r"(?s)Callers\n 65.00%  main .*Callees\n 40.00%  ns::Lexer::next .*offsets\n 20.00%   20.00%  .*\+0x9")

    def test_a_part_of_a_name_will_do(self):
        for name in "next", "Lexer::next", "Lex", "ns:":
            self.assertEqual(report("--function", name)["name"], "ns::Lexer::next")

    def test_an_ambiguous_name_lists_its_candidates(self):
        self.assertRegex(run("report", "--function=step", BUNDLE, expect=1).stderr.decode(),
                         r"#1 step in .*15.00%.*#2 step in .*10.00%.*step#2 \[several-functions")
        self.assertEqual([report(f"--function=step#{number}")["self"] for number in (1, 2)], [3, 2])

    def test_an_unknown_name(self):
        for name in "absent", "step#3":
            self.assertIn(b"no-such-function", run("report", "--function", name, BUNDLE, expect=1).stderr)
