"""perf's table has one build id for a path: that of the last file which had the path."""
import unittest

from support import run
from support.inputs.libraries import library
from support.inputs.probe import BASE, Probe, build_id, file_offsets, functions
from support.inputs.recordings import saved
from support.outputs.script_text import parse


class Script(unittest.TestCase):
    def test_it_gives_the_new_names_to_the_new_file_alone(self):
        rebuilt = library("int added(void) { return 1; }")
        probe = Probe()
        for inode in 100, 101:
            probe.map("/lib.so", BASE, 1 << 20, inode=inode)
            probe.sample(BASE + file_offsets(rebuilt, [functions(rebuilt)["added"].start])[0])
        probe.list_build_id("/lib.so", build_id(rebuilt))
        for source, options in (saved(probe.file()), {}), ("-", {"input": probe.file()}):
            done = run("script", "-F", "+time", "--symbols", rebuilt, source, expect=0, **options)
            self.assertEqual([sample.frames[0].name for sample in parse(done.stdout.decode())], ["[unknown]", "added"])
            self.assertIn(b"samples in the earlier one have no names [replaced-file]", done.stderr)
