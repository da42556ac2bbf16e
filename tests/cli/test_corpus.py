"""Each fuzz target, with no engine, passes every input that corpus/ holds for it."""
import itertools
import subprocess
import sys
import unittest
from pathlib import Path

from support import BUILD, ROOT, scratch

sys.path.append(str(ROOT))
from fuzzers.driver.targets import CORPUS, targets_named


class Corpus(unittest.TestCase):
    def test_every_target_passes_its_inputs(self):
        for target in targets_named([]):
            with self.subTest(target.name):
                done = subprocess.run([BUILD / "fuzzers" / target.program, *target.inputs()],
                                      capture_output=True, text=True, errors="replace")
                self.assertEqual(done.returncode, 0, done.stderr[-4000:])
                self.assertEqual(done.stderr.count("Running: "), len(target.inputs()))

    def test_the_generators_of_symbol_files_pass_with_every_small_size(self):
        """The first three bytes of a script are its sweep, its generator and its condition."""
        folder = scratch()
        for sweep, generator, condition in itertools.product(range(65), range(7), range(4)):
            (folder / f"{sweep}-{generator}-{condition}").write_bytes(
                bytes([sweep, generator, condition, 0, 0, generator, condition]))
        for name in "function_names", "source_lines", "call_frames", "demangle":
            with self.subTest(name):
                done = subprocess.run([BUILD / "fuzzers" / f"fuzz_{name}", folder], capture_output=True, text=True)
                self.assertEqual(done.returncode, 0, done.stderr[-1000:])
                self.assertEqual(done.stderr.count("Running: "), 65 * 7 * 4)

    def test_each_folder_stays_under_a_megabyte_without_its_regressions(self):
        for folder in filter(Path.is_dir, CORPUS.iterdir()):
            with self.subTest(folder.name):
                size = sum(path.stat().st_size for path in folder.rglob("*")
                           if path.is_file() and not path.name.startswith("regression-"))
                self.assertLess(size, 1_000_000)
