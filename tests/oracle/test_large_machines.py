"""On recordings shaped like those of large machines, each sample's thread and module are perf's."""
import unittest

from support import perf, record, run_json, run_text
from support.inputs.recordings import saved
from support.inputs.synthetic import BusyMachine
from support.inputs.workloads import program
from support.outputs.script_text import parse


class LargeMachines(unittest.TestCase):
    def agree(self, machine, path, *inputs):
        theirs = perf("script", "-G", "-F", "comm,tid,ip,dso", "-i", path).decode().splitlines()
        expected = [(comm, int(tid), module.strip("()")) for comm, tid, _, module in map(str.split, theirs)]
        self.assertTrue(expected == machine.expected)
        for name, content in (path, b""), *inputs:
            ours = parse(run_text("script", name, input=content))
            self.assertTrue([(each.comm, each.tid, each.frames[0].module) for each in ours] == expected)

    def test_256_cpus_with_a_round_of_200_megabytes(self):
        machine = BusyMachine(cpus=256, samples_each=100, depth=1000)
        self.agree(machine, saved(machine.file()), (saved(machine.compressed_file()), b""), ("-", machine.pipe()))

    def test_1024_parts(self):
        machine = BusyMachine(cpus=1024, samples_each=25, depth=1000)
        self.agree(machine, machine.directory(), (machine.compressed_directory(window_bits=23), b""))

    def test_deep_stack_dumps_in_large_compressed_buffers(self):
        path = record("--per-thread", "-e", "cpu-clock:u", "-F", "10000", "-z", "-m", "4M", "--call-graph",
                      "dwarf,65528", "--", program("spin.c"))
        samples = len(perf("script", "-G", "-F", "tid", "-i", path).splitlines())
        self.assertEqual(run_json("check", "--json", path, expect=0)["samples"], samples)
