"""Runs each of the manual's recipes for a sender as it stands, and expects names in the result."""
import os
import re
import shutil
import subprocess
import unittest

from support import PERFDECODE, ROOT, need_recording, run_text, scratch
from support.inputs.workloads import program

SECTION = re.search(r"(?s)## What to ask a sender for.*?\n## ", (ROOT / "docs/bundles.md").read_text())[0]
RECIPES = [text for text in re.findall(r"(?s)```sh\n(.*?)```", SECTION) if text.startswith("perf record")]


class Recipes(unittest.TestCase):
    def test_pack_comes_first_and_two_need_no_perfdecode(self):
        self.assertEqual(["perfdecode" in recipe for recipe in RECIPES], [True, False, False])

    def test_each_names_the_programs_functions(self):
        need_recording()
        for recipe in RECIPES:
            with self.subTest(recipe):
                home = scratch()
                shutil.copy(program("calls.c"), home / "app")
                env = os.environ | {"HOME": str(home), "PATH": f"{PERFDECODE.parent}:{os.environ['PATH']}"}
                # Into a pipe, perf record would write the recording itself.
                done = subprocess.run(["sh", "-ec", recipe], cwd=home, env=env, stdout=subprocess.DEVNULL,
                                      stderr=subprocess.PIPE, text=True)
                self.assertEqual(done.returncode, 0, done.stderr)
                (home / "app").unlink()
                [bundle] = home.glob("case.*")
                self.assertIn(";main;", run_text("folded", bundle))


if __name__ == "__main__":
    unittest.main()
