"""The lists of equivalent mutants have the form that the mutants command reads."""
import sys
import unittest

from support import ROOT

sys.path.append(str(ROOT))
from fuzzers.driver.guards import EQUIVALENT


class EquivalentMutants(unittest.TestCase):
    def test_every_name_is_in_the_list_of_its_stage_and_has_a_reason(self):
        for path in EQUIVALENT.iterdir():
            with self.subTest(path.name):
                self.assertEqual(path.suffix, ".txt")
                self.assertRegex(path.read_text(), rf"\A(({path.stem}/.*\n)+( +\S.*\n)+\n*)+\Z")
