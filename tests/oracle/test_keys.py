"""The keys of real recordings, against perf report's."""
import collections
import re
import unittest

from support import perf, record, run_json
from support.inputs.workloads import program


class Keys(unittest.TestCase):
    def test_thread_ids_and_cgroups(self):
        path = record("-e", "page-faults", "-c", "1", "--all-cgroups",
                      "--", "sh", "-c", f"{program('calls.c')} one; ls")
        for ours, theirs in ("tid", "pid"), ("cgroup", "cgroup"):
            expected = collections.Counter()
            text = perf("report", "--stdio", "-F", f"sample,{theirs}", "-s", theirs, "-i", path).decode()
            for samples, value in re.findall(r"(?m)^ +(\d+) +([^\s:]+)", text):
                expected[value] += int(samples)
            self.assertTrue(expected)
            rows = run_json("report", "--json", "--sort", ours, path, expect=0)["rows"]
            self.assertEqual({str(row[ours]): row["self_samples"] for row in rows}, expected)

    def test_data_addresses(self):
        path = record("-e", "page-faults", "-c", "1", "-d", "--", "ls")
        expected = collections.Counter(hex(int(word, 16)) for word in perf("script", "-F", "addr", "-i", path).split())
        rows = run_json("report", "--json", "--sort", "address", path, expect=0)["rows"]
        self.assertEqual({row["address"]: row["self_samples"] for row in rows}, expected)
