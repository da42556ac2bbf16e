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
        """On one CPU, two shells spin and are preempted, while a third is woken for each line that it reads. perf 6.1's
        sched latency needs sched_wakeup, which perf sched record leaves out."""
        shells = [subprocess.Popen(["taskset", "-c", str(min(os.sched_getaffinity(0))), "sh", "-c", f"echo; {loop}"],
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                  for loop in ["while :; do :; done"] * 2 + ["while read line; do :; done"]]
        try:
            for shell in shells:
                shell.stdout.readline()
            workload = "--", "sh", "-c", f"for i in $(seq 20); do sleep 0.05; echo >/proc/{shells[2].pid}/fd/0; done"
            cls.path = record_tracepoints("sched record", *workload)
            cls.with_wakeup = record_tracepoints("record -a -e sched:sched_switch,sched:sched_wakeup", *workload)
        finally:
            for shell in shells:
                shell.kill()
                shell.communicate()
        cls.tids = [shell.pid for shell in shells]

    def test_delays_are_those_of_sched_latency(self):
        """perf's count may include one wait of no length, and its mean has only whole microseconds."""
        text = perf("sched", "latency", "-p", "-i", self.with_wakeup).decode(errors="replace")
        ours = {row["tid"]: row for row in rows_of("sched", "latency", "--sort=tid", "-i", self.with_wakeup)}
        for tid in self.tids:
            count, mean, longest, start = map(float, re.search(
                rf":{tid} +\|[^|]*\| *(\d+) \| avg: *([\d.]+) ms \| max: *([\d.]+) ms \| "
                r"max start: *([\d.]+)", text).groups())
            self.assertGreater(count, 5)
            self.assertAlmostEqual(ours[tid]["self_samples"], count, delta=1 + count / 50)
            self.assertAlmostEqual(ours[tid]["self"] / 1e6, count * mean, delta=count * (0.001 + mean / 50))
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
                  re.findall(r"(?m)^ +(\w+) +(\d+) +(\d+) +([\d.]+) +[\d.]+ +[\d.]+ +([\d.]+) ", text)
                  if name != "execve"}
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
