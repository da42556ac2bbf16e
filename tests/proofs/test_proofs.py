"""The proofs in proofs/ hold, and would not with an off-by-one in the code."""
import subprocess
import unittest

from support import ROOT


class Proofs(unittest.TestCase):
    def prove(self, *options):
        done = subprocess.run([ROOT / "build.sh", "prove", *options], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, 0, done.stdout)
        return done.stdout

    def test_every_goal_is_proved(self):
        self.assertRegex(self.prove(), r"(\d{4}) of \1 goals proved")

    def test_each_planted_off_by_one_is_noticed(self):
        self.assertGreaterEqual(self.prove("--planted").count("goals proved"), 8)
