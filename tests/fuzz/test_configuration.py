"""The files that no build reads: workflows and planted bugs."""
import shutil
import subprocess
import unittest

from support import BUILD, ROOT


def run(*command):
    return subprocess.run(command, cwd=ROOT, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)


class Configuration(unittest.TestCase):
    def test_workflows_pass_actionlint(self):
        program = shutil.which("actionlint") or shutil.which(BUILD / "actionlint/bin/actionlint")
        if not program:
            self.skipTest("needs actionlint, or micromamba to fetch it")
        workflows = sorted((ROOT / ".github" / "workflows").glob("*.yml"))
        self.assertTrue(workflows)
        done = run(program, *workflows)
        self.assertEqual(done.returncode, 0, done.stdout)

    def test_every_planted_bug_still_applies(self):
        patches = sorted((ROOT / "fuzzers" / "planted").glob("*.patch"))
        self.assertGreaterEqual(len(patches), 10)
        for patch in patches:
            with self.subTest(patch.stem):
                done = run("patch", "--dry-run", "--forward", "-p1", "-i", patch)
                self.assertEqual(done.returncode, 0, done.stdout)
