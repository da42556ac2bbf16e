"""A worker that has been taken over cannot make requests without end, of whatever kind."""
import unittest

from support.drivers.stand_in import STAND_IN, script, stand_in
from support.inputs.bundles import as_folder

LIMIT = 65536
ELF, MEMBER = 0, 4
GIVEN, MACHINE, SERVER = range(3)


class Requests(unittest.TestCase):
    def given(self, kind, place, path, *options):
        done = stand_in("script", *options, script(f"ask-often {LIMIT + 1} {kind} {place} {path}"), expect=0)
        self.assertIn(b"symbol-request-limit", done.stderr)
        return int(done.stdout)

    def test_for_this_machines_files(self):
        self.assertEqual(self.given(ELF, MACHINE, STAND_IN, "--local"), LIMIT)

    def test_for_a_member_of_a_listed_folder(self):
        self.assertEqual(self.given(MEMBER, GIVEN, "x", "--symbols", as_folder({"x": b"\x7fELF" + bytes(60)})), LIMIT)

    def test_for_a_server_even_where_there_is_none(self):
        self.assertEqual(self.given(ELF, SERVER, "x", "--local"), 0)

    def test_for_parts_in_proportion_to_the_input(self):
        def asking(part_size, expect):
            folder = as_folder({"data": f"ask-for-part {LIMIT + 1000}\n".encode(), "data.0": bytes(part_size)})
            return stand_in("script", folder, expect=expect).stderr
        self.assertRegex(asking(1, expect=5), rb"more requests.*protocol-violation")
        asking(1 << 20, expect=0)
