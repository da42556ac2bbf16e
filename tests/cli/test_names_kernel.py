"""Names for the kernel, its modules and JIT code."""
import unittest

from support import run, scratch
from support.bundles import as_file, as_folder, as_tar
from support.probe import BASE, PID, Probe, build_id, functions, tool

TEXT, MODULE = 0xFFFFFFFF81000000, 0xFFFFFFFFC0001000
KALLSYMS = """\
0000000000001000 A per_cpu_thing
ffffffff81000000 T _text
ffffffff81000100 T _stext
ffffffff81000200 T first_alias
ffffffff81000200 t last_alias
not a line
ffffffff81000300 r constant
ffffffff81000400 W final
ffffffffc0001040 t pcm_read\t[snd_pcm]
ffffffffc0001000 t pcm_open\t[snd_pcm]
ffffffffc0005000 t other\t[other]
"""


def kernel_probe(*offsets, text=TEXT, reference="_text", at=0, identity=b""):
    probe = Probe()
    probe.map(f"[kernel.kallsyms]{reference}", text, 1 << 24, text + at, identity, kernel=True)
    for offset in offsets:
        probe.sample(text + offset, kernel=True)
    return probe


def module_probe(path, start, *offsets, identity=b"", kernel_identity=b""):
    probe = kernel_probe(identity=kernel_identity)
    probe.map(path, start, 0x2000, 0, identity, kernel=True)
    for offset in offsets:
        probe.sample(start + offset, kernel=True)
    return probe


def saved(name, text):
    path = scratch() / name
    path.write_text(text)
    return path


class Kallsyms(unittest.TestCase):
    options = "--kallsyms", saved("kallsyms", KALLSYMS)

    def test_a_symbol_reaches_to_the_next_and_the_last_alias_wins(self):
        self.assertEqual(kernel_probe(0x1FF, 0x200, 0x301, 0x401, 0x2000).names(*self.options),
                         ["_stext+255", "last_alias+0", "last_alias+257", "final+1", None])

    def test_another_boot_is_relocated_by_its_reference_symbol(self):
        for reference, at in ("_text", 0), ("_stext", 0x100):
            probe = kernel_probe(0x204, text=TEXT + 0x2A00000, reference=reference, at=at)
            self.assertEqual(probe.names(*self.options), ["last_alias+4"])
            self.assertEqual(probe.problems(*self.options), {"unverified-symbols"})

    def test_the_copy_that_perf_record_kcore_makes_needs_no_option(self):
        sent = {"perf.data/data": kernel_probe(0x204, identity=b"kernel's").file(),
                "perf.data/kcore_dir/kallsyms": KALLSYMS.encode()}
        for given in as_folder(sent) / "perf.data", as_file("sent", as_tar(sent)):
            done = run("folded", given, expect=0)
            self.assertEqual((done.stdout, done.stderr), (b"probe;last_alias 1\n", b""))

    def test_without_the_reference_symbol_there_are_no_names(self):
        options = "--kallsyms", saved("kallsyms", KALLSYMS.replace(" _text", " other"))
        self.assertEqual(kernel_probe(0x204).names(*options), [None])

    def test_a_copy_from_a_terminal_or_an_editor_gives_the_same_names(self):
        for text in (KALLSYMS.replace("\n", "   \n"), KALLSYMS.replace("\n", " \t\r\n  "),
                     KALLSYMS.expandtabs(), "\ufeff" + KALLSYMS.split("\n", 1)[1]):
            options = "--kallsyms", saved("kallsyms", text)
            self.assertEqual(kernel_probe(0x204).names(*options), ["last_alias+4"])
            self.assertEqual(module_probe("[snd_pcm]", MODULE, 4).names(*options), ["pcm_open+4"])

    def test_hidden_addresses_give_no_names(self):
        options = "--kallsyms", saved("kallsyms", "0000000000000000 T _text\n" * 2)
        self.assertEqual(kernel_probe(4).names(*options), [None])

    def test_a_module_is_found_by_name_wherever_it_was_loaded(self):
        for path in "[snd_pcm]", "/lib/modules/6.1.0/snd-pcm.ko.xz":
            for start in MODULE, MODULE + 0x4000:
                self.assertEqual(module_probe(path, start, 4, 0x44).names(*self.options),
                                 ["pcm_open+4", "pcm_read+4"])

    def test_the_kernels_build_id_chooses_the_kallsyms_for_a_module(self):
        folder = scratch()
        archived = folder / ".build-id" / "ab" / ("ab" * 19) / "kallsyms"
        archived.parent.mkdir(parents=True)
        archived.write_text(KALLSYMS)
        for identity, names in (b"\xab" * 20, ["pcm_open+4"]), (b"\xcd" * 20, [None]):
            probe = module_probe("[snd_pcm]", MODULE, 4, kernel_identity=identity)
            self.assertEqual(probe.names("--symbols", folder), names)

    def test_a_module_never_gets_the_names_of_another(self):
        self.assertEqual(module_probe("[absent]", MODULE, 4).names(*self.options), [None])


class KernelElf(unittest.TestCase):
    SOURCE = "void _text(void) {}\nvoid schedule(void) {}\n"

    def test_vmlinux_is_relocated(self):
        path = scratch() / "vmlinux"
        tool("cc", "-nostdlib", "-static", "-Wl,--build-id,-e,_text", "-xc", "-", "-o", path,
             text=self.SOURCE)
        found = functions(path)
        offset = found["schedule"].start - found["_text"].start + 1
        options = "--symbols", path.parent
        self.assertEqual(kernel_probe(offset, identity=build_id(path)).names(*options),
                         ["schedule+1"])
        self.assertEqual(kernel_probe(offset, identity=b"other").names(*options), [None])

    def test_a_module_file_names_its_text_and_no_other_section(self):
        path = scratch() / "thing.ko"
        late = '__attribute__((section(".init.text"))) void a_much_longer_name(void) {}\n'
        tool("cc", "-nostdlib", "-r", "-Wl,--build-id", "-xc", "-", "-o", path,
             text=self.SOURCE.replace("_text", "first") + late)
        probe = module_probe("/thing.ko", MODULE, 1, functions(path)["schedule"].start,
                             identity=build_id(path))
        self.assertEqual(probe.names("--symbols", path.parent), ["first+1", "schedule+0"])


class PerfMap(unittest.TestCase):
    def names(self, text, *offsets):
        probe = Probe()
        probe.map("//anon", BASE, 0x10000, BASE)
        for offset in offsets:
            probe.sample(BASE + offset)
        return probe.names("--symbols", saved(f"perf-{PID}.map", text).parent)

    def test_lines_come_in_any_order_and_names_hold_spaces(self):
        text = f"0x{BASE + 32:x} 0x10 JS:*b /app.js:1\r\njunk\n{BASE:x} 10\n{BASE:x} 10 a"
        self.assertEqual(self.names(text, 15, 16, 33), ["a+15", None, "JS:*b /app.js:1+1"])

    def test_later_code_replaces_earlier(self):
        text = f"{BASE + 16:x} 10 old\n{BASE:x} 18 new\n"
        self.assertEqual(self.names(text, 17, 25), ["new+17", "old+9"])


if __name__ == "__main__":
    unittest.main()
