"""Fresh frame-pointer recordings: `script --local` against `perf script --no-inline`."""
import collections
import os
import pathlib
import re
import subprocess
import unittest

from support import need_program, need_recording, perf, record, run_json, run_text, scratch
from support.inputs.workloads import program
from support.outputs.script_text import agreement, parse

CLOCK = ("-e", "cpu-clock", "-F", "10000")


def mend_plt_names(ours, theirs):
    """perf 6.1 calls some PLT stubs "@plt" or "_init", or nothing. binutils judges those names."""
    if len(ours.frames) != len(theirs.frames):
        return theirs
    return theirs._replace(frames=tuple(
        frame._replace(name=our.name)
        if our.name.endswith("@plt") and frame.name in ("@plt", "_init", "[unknown]") else frame
        for our, frame in zip(ours.frames, theirs.frames)))


def both(path):
    theirs = perf("script", "--no-inline", "-i", path).decode(errors="backslashreplace")
    return parse(run_text("script", "--local", path)), parse(theirs)


class Stacks(unittest.TestCase):
    def agree(self, ours, theirs, *names):
        """`names` must turn up, so that two empty or nameless profiles do not pass. They must do so
        often, so that a name which only luck brings in fails at once, and not now and then."""
        self.assertGreater(len(theirs), 500)
        self.assertEqual(len(ours), len(theirs))
        share, example = agreement(ours, list(map(mend_plt_names, ours, theirs)))
        self.assertGreaterEqual(share, 0.999, example)
        for name in names:
            having = sum(any(name in frame.name for frame in sample.frames) for sample in ours)
            self.assertGreater(having, 10, name)

    def test_c(self):
        self.agree(*both(record(*CLOCK, "-g", "--", program("calls.c"))), "descend", "__libc_start")

    def test_c_without_callchains_through_a_pipe(self):
        self.agree(*both(record(*CLOCK, "--", program("calls.c"), pipe=True)), "compare")

    def test_cpp(self):
        self.agree(*both(record(*CLOCK, "-g", "--", program("containers.cc"))),
                   "counting::distinct<(anonymous namespace)::Word>", "Word::operator<")

    def test_threads(self):
        ours, theirs = both(record(*CLOCK, "-g", "--", program("calls.c"), "one", "two [2]"))
        self.agree(ours, theirs, "work")
        self.assertLessEqual({"calls", "one", "two [2]"}, {sample.comm for sample in ours})

    def test_threads_recorded_into_a_directory(self):
        self.agree(*both(record(*CLOCK, "-g", "--threads", "--", program("calls.c"), "one")), "work")

    def test_two_thousand_short_processes(self):
        loop = "for i in $(seq 1000); do /bin/true; /bin/echo; done"
        ours, theirs = both(record(*CLOCK, "-g", "--", "sh", "-c", loop))
        self.agree(ours, theirs, "execve")
        self.assertGreater(len({sample.tid for sample in ours}), 1500)

    def test_system_wide(self):
        """Other programs on the machine may be rebuilt meanwhile, so their stacks are left out."""
        ours, theirs = both(record(*CLOCK, "-g", "-a", "--", program("calls.c"), "one"))
        self.assertEqual([sample[:5] for sample in ours], [sample[:5] for sample in theirs])
        self.agree(*([sample for sample in samples if sample.comm in ("calls", "one", "swapper")]
                     for samples in (ours, theirs)), "work")

    def test_node(self):
        code = ("function fibonacci(n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }"
                "fibonacci(36); require('fs').writeFileSync('pid', '' + process.pid);")
        home = scratch()
        path = record("-e", "cpu-clock", "-F", "5000", "-g", "--", "env", "-C", home,
                      need_program("node"), "--perf-basic-prof", "-e", code)
        self.addCleanup(os.unlink, f"/tmp/perf-{(home / 'pid').read_text()}.map")
        self.agree(*both(path), "fibonacci")

    def test_each_member_of_a_group_gets_its_own_period(self):
        ours, theirs = both(record("-e", "{cpu-clock,page-faults}:S", "-F", "10000", "-g",
                                   "--", program("calls.c")))
        self.agree(ours, theirs, "descend", "memset")
        self.assertEqual({sample.event for sample in ours}, {"cpu-clock", "page-faults"})

    def test_tracepoints(self):
        need_recording()
        path = scratch() / "perf.data"
        # perf mounts tracefs, which should not outlast the test.
        subprocess.run(["unshare", "-m", "perf", "record", "-q", "-N", "-g", "-o", path, "-e",
                        "sched:sched_process_fork,sched:sched_process_exec", "--", "sh", "-c",
                        "for i in $(seq 300); do /bin/true; done"], check=True)
        self.agree(*both(path), "kernel_clone")
        fields = r"sched_process_exec: (filename=\S+ pid=\d+ old_pid=\d+)\n"
        ours = re.findall(fields, run_text("script", path))
        self.assertGreater(len(ours), 300)
        self.assertEqual(ours, re.findall(fields, perf("script", "-i", path).decode()))


class Totals(unittest.TestCase):
    path: pathlib.Path

    @classmethod
    def setUpClass(cls):
        cls.path = record(*CLOCK, "-g", "--", program("calls.c"), "one")

    def test_folded_is_the_sum_of_script(self):
        def label(frame):
            module = frame.module.rsplit("/", 1)[-1].strip("[]")
            return f"[{module}]" if frame.name == "[unknown]" else frame.name

        sums = collections.Counter()
        for sample in both(self.path)[0]:
            sums[";".join([sample.comm, *map(label, reversed(sample.frames))])] += sample.period
        self.assertEqual(run_text("folded", "--local", self.path).splitlines(),
                         sorted(f"{stack} {weight}" for stack, weight in sums.items()))

    def test_report_agrees_with_perf_report(self):
        text = perf("report", "-i", self.path, "--stdio", "--children", "-g", "none", "--no-inline",
                    "--sort", "dso,sym", "-n").decode()
        theirs = {name: (float(total), int(samples)) for total, samples, name in
                  re.findall(r"^ *([\d.]+)% +[\d.]+% +(\d+) +calls +\[\.\] ([a-z_]+)\s", text, re.M)}
        report = run_json("report", "--json", "--local", self.path)
        ours = {row["name"]: row for row in report["functions"] if row["module"].endswith("/calls")}
        self.assertLessEqual({"descend", "compare", "work"}, set(theirs))
        for name, (total, samples) in theirs.items():
            self.assertEqual(ours[name]["self_samples"], samples, name)
            self.assertAlmostEqual(100 * ours[name]["total"] / report["period"], total, delta=0.01,
                                   msg=name)
