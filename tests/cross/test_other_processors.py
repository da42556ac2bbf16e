"""The library's unit tests and the corpus on i686, whose size_t has 32 bits, and on sparc64, which
is big-endian and traps unaligned loads."""
import concurrent.futures
import os
import platform
import subprocess
import sys
import unittest

from support import BUILD, ROOT

sys.path.append(str(ROOT))
from fuzzers.driver.targets import targets_named


class OtherProcessors(unittest.TestCase):
    def check(self, cpu, emulator):
        built = BUILD / "cross" / cpu
        commands = [[program] for program in sorted((built / "tests" / "cross").glob("test_*"))]
        self.assertIn([built / "tests" / "cross" / "test_properties"], commands)
        commands += [[built / "fuzzers" / target.program, *target.inputs()]
                     for target in targets_named([]) if not target.is_tiny]

        def run(command):
            return subprocess.run(emulator + command, text=True, errors="replace",
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

        with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            for command, done in zip(commands, pool.map(run, commands)):
                with self.subTest(command[0].name):
                    self.assertEqual(done.returncode, 0, done.stdout[-3000:])

    def test_i686(self):
        self.check("i686", [] if platform.machine() == "x86_64" else ["qemu-i386-static"])

    def test_sparc64(self):
        self.check("sparc64", ["qemu-sparc64-static"])
