"""llvm-profgen and perf2bolt write the same profiles with perfdecode in perf's place."""
import os
import pathlib
import subprocess
import unittest

from support import PERFDECODE, need_program, scratch
from support.inputs.branches import stepped_recording


class CompilerFeeds(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.program, cls.recording = stepped_recording()

    def profile_through(self, stand_in, command):
        """The only perf on the PATH is a link to `stand_in`. The profile's lines come in any order."""
        folder = scratch()
        (folder / "perf").symlink_to(stand_in)
        done = subprocess.run(command, cwd=folder, env=os.environ | {"PATH": str(folder), "HOME": str(folder)},
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return sorted((folder / "profile").read_text().splitlines())

    def assert_same_profile(self, *command):
        ours = self.profile_through(PERFDECODE, command)
        self.assertEqual(ours, self.profile_through(need_program("perf"), command))
        for function in "halve", "triple", "count_steps":
            self.assertIn(function, "\n".join(ours))

    def test_llvm_profgen(self):
        self.assert_same_profile(need_program("llvm-profgen-14"), f"--binary={self.program}",
                                 f"--perfdata={self.recording}", "--format=text", "--output=profile")

    def test_perf2bolt(self):
        """It is llvm-bolt, which goes by the name that it is run under."""
        perf2bolt = pathlib.Path(need_program("llvm-bolt-16")).resolve().with_name("perf2bolt")
        for options in [], ["-nl"]:
            with self.subTest(options):
                self.assert_same_profile(perf2bolt, *options, "-p", self.recording, "-o", "profile", self.program)
