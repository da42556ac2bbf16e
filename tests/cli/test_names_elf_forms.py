"""ELF files in the forms that distributions, linker scripts and phones give them."""
import gzip
import lzma
import struct
import unittest
import zipfile

from support import scratch
from support.inputs.bundles import as_file, as_folder, as_zip, zstd
from support.inputs.libraries import EXPORTS_ONLY, NAMED, NAMELESS, SOURCE, library, probe_both
from support.inputs.probe import BASE, Probe, build_id, file_offsets, functions, tool


def section_header(path, name):
    """Its offset in the file, and the offset and size of its section."""
    content = path.read_bytes()
    table, count, names = struct.unpack_from("<Q", content, 40)[0], *struct.unpack_from("<HH", content, 60)
    strings = struct.unpack_from("<Q", content, table + 64 * names + 24)[0]
    header = next(at for at in range(table, table + 64 * count, 64)
                  if content.startswith(name + b"\0", strings + struct.unpack_from("<I", content, at)[0]))
    return header, *struct.unpack_from("<QQ", content, header + 24)


class Forms(unittest.TestCase):
    def test_minidebuginfo_adds_to_the_exports(self):
        path = library(SOURCE % 1)
        probe, mini = probe_both(path), scratch() / "mini"
        tool("objcopy", "--only-keep-debug", path, mini)
        tool("objcopy", "--strip-all", "--keep-symbol=hidden", mini)
        whole = lzma.compress(mini.read_bytes())
        tool("strip", path)
        for packed, names in (whole, NAMED), (whole[:100], EXPORTS_ONLY):
            offered = scratch() / "lib.so"
            tool("objcopy", f"--add-section=.gnu_debugdata={as_file('mini.xz', packed)}", path, offered)
            self.assertEqual(probe.names("--symbols", offered), names)

    def test_a_section_compressed_with_zstd(self):
        path = library(SOURCE % 1)
        probe, content = probe_both(path), bytearray(path.read_bytes())
        header, offset, size = section_header(path, b".strtab")
        zstd_method, compressed_flag = 2, 0x800
        packed = struct.pack("<QQQ", zstd_method, size, 1) + zstd(content[offset:offset + size])
        struct.pack_into("<4Q", content, header + 8, compressed_flag, 0, len(content), len(packed))
        self.assertEqual(probe.names("--symbols", as_file("lib.so", content + packed)), NAMED)

    def test_no_section_headers(self):
        for style in "gnu", "sysv":
            path = library(SOURCE % 1, f"-Wl,--hash-style={style}")
            content = bytearray(path.read_bytes())
            content[40:48], content[58:64] = bytes(8), bytes(6)
            self.assertEqual(probe_both(path).names("--symbols", as_file("copy", content)), EXPORTS_ONLY)

    def test_a_build_id_that_only_a_segment_leads_to(self):
        path, renamed = library(SOURCE % 1), scratch() / "copy"
        tool("objcopy", "--rename-section=.note.gnu.build-id=.identity", path, renamed)
        header, _, _ = section_header(renamed, b".identity")
        content, progbits = bytearray(renamed.read_bytes()), 1
        struct.pack_into("<I", content, header + 4, progbits)
        self.assertEqual(probe_both(path).names("--symbols", as_file("copy", content)), NAMED)

    def test_a_library_inside_an_apk(self):
        first, second = library(SOURCE % 1), library(SOURCE.replace("hidden", "other") % 2)
        members = {"classes.dex": b"dex", "lib/a.so": first.read_bytes(), "lib/b.so": second.read_bytes()}
        # Each member, with the header of the next, fills whole pages, so that both libraries can be mapped.
        members["classes.dex"] += bytes(4096 - 41 - 3 - 38)
        members["lib/a.so"] += bytes(-(len(members["lib/a.so"]) + 38) % 4096)
        apk = as_zip(members, zipfile.ZIP_STORED)
        probe = Probe()
        probe.map("/data/app/base.apk", BASE, len(apk))
        for path, name in (second, "other"), (first, "hidden"):
            probe.sample(BASE + apk.index(path.read_bytes()) + file_offsets(path, [functions(path)[name].start])[0])
        probe.sample(BASE + apk.index(b"dex"))
        for place in as_folder({"base.apk": apk}), as_file("sent.zip", as_zip({"base.apk": apk})):
            self.assertEqual(probe.names("--symbols", place), ["other+0", "hidden+0", None])


class Vdso(unittest.TestCase):
    def probe(self, path, start):
        probe = Probe()
        probe.map("[vdso]", start, 1 << 16)
        for offset in file_offsets(path, [functions(path)["hidden"].start, functions(path)["shown"].start + 1]):
            probe.sample(start + offset)
        return probe

    def test_with_no_build_id_the_word_size_must_fit(self):
        wide = library(SOURCE % 1)
        offered = "--symbols", as_folder({"vdso64.so": wide.read_bytes()})
        self.assertEqual(self.probe(wide, BASE).names(*offered), NAMED)
        self.assertEqual(self.probe(wide, 0xF7F00000).names(*offered), NAMELESS)

    def test_this_machines_vdso_names_no_32_bit_process(self):
        for start, is_named in (BASE, True), (0xF7F00000, False):
            probe = Probe()
            probe.map("[vdso]", start, 1 << 14)
            for offset in range(0, 1 << 13, 16):
                probe.sample(start + offset)
            self.assertEqual(any(probe.names("--local")), is_named)


class Modules(unittest.TestCase):
    START = 0xFFFFFFFFC0001000

    def module(self, source):
        folder = scratch()
        tool("cc", "-r", "-nostdlib", "-Wl,--build-id", "-Wl,--unique", "-x", "assembler", "-", "-o", folder / "a-b.ko", text=source)
        return folder / "a-b.ko"

    def names(self, module, recorded, offered, *offsets):
        probe = Probe()
        probe.map("[kernel.kallsyms]_text", 0xFFFFFFFF81000000, 1 << 24, 0xFFFFFFFF81000000, kernel=True)
        probe.map(recorded, self.START, 1 << 24, identity=build_id(module), kernel=True)
        for offset in offsets:
            probe.sample(self.START + offset, kernel=True)
        return probe.names("--symbols", offered)

    @staticmethod
    def code(section, name, size, alignment=1):
        return (f'.section {section}, "ax"\n.balign {alignment}\n.type {name}, %function\n'
                f".size {name}, {size}\n{name}: .skip {size}\n")

    def test_compressed_modules(self):
        module = self.module(self.code(".text", "work", 16))
        for suffix, compress in (".xz", lzma.compress), (".zst", zstd), (".gz", gzip.compress):
            packed = {f"deep/a-b.ko{suffix}": compress(module.read_bytes())}
            for recorded in f"/lib/modules/a-b.ko{suffix}", "/lib/modules/a-b.ko", "[a_b]":
                for offered in as_folder(packed), as_file("sent", as_zip(packed)):
                    self.assertEqual(self.names(module, recorded, offered, 3), ["work+3"])

    def test_code_is_laid_out_as_the_kernel_does(self):
        """In the order of the headers, each section aligned, and without those for start-up."""
        module = scratch() / "a-b.ko"
        script = as_file("order", b"SECTIONS { .init.text 0 : { *(.init.text) } "
                                  b".noinstr.text 0 : { *(.noinstr.text) } .text 0 : { *(.text) } }")
        tool("ld", "-r", "-T", script, "-o", module, self.module(
            self.code(".init.text", "start", 40) + self.code(".noinstr.text", "entry", 10) +
            self.code(".text", "work", 16, alignment=32)))
        self.assertEqual(self.names(module, "/a-b.ko", module, 1, 20, 33), ["entry+1", None, "work+1"])

    def test_more_sections_than_the_header_can_count(self):
        module = scratch() / "a-b.ko"
        tool("cc", "-c", "-x", "assembler", "-", "-o", module,
             text="".join(self.code(f".text.f{number}", f"f{number}", 4) for number in range(66_000)))
        self.assertEqual(self.names(module, "/a-b.ko", module, 5, 4 * 65_999 + 2), ["f1+1", "f65999+2"])
