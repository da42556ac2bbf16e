"""Real recordings of the scheduler and of system calls, against perf sched and perf trace."""
import collections
import os
import re
import subprocess
import unittest

from support import perf, record_tracepoints, run_json, run_text


def rows_of(*arguments):
    return run_json(*arguments, "--json", expect=0)["rows"]


class Scheduler(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        """Two shells spin on one CPU, so that each waits for it about half of the time."""
        pinned = "taskset", "-c", str(min(os.sched_getaffinity(0))), "sh", "-c"
        spinners = [subprocess.Popen([*pinned, "echo; while :; do :; done"], stdout=subprocess.PIPE) for _ in range(2)]
        try:
            for spinner in spinners:
                spinner.stdout.readline()
            cls.path = record_tracepoints("sched record", "--", "sh", "-c", "for i in 1 2 3 4 5; do sleep 0.2; done")
        finally:
            for spinner in spinners:
                spinner.kill()
                spinner.communicate()
        cls.spinners = [spinner.pid for spinner in spinners]

    def test_delays_are_those_of_sched_latency(self):
        """perf's count may include one wait of no length."""
        text = perf("sched", "latency", "-p", "-i", self.path).decode(errors="replace")
        ours = {row["tid"]: row for row in rows_of("sched", "latency", "--sort=tid", "-i", self.path)}
        for tid in self.spinners:
            count, mean, longest, start = map(float, re.search(
                rf":{tid} +\|[^|]*\| *(\d+) \| avg: *([\d.]+) ms \| max: *([\d.]+) ms \| max start: *([\d.]+)", text).groups())
            self.assertAlmostEqual(ours[tid]["self_samples"], count, delta=1 + count / 50)
            self.assertAlmostEqual(ours[tid]["self"] / 1e6 / (count * mean), 1, delta=0.02)
            self.assertAlmostEqual(ours[tid]["max"] / 1e6, longest, delta=0.001)
            self.assertAlmostEqual(ours[tid]["max_at"] / 1e9, start, delta=2e-6)

    def test_timehist_has_perfs_lines(self):
        """perf has no name for a thread that has exited, and takes all those for one."""
        theirs = perf("sched", "timehist", "-i", self.path).decode(errors="replace").splitlines()
        ours = run_text("sched", "timehist", "-i", self.path).splitlines()
        self.assertEqual(len(ours), len(theirs))
        pairs = [(one.split(), other.split()) for one, other in zip(ours, theirs) if ":-1[" not in other]
        self.assertGreater(len(pairs), 50)
        self.assertEqual([pair for pair in pairs if pair[0] != pair[1]], [])


class SystemCalls(unittest.TestCase):
    def test_calls_are_those_of_trace_summary(self):
        """perf also counts the execve that the recording begins in, with no length."""
        program = "import os, time\nfor i in range(20): time.sleep(0.005); os.path.exists('/absent')"
        path = record_tracepoints("trace record", "--", "/usr/bin/python3", "-c", program)
        text = subprocess.run(["unshare", "--mount", "perf", "trace", "-s", "-i", path], check=True, text=True,
                              capture_output=True).stderr
        theirs = {name: tuple(map(float, numbers)) for name, *numbers in
                  re.findall(r"(?m)^ +(\w+) +(\d+) +(\d+) +([\d.]+) +[\d.]+ +[\d.]+ +([\d.]+) ", text) if name != "execve"}
        errors = collections.Counter()
        for row in rows_of("trace", "-s", "--sort=syscall,error", "-i", path):
            errors[row["syscall"]] += row["self_samples"] * bool(row["error"])
        ours = {row["syscall"]: row for row in rows_of("trace", "-s", "-i", path)}
        self.assertEqual(set(ours), set(theirs))
        self.assertGreaterEqual(sum(errors.values()), 20)
        for name, (count, failures, total, longest) in theirs.items():
            self.assertEqual((ours[name]["self_samples"], errors[name]), (count, failures), name)
            self.assertAlmostEqual(ours[name]["self"] / 1e6, total, delta=0.002)
            self.assertAlmostEqual(ours[name]["max"] / 1e6, longest, delta=0.001)
