"""Names for the kernel, its modules and JIT code."""
import gzip
import lzma
import struct
import unittest

from support import run, run_json, scratch
from support.inputs.bundles import as_file, as_folder, as_tar, zstd
from support.inputs.kernel_modules import CALL, JUMP, arm64_module
from support.inputs.probe import BASE, PID, Probe, build_id, functions, text_field, tool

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


def on_processor(probe, architecture, cpuid=""):
    for feature, text in (6, architecture), (9, cpuid):
        probe.features[feature] = struct.pack("<I", len(text_field(text))) + text_field(text)
    return probe


def x86_module(name):
    path = scratch() / f"{name}.ko"
    tool("cc", "-nostdlib", "-r", "-Wl,--build-id", "-xc", "-", "-o", path, text=f"int {name}_work(void) {{ return {sum(name.encode())}; }}")
    return path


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

    def test_a_cut_copy_gives_no_half_name_and_no_neighbours_name(self):
        cut = "--kallsyms", saved("kallsyms", KALLSYMS[:KALLSYMS.index("nal\n")])
        self.assertEqual(kernel_probe(0x204, 0x404).names(*cut), ["last_alias+4", None])
        self.assertIn("incomplete-symbols", kernel_probe(0x204).problems(*cut))
        text = KALLSYMS.replace("ffffffffc0005000 t other\t[other]\n", "ffffffffc0001020 t pcm_cl")
        self.assertEqual(module_probe("[snd_pcm]", MODULE, 0x24).names("--kallsyms", saved("kallsyms", text)), [None])


class StubsComeFirst(unittest.TestCase):
    """As in the large modules of arm64. The kernel sizes .plt as it loads them."""
    A53 = "0x00000000410fd034"

    def from_kallsyms(self, first, moved=0, kernel_moved=0, cpuid="", architecture="aarch64", more=""):
        """The module was at MODULE + `moved` in the boot that kallsyms is of."""
        text = f"{TEXT + kernel_moved:x} T _text\n{more}" + "".join(
            f"{MODULE + moved + first + 0x400 * n:x} t f{n}\t[big]\n" for n in range(16))
        probe = on_processor(kernel_probe(), architecture, cpuid)
        probe.map("[big]", MODULE, 0x10000, kernel=True)
        probe.sample(MODULE + first + 0x404, kernel=True)
        return probe.names("--kallsyms", saved("kallsyms", text))[0]

    def test_kallsyms_of_the_same_boot_is_never_shifted(self):
        for first in 8, 0x2E8, 0x1008, 0x12E8, 0x2000, 0x52E8:
            self.assertEqual(self.from_kallsyms(first), "f1+4", hex(first))

    def test_in_another_boot_only_a_module_whose_start_shows_is_shifted(self):
        other_boot = {"moved": 0x7000, "kernel_moved": 0x200000}
        self.assertEqual(self.from_kallsyms(8, **other_boot), "f1+4")
        self.assertIsNone(self.from_kallsyms(0x12E8, **other_boot))
        self.assertIsNone(self.from_kallsyms(0x2008, cpuid=self.A53, **other_boot))
        neighbour = f"{MODULE + 0x5010:x} d table\t[other]\n"
        self.assertEqual(self.from_kallsyms(0x2E8, more=neighbour, **other_boot), "f1+4")

    def test_a_module_that_was_loaded_elsewhere_in_the_same_kernel_is_not_taken_for_one_with_stubs(self):
        neighbour = f"{MODULE + 0x10:x} t work\t[other]\n"
        self.assertEqual(self.from_kallsyms(8, moved=0x2000, more=neighbour), "f1+4")
        self.assertEqual(self.from_kallsyms(8, moved=0x1000, architecture="x86_64"), "f1+4")

    def from_file(self, content, offset, cpuid=""):
        probe = on_processor(module_probe("[big]", MODULE, offset), "aarch64", cpuid)
        return probe.names("--symbols", as_file("big.ko", content))[0]

    def test_the_file_gives_the_size_of_the_stubs(self):
        """A stub has 12 bytes. .plt has a spare one, and ftrace's follows. .text is aligned to 4."""
        calls = [(CALL, callee, 0) for callee in range(1, 401)]
        for stubs, branches in [(0, []), (400, calls), (400, calls * 2), (401, calls + [(JUMP, 1, 0)]),
                                (402, calls + [(CALL, 1, 8)] * 2), (400, calls + [(CALL, 0, 0)])]:
            self.assertEqual(self.from_file(arm64_module(branches), 12 * (stubs + 2) + 5), "work+5", stubs)

    def test_the_release_that_the_module_was_built_for_counts(self):
        self.assertEqual(self.from_file(arm64_module([], release="6.1.0-30-arm64"), 36), "work+0")
        self.assertIsNone(self.from_file(arm64_module([], release="4.19.0"), 36))

    def test_a_cortex_a53_may_have_moved_the_code(self):
        self.assertIsNone(self.from_file(arm64_module([]), 24, self.A53))
        self.assertEqual(self.from_file(arm64_module([]), 24, "0x00000000413fd0c1"), "work+0")


class SharedBuildId(unittest.TestCase):
    """perf 6.17 can write the id of one module into the maps of all."""

    def setUp(self):
        self.files = {name: x86_module(name) for name in ("first", "second", "third")}
        self.options = "--symbols", as_folder({path.name: path.read_bytes() for path in self.files.values()})
        self.probe = kernel_probe()
        for number, name in enumerate(self.files):
            self.probe.map(f"[{name}]", MODULE + 0x4000 * number, 0x1000, 0, build_id(self.files["first"]), kernel=True)
        for number in range(3):
            self.probe.sample(MODULE + 0x4000 * number, kernel=True)

    def asked_for(self):
        gaps = run_json("summary", "--json", "-", input=self.probe.file())["missing_symbols"]
        return {gap["module"]: gap.get("build_id") for gap in gaps}

    def test_the_table_of_build_ids_is_believed(self):
        for name, path in self.files.items():
            self.probe.list_build_id(f"[{name}]", build_id(path))
        self.assertEqual(self.probe.names(*self.options), [f"{name}_work+0" for name in self.files])
        self.assertEqual(self.probe.problems(*self.options), set())
        self.assertEqual(self.asked_for(), {f"[{name}]": build_id(path).hex() for name, path in self.files.items()})

    def test_without_that_table_they_go_by_name(self):
        self.assertEqual(self.probe.names(*self.options), [f"{name}_work+0" for name in self.files])
        self.assertEqual(self.probe.problems(*self.options), {"unverified-symbols"})
        self.assertEqual(set(self.asked_for().values()), {None})


class CompressedModules(unittest.TestCase):
    def setUp(self):
        path = x86_module("demo")
        self.identity = build_id(path).hex()
        self.probe = module_probe("[demo]", MODULE, 1, identity=build_id(path))
        self.forms = {suffix: pack(path.read_bytes()) for suffix, pack in
                      {"xz": lzma.compress, "gz": gzip.compress, "zst": zstd}.items()}

    def test_under_any_name_in_a_folder_an_archive_or_the_bundle(self):
        for suffix, content in self.forms.items():
            for name in f"lib/demo.ko.{suffix}/{self.identity}/elf", "attachment", f"other.ko.{suffix}":
                with self.subTest(name):
                    archive = gzip.compress(as_tar({name: content}))
                    for place in as_folder({name: content}), as_file("symbols", archive):
                        self.assertEqual(self.probe.names("--symbols", place), ["demo_work+1"])
                    sent = as_tar({"perf.data": self.probe.file(), "perf.data.tar.gz": archive})
                    self.assertEqual(run("folded", "-", input=sent, expect=0).stdout, b"probe;demo_work 1\n")

    def test_in_perfs_cache_on_this_machine(self):
        cache = as_folder({f".build-id/{self.identity[:2]}/{self.identity[2:]}/elf": self.forms["xz"]})
        done = run("folded", "--local", "-", input=self.probe.file(), env={"PERF_BUILDID_DIR": str(cache)}, expect=0)
        self.assertEqual(done.stdout, b"probe;demo_work 1\n")

    def test_another_compressed_file_is_not_unpacked(self):
        folder = as_folder({"zeros.gz": gzip.compress(bytes(40 << 20), 1), "z": self.forms["xz"]})
        self.assertEqual(self.probe.names("--max-memory", "32M", "--symbols", folder), ["demo_work+1"])

    def test_a_cut_or_corrupt_one_is_named(self):
        for suffix, content in self.forms.items():
            damaged = [content[:20], content[:len(content) // 2]]
            if suffix != "zst":
                damaged.append(content[:100] + bytes(20) + content[120:])
            for each in damaged:
                options = "--symbols", as_folder({f"demo.ko.{suffix}": each})
                self.assertEqual(self.probe.problems(*options), {"incomplete-symbols", "missing-symbols"})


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
        text = f"0x{BASE + 32:x} 0x10 JS:*b /app.js:1\r\njunk\n{BASE:x} 10\n{BASE:x} 10 a\n"
        self.assertEqual(self.names(text, 15, 16, 33), ["a+15", None, "JS:*b /app.js:1+1"])

    def test_later_code_replaces_earlier(self):
        text = f"{BASE + 16:x} 10 old\n{BASE:x} 18 new\n"
        self.assertEqual(self.names(text, 17, 25), ["new+17", "old+9"])


if __name__ == "__main__":
    unittest.main()
