"""Which ELF file is believed, and which of its names is given."""
import re
import shutil
import struct
import unittest
import zlib

from support import run, scratch
from support.inputs.libraries import SOURCE, library, probe_both
from support.inputs.probe import build_id, functions, probe_file, tool


def assembled(source):
    path = library(f".text\n.globl first\nfirst:\n{source}", language="assembler")
    return path, int(tool("nm", "-D", path).split(" T first")[0][-16:], 16)


def function(name, size, binding=None):
    declaration = f".{binding} {name}\n" if binding else ""
    return f"{declaration}.type {name}, %function\n.size {name}, {size}\n{name}:\n"


class Identity(unittest.TestCase):
    def strip(self, path, debug):
        debug.parent.mkdir(parents=True, exist_ok=True)
        tool("objcopy", "--only-keep-debug", path, debug)
        tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", path)

    def test_a_compressed_section_counts_towards_the_expansion_limit(self):
        path = library(SOURCE % 1)
        probe, content = probe_both(path), bytearray(path.read_bytes())
        index = int(re.search(r"(\d+)\] \.strtab", tool("readelf", "-SW", path))[1])
        header = struct.unpack_from("<Q", content, 40)[0] + 64 * index
        offset, size = struct.unpack_from("<QQ", content, header + 24)
        names, zlib_method, compressed_flag = content[offset:offset + size] + bytes(2 << 20), 1, 0x800
        packed = struct.pack("<QQQ", zlib_method, len(names), 1) + zlib.compress(names)
        struct.pack_into("<4Q", content, header + 8, compressed_flag, 0, len(content), len(packed))
        path.write_bytes(content + packed)
        self.assertEqual(probe.names("--symbols", path.parent), ["hidden+0", "shown+1"])
        done = run("script", "--max-expansion=1M", "--symbols", path.parent, "-", input=probe.file(), expect=4)
        self.assertIn(b"expansion-limit", done.stderr)

    def test_the_recorded_build_is_used_without_a_word(self):
        path = library(SOURCE % 1)
        probe = probe_both(path)
        self.assertEqual(probe.names("--symbols", path.parent), ["hidden+0", "shown+1"])
        self.assertEqual(probe.problems("--symbols", path.parent), set())

    def test_another_build_is_refused(self):
        probe = probe_both(library(SOURCE % 1))
        for other in library(SOURCE % 2), library(SOURCE % 1, "-Wl,--build-id=none"):
            self.assertEqual(probe.names("--symbols", other.parent), [None, None])
            self.assertIn("build-id-mismatch", probe.problems("--symbols", other.parent))

    def test_the_right_build_is_found_behind_a_wrong_one(self):
        path, other = library(SOURCE % 1), library(SOURCE % 2)
        options = "--symbols", other.parent, "--symbols", path.parent
        self.assertEqual(probe_both(path).names(*options), ["hidden+0", "shown+1"])
        self.assertEqual(probe_both(path).problems(*options), set())

    def test_a_match_by_path_is_called_unverified(self):
        path = library(SOURCE % 1)
        probe = probe_both(path, identity=b"")
        self.assertEqual(probe.names("--symbols", path.parent), ["hidden+0", "shown+1"])
        self.assertEqual(probe.problems("--symbols", path.parent), {"unverified-symbols"})

    def test_a_stripped_file_names_only_what_it_exports(self):
        path = library(SOURCE % 1)
        probe = probe_both(path)
        tool("strip", path)
        self.assertEqual(probe.names("--symbols", path.parent), [None, "shown+1"])

    def test_a_debug_file_is_found_by_the_id_in_the_mapped_file(self):
        path = library(SOURCE % 1)
        probe, identity = probe_both(path, identity=b""), build_id(path).hex()
        self.strip(path, path.parent / ".build-id" / identity[:2] / f"{identity[2:]}.debug")
        self.assertEqual(probe.names("--symbols", path.parent), ["hidden+0", "shown+1"])

    def test_without_ids_a_debug_file_must_have_the_linked_checksum(self):
        path = library(SOURCE % 1, "-Wl,--build-id=none")
        probe, debug = probe_both(path), path.with_name("lib.so.debug")
        self.strip(path, debug)
        self.assertEqual(probe.names("--symbols", path.parent), ["hidden+0", "shown+1"])
        shutil.copy(library(SOURCE % 2, "-Wl,--build-id=none"), debug)
        self.assertEqual(probe.names("--symbols", path.parent), [None, "shown+1"])


class Choice(unittest.TestCase):
    def names(self, source, *offsets):
        path, first = assembled(source)
        return probe_file(path, [first + offset for offset in offsets]).names("--symbols",
                                                                              path.parent)

    def test_aliases_go_by_binding_then_underscores_then_length(self):
        for winner, loser in [(("a", None), ("weak", "weak")), (("_a", "globl"), ("local", None)),
                              (("_a", None), ("__longer", None)), (("longer", None), ("a", None))]:
            for one, other in (winner, loser), (loser, winner):
                source = (".skip 8\n" + function(one[0], 8, one[1]) +
                          function(other[0], 8, other[1]) + ".skip 8\n")
                self.assertEqual(self.names(source, 9), [f"{winner[0]}+1"])

    def test_a_gap_has_no_name(self):
        source = ".skip 8\n" + function("a", 4) + ".skip 8\n" + function("b", 8) + ".skip 8\n"
        self.assertEqual(self.names(source, 11, 12, 15, 16), ["a+3", None, None, "b+0"])

    def test_a_label_reaches_to_the_next_symbol_but_not_past_its_section(self):
        source = '.skip 8\nlabel: .skip 8\n.section .other, "ax"\n.skip 8\n'
        self.assertEqual(self.names(source, 7, 15, 16), ["first+7", "label+7", None])

    def test_a_label_within_a_function_does_not_rename_it(self):
        source = ".skip 8\n" + function("outer", 16) + ".skip 8\nlabel: .skip 16\n"
        self.assertEqual(self.names(source, 17, 24), ["outer+9", None])

    def test_a_function_goes_on_behind_one_within_it(self):
        source = ".skip 8\n" + function("outer", 24) + ".skip 8\n" + function("inner", 8) + ".skip 16\n"
        self.assertEqual(self.names(source, 15, 16, 24), ["outer+7", "inner+0", "outer+16"])


if __name__ == "__main__":
    unittest.main()
