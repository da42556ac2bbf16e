"""A symbol file that was cut short is named as damaged, and gives the names that it still holds."""
import io
import re
import unittest
import zipfile

from support import run_json
from support.inputs.bundles import as_file, as_folder
from support.inputs.libraries import EXPORTS_ONLY, NAMED, NAMELESS, SOURCE, library, probe_both
from support.inputs.probe import BASE, Probe, file_offsets, functions, tool

LIBRARY = library(SOURCE % 1, "-g")
CODE, PROBE = LIBRARY.read_bytes(), probe_both(LIBRARY)


def end_of(section, path=LIBRARY):
    offset, size = re.search(rf" {section} +\w+ +\w+ (\w+) (\w+)", tool("readelf", "-SW", path)).groups()
    return int(offset, 16) + int(size, 16)


def offered(files):
    return "--symbols", as_folder(files)


def told(*options):
    summary = run_json("summary", "--json", *options, "-", input=PROBE.file(), expect=0)
    return ([gap["reason"] for gap in summary["missing_symbols"]],
            [problem["message"] for problem in summary["problems"] if problem["code"] == "incomplete-symbols"])


class CutElf(unittest.TestCase):
    def test_wherever_it_is_cut_the_damage_is_named_and_no_name_is_wrong(self):
        last_name = CODE.rindex(b"hidden\0")
        for size in 5, 63, 64, 200, *range(600, len(CODE), 997), last_name + 3, len(CODE) - 1:
            with self.subTest(size):
                options = offered({"lib.so": CODE[:size]})
                reasons, messages = told(*options)
                self.assertLessEqual(set(reasons), {"damaged"})
                self.assertEqual(len(messages), 1)
                self.assertIn(f"/lib.so is cut short at byte {size:,}", messages[0])
                self.assertIn(PROBE.names(*options), (NAMELESS, EXPORTS_ONLY, NAMED))

    def test_it_gives_the_tables_that_it_still_holds(self):
        for section, names in ((".strtab", NAMED), (".symtab", EXPORTS_ONLY), (".dynstr", EXPORTS_ONLY),
                               (".dynsym", NAMELESS)):
            self.assertEqual(PROBE.names(*offered({"lib.so": CODE[:end_of(section)]})), names, section)

    def test_a_whole_copy_wins_and_then_nothing_is_amiss(self):
        for cut in CODE[:-1], CODE[:end_of(".dynstr")], CODE[:100]:
            options = offered({"lib.so": cut, "more/copy": CODE})
            self.assertEqual((PROBE.names(*options), told(*options)), (NAMED, ([], [])))

    def test_a_cut_debug_file(self):
        stripped, debug = as_file("lib.so", CODE), as_file("lib.so.debug", b"")
        tool("objcopy", "--only-keep-debug", stripped, debug)
        tool("strip", stripped)
        both = {"lib.so": stripped.read_bytes(), "lib.so.debug": debug.read_bytes()[:end_of(".symtab", debug)]}
        self.assertEqual((PROBE.names(*offered(both)), told(*offered(both))[0]), (EXPORTS_ONLY, ["damaged"]))
        self.assertEqual(PROBE.names(*offered({"lib.so.debug": debug.read_bytes()[:-1]})), NAMED)

    def test_one_under_another_name_that_has_lost_its_build_id(self):
        self.assertIn("copy is cut short", told(*offered({"copy": CODE[:100]}))[1][0])

    def test_one_of_another_build_is_only_that(self):
        self.assertEqual(told(*offered({"lib.so": library(SOURCE % 2).read_bytes()[:-1]})), (["another-build"], []))


class CutApk(unittest.TestCase):
    def test_its_libraries_are_found_without_its_directory(self):
        packed, member = io.BytesIO(), zipfile.ZipInfo("lib.so")
        member.extra = bytes(4096 - 30 - len(member.filename))
        with zipfile.ZipFile(packed, "w") as apk:
            apk.writestr(member, CODE)
        probe = Probe()
        probe.map("/base.apk", BASE, 1 << 20, 4096)
        probe.sample(BASE + file_offsets(LIBRARY, [functions(LIBRARY)["hidden"].start])[0])
        options = offered({"base.apk": packed.getvalue()[:4096 + len(CODE)]})
        self.assertEqual(probe.names(*options), ["hidden+0"])
        self.assertIn("incomplete-symbols", probe.problems(*options))


if __name__ == "__main__":
    unittest.main()
