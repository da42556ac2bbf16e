"""A large compressed input gets a second thread."""
import os
import pathlib
import subprocess
import unittest

from support import run, scratch
from support.drivers.stand_in import (COMPRESSED_FEATURE, SANITIZED, STAND_IN, WITHOUT_CALL, large_script, stand_in, start,
                                      status_of, worker_of)
from support.inputs.synthetic import BusyMachine

needs_two_cpus = unittest.skipUnless(len(os.sched_getaffinity(0)) > 1, "needs two processors")


class SameResults(unittest.TestCase):
    def test_a_file_gives_what_its_pipe_does(self):
        machine = BusyMachine(cpus=4, samples_each=4000, depth=20)
        path = scratch() / "perf.data"
        path.write_bytes(machine.compressed_file())
        self.assertGreater(path.stat().st_size, 2 << 20)
        for command in "script", "records", "folded", "repair":
            with self.subTest(command):
                piped = run(command, "-", input=path.read_bytes(), expect=0).stdout
                self.assertTrue(run(command, path, expect=0).stdout == piped)
        names = [line.split()[0].decode() for line in run("script", "-G", machine.compressed_directory(19)).stdout.splitlines()]
        self.assertTrue(names == [name for name, _, _ in machine.expected])


class SecondThread(unittest.TestCase):
    def test_there_is_none_for_a_recording_that_is_not_compressed(self):
        others = 0xffffffff ^ COMPRESSED_FEATURE
        done = stand_in("script", large_script("probe-on-second-thread allowed", features=others), expect=0)
        self.assertEqual(done.stdout, b"no second thread\n")

    @needs_two_cpus
    def test_it_is_confined_like_the_first(self):
        supervisor = self.enterContext(start("script", large_script("hang")))
        self.addCleanup(supervisor.kill)
        worker = worker_of(supervisor.pid)
        first, second = (status_of(int(task.name)) for task in pathlib.Path(f"/proc/{worker}/task").iterdir())
        for field in "Uid", "Gid", "Groups", "CapPrm", "CapEff", "NoNewPrivs", "Seccomp_filters":
            self.assertEqual(first[field], second[field])
        self.assertRegex(pathlib.Path(f"/proc/{worker}/limits").read_text(), "Max processes +0 +0 ")

    @needs_two_cpus
    def test_a_forbidden_call_on_either_thread_ends_the_worker(self):
        forbidden = ["fork", "socket"] + ([] if SANITIZED else ["futex-requeue", "futex-shared"])
        for act in "probe", "probe-on-second-thread":
            self.assertEqual(stand_in("script", large_script(f"{act} allowed"), expect=0).stdout, b"survived\n")
            for call in forbidden:
                done = stand_in("script", "--max-time=30", large_script(f"{act} {call}"), expect=5)
                self.assertIn(b"policy-violation", done.stderr)

    def test_there_is_none_where_the_kernel_could_not_kill_both(self):
        done = subprocess.run([WITHOUT_CALL, "kill-process", STAND_IN, "script",
                               large_script("probe-on-second-thread allowed")], capture_output=True)
        self.assertEqual((done.returncode, done.stdout), (0, b"no second thread\n"))
