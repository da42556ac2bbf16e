"""The lists of equivalent mutants keep up with the decoder's source."""
import sys
import unittest

from support import ROOT

sys.path.append(str(ROOT))
from fuzzers.driver.guards import EQUIVALENT, equivalent_names, mutants_of


class EquivalentMutants(unittest.TestCase):
    def test_every_name_is_that_of_a_mutant(self):
        names = equivalent_names()
        self.assertTrue(names)
        sources = {ROOT / "decoder" / name.partition(",")[0] for name in names}
        existing = {mutant.name for source in sources if source.exists() for mutant in mutants_of(source)}
        self.assertEqual(names - existing, set())

    def test_every_name_is_in_the_list_of_its_stage_and_has_a_reason(self):
        for path in EQUIVALENT.iterdir():
            with self.subTest(path.name):
                self.assertEqual(path.suffix, ".txt")
                self.assertRegex(path.read_text(), rf"\A(({path.stem}/.*\n)+( +\S.*\n)+\n*)+\Z")
