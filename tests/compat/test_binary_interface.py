"""A program that was built against the shared library finds every member where it was.

layout.txt has the layout on 64-bit machines. A new member goes into a struct's reserved space, or
at the end of one that may grow; then add its line to the file."""
import pathlib
import struct
import unittest

from compat.c_names import structs_in
from compat.release import output_of
from support import ROOT, scratch

INCLUDE = ROOT / "decoder" / "include"
# The library makes these, and hands them out one at a time, by pointer.
MAY_GROW = {"pd_event", "pd_file_request", "pd_named_sample", "pd_problem", "pd_record", "pd_recording",
            "pd_stack_frame", "pd_value"}


def layout():
    lines = []
    for name, members in structs_in(INCLUDE):
        if name not in MAY_GROW:
            lines.append(f'printf("{name} %zu\\n", sizeof({name}));')
        lines += [f'printf("{name}.{member} %zu\\n", offsetof({name}, {member}));'
                  for member in members if member != "reserved"]
    folder = scratch()
    (folder / "layout.c").write_text("\n".join(
        ["#include <stdio.h>", "#include <perfdecode/perfdecode.h>", "int main(void) {", *lines, "}"]))
    output_of("cc", f"-I{INCLUDE}", folder / "layout.c", "-o", folder / "layout")
    return output_of(folder / "layout").decode()


class Layout(unittest.TestCase):
    @unittest.skipUnless(struct.calcsize("P") == 8, "needs a 64-bit machine")
    def test_no_size_or_offset_has_changed(self):
        promised = pathlib.Path(__file__).with_name("layout.txt").read_text()
        self.assertEqual(sorted(layout().splitlines()), sorted(promised.splitlines()))
