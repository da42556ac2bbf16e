"""The worker's two threads share nothing but their queues."""
import subprocess
import unittest

from support import BUILD


class DataRaces(unittest.TestCase):
    def test_tsan_finds_none(self):
        # gcc 12's TSan cannot start where the kernel randomises addresses as far as newer ones do.
        done = subprocess.run(["setarch", "-R", BUILD / "threads" / "tests" / "test_second_thread"],
                              text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, 0, done.stdout[-5000:])
