"""perf's table has one build id for a path: that of the last file which had the path."""
import struct
import unittest

from support import run, run_text
from support.inputs.libraries import library
from support.inputs.probe import BASE, PID, Probe, build_id, file_offsets, functions
from support.inputs.recordings import saved
from support.inputs.synthetic import words
from support.outputs.script_text import parse

COMPRESSED = 81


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

    def test_it_reads_as_far_ahead_as_the_input_may_expand(self):
        """The file is replaced after 300 MB, which is past the fixed part of the expansion limit."""
        rebuilt = library("int added(void) { return 1; }")
        start = struct.pack("<IHHQiiQ", 9, 2, 25_000, 1, 1, 1, 3121)
        raw_block = (len(start) << 3).to_bytes(3, "little") + start
        last_block_of_zeros = (3121 * 8 << 3 | 3).to_bytes(3, "little") + b"\0"
        frames = (b"\x28\xb5\x2f\xfd\0\x38" + raw_block + last_block_of_zeros) * 800
        probe = Probe()
        for inode in 100, 101:
            for _ in range(15 * (inode - 100)):
                probe.add(COMPRESSED, frames)
            probe.map("/lib.so", BASE, 1 << 20, inode=inode)
            probe.sample(BASE + file_offsets(rebuilt, [functions(rebuilt)["added"].start])[0])
        probe.list_build_id("/lib.so", build_id(rebuilt))
        path = saved(probe.file())
        stacks = parse(run_text("script", "-F", "+time", f"--pid={PID}", "--symbols", rebuilt, path))
        self.assertEqual([sample.frames[0].name for sample in stacks], ["[unknown]", "added"])


class Unwinding(unittest.TestCase):
    def test_the_new_files_rules_find_no_caller_in_the_old_file(self):
        rebuilt = library("int leaf(void) { return 1; } int caller(void) { return 2; }")
        leaf, caller = (BASE + file_offsets(rebuilt, [functions(rebuilt)[name].start])[0]
                        for name in ("leaf", "caller"))
        probe, stack_pointer, instruction_pointer = Probe("x86_64"), 7, 8
        for inode in 100, 101:
            probe.map("/lib.so", BASE, 1 << 20, inode=inode)
            probe.stack_sample(leaf, {stack_pointer: 0x7000, instruction_pointer: leaf}, words(caller + 1))
        probe.list_build_id("/lib.so", build_id(rebuilt))
        self.assertEqual(sorted(run_text("folded", "--symbols", rebuilt, saved(probe.file())).splitlines()),
                         ["probe;[truncated];[lib.so] 1", "probe;[truncated];caller;leaf 1"])
