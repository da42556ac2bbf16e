"""--scrub, on the corpus and on made-up recordings. tests/oracle has real programs."""
import io
import os
import struct
import tarfile
import unittest

from support import ROOT, perf, run, run_json, run_json_lines, run_text, scratch
from support.inputs import simpleperf
from support.inputs.probe import BASE, Probe, file_offsets, functions, tool
from support.inputs.recordings import CORPUS, corpus_counts, samples_of, saved
from support.inputs.synthetic import ints, sized_name, words
from support.inputs.tracepoints import format_of, recording_of

SYMBOLS = ROOT / "corpus" / "symbols"
AARCH64 = ROOT / "tests" / "fixtures" / "aarch64"
KERNEL = 0xffffffff9a200000


def scrub(path, *arguments):
    output = scratch() / "scrubbed.data"
    return output, run("repair", "--scrub", *arguments, "-o", output, path, expect=0).stderr.decode()


def maps_of(path):
    return run_json_lines("records", "--type", "MMAP,MMAP2", path)


def kernel_map():
    probe = Probe()
    probe.map("[kernel.kallsyms]_text", KERNEL, 1 << 24, KERNEL, kernel=True)
    return probe.records[-1]


class Stacks(unittest.TestCase):
    def test_the_corpus_keeps_its_profiles_and_perf_reads_it(self):
        for name, count in corpus_counts().items():
            with self.subTest(name):
                scrubbed, _ = scrub(CORPUS / name, "--symbols", SYMBOLS)
                self.assertEqual(run_json("check", "--json", scrubbed, expect=0)["samples"], count)
                self.assertEqual(scrub(CORPUS / name, "--symbols", SYMBOLS)[0].read_bytes(), scrubbed.read_bytes())
                if not count:
                    continue
                folded = "folded", "--inline", "--lines", "--symbols", SYMBOLS
                self.assertEqual(run_text(*folded, scrubbed), run_text(*folded, CORPUS / name))
                script = "script", "-f", "-G", "-F", "comm,tid,time,event", "-i"
                self.assertEqual(perf(*script, scrubbed), perf(*script, CORPUS / name))

    def test_unwound_stacks_keep_their_addresses_through_signals_and_signed_returns(self):
        for path, symbols in [(CORPUS / "dwarf.data", SYMBOLS), (AARCH64 / "plain.data.gz", AARCH64),
                              (AARCH64 / "signed.data.gz", AARCH64)]:
            with self.subTest(path.name):
                script = "script", "-F", "tid,time,ip,sym,symoff", "--symbols", symbols
                self.assertEqual(run_text(*script, scrub(path, "--symbols", symbols)[0]), run_text(*script, path))

    def test_perf_shows_the_unwound_callers(self):
        scrubbed, said = scrub(CORPUS / "dwarf.data", "--symbols", SYMBOLS)
        self.assertIn(f"unwound {corpus_counts()['dwarf.data']} DWARF stacks", said)
        ours = run_text("script", "-F", "ip", CORPUS / "dwarf.data", "--symbols", SYMBOLS).split()
        theirs = perf("script", "-f", "-F", "ip", "-i", scrubbed).decode().split()
        # Some versions of perf print offsets in files, and others addresses. They agree within a page.
        self.assertEqual([int(address, 16) % 4096 for address in theirs],
                         [int(address, 16) % 4096 for address in ours if address != "f" * 16])

    def test_without_symbols_it_says_that_the_callers_are_lost(self):
        original, count = CORPUS / "dwarf.data", corpus_counts()["dwarf.data"]
        scrubbed, said = scrub(original)
        self.assertIn(f"{count} of {count} stacks lost their callers", said)
        self.assertIn("dropped stack memory, registers, data addresses, the HOSTNAME feature", said)
        self.assertEqual(run_text("folded", scrubbed), run_text("folded", original))
        content = scrubbed.read_bytes()
        for sample in samples_of(original, "--show-memory"):
            self.assertNotIn(bytes.fromhex(sample["stack"])[:64], content)

    def test_a_bundle_brings_its_own_symbols(self):
        bundle = scratch() / "case.tar"
        with tarfile.open(bundle, "w") as archive:
            archive.add(CORPUS / "dwarf.data", "perf.data")
            archive.add(SYMBOLS / "demo", "demo")
        self.assertIn("main;work;build_table;sort_words", run_text("folded", "--symbols", SYMBOLS, scrub(bundle)[0]))

    def test_simpleperf_keeps_its_embedded_names(self):
        schedule = simpleperf.message((1, KERNEL + 0x40), (2, 16), (3, b"schedule"))
        entries = (simpleperf.new_entry("/data/app/ann/libshop.so", simpleperf.ELF, 0x1000, 0x1100, 0) +
                   simpleperf.new_entry("/data/ann/jit_cache", simpleperf.ELF, 0, BASE + 0x10_0020, 0, b"Shop.sell") +
                   simpleperf.sized(simpleperf.message((1, b"[kernel.kallsyms]"), (4, schedule))))
        probe = simpleperf.simpleperf(simpleperf.FILE2, entries)
        probe.map("/data/app/ann/libshop.so", BASE, 0x1000)
        probe.map("/data/ann/jit_cache", BASE + 0x10_0000, 0x1000, prot=0x4005)
        probe.map("[kernel.kallsyms]", 0, (1 << 64) - 1, kernel=True)
        probe.sample(BASE + 0x104)
        probe.sample(BASE + 0x10_0024)
        probe.sample(KERNEL + 0x44, kernel=True)
        scrubbed, _ = scrub(saved(probe.file()))
        self.assertEqual(run_text("folded", scrubbed), "probe;Shop.sell 1\nprobe;app::work 1\nprobe;schedule 1\n")
        for secret in b"/ann", words(BASE)[3:], words(KERNEL)[2:]:
            self.assertNotIn(secret, scrubbed.read_bytes())


class Paths(unittest.TestCase):
    def test_only_the_systems_folders_and_the_names_of_programs_stay(self):
        code = {"/usr/lib/x86_64-linux-gnu/libc.so.6": "/usr/lib/x86_64-linux-gnu/libc.so.6",
                "/opt/demo": "/opt/demo",
                "/home/ann/shop/server": "/home/dir1/server",
                "/home/ann/shop/libcart.so (deleted)": "/home/dir1/libcart.so (deleted)",
                "/home/bob/shop/server": "/home/dir2/server",
                "/usr/local/google/home/ann/a.out": "/usr/dir3/a.out",
                "/usr/lib/../../scratch/ann/b.out": "/usr/dir4/b.out",
                "/scratch/ann/base.apk!/lib/arm64/libshop.so": "/dir5/base.apk!/lib/arm64/libshop.so",
                "/memfd:jit (deleted)": "/memfd:jit (deleted)",
                "//anon": "//anon"}
        data = {"/home/ann/shop/ann.db": "/home/dir1/file1", "/dev/shm/ann": "/dev/shm/file2",
                "[anon:ann's cache]": "[anon]", "[heap]": "[heap]"}
        probe = Probe()
        for number, path in enumerate(code | data):
            probe.map(path, BASE + (number << 20), 0x1000, prot=5 if path in code else 3)
        probe.list_build_id("/home/bob/shop/server", bytes(range(20)))
        for number, path in enumerate(["/", "/user.slice/ann.scope", "/system.slice"]):
            probe.add(19, words(number) + path.encode() + b"\0")
        scrubbed, _ = scrub(saved(probe.file()))
        self.assertEqual([record["filename"] for record in maps_of(scrubbed)], list((code | data).values()))
        self.assertEqual(run_text("buildid-list", scrubbed), f"{bytes(range(20)).hex()} /home/dir2/server\n")
        self.assertEqual([record["path"] for record in run_json_lines("records", "--type", "CGROUP", scrubbed)],
                         ["/", "/cgroup1", "/cgroup2"])


class Addresses(unittest.TestCase):
    def test_text_on_huge_pages_is_still_known_as_the_programs(self):
        huge = 2 << 20
        probe = Probe()
        probe.map("/opt/demo", BASE + huge - 0x1000, 0x1000)
        probe.map("//anon", BASE + huge, huge)
        probe.sample(BASE + huge + 0x239)
        self.assertEqual(run_text("folded", "--symbols", SYMBOLS, scrub(saved(probe.file()))[0]),
                         "probe;compare_words 1\n")

    def test_an_aligned_heap_does_not_show_where_its_neighbours_lay(self):
        """glibc reserves 128 MiB just below the libraries, and uses the part that is aligned to 64."""
        def scrubbed(libc):
            probe = Probe()
            probe.map("/usr/lib/libc.so.6", libc, 1 << 20)
            probe.map("//anon", libc - (128 << 20), 128 << 20, libc - (128 << 20), prot=1)
            probe.map("//anon", (libc >> 26) - 1 << 26, 1 << 20, prot=3)
            return scrub(saved(probe.file()))[0].read_bytes()
        self.assertEqual(scrubbed(BASE + 0x1234000), scrubbed(BASE + 0x56789000))


class Tracepoints(unittest.TestCase):
    def test_only_thread_names_harmless_numbers_and_kernel_pointers_stay(self):
        form = format_of("demo:all", 7, [
            "char prev_comm[16]:16", "__data_loc char[] comm:4", "__data_loc char[] filename:4", "long ret:8",
            "long mmap_ret:8", "size_t count:8", "unsigned long addr:8", "u32 keycode:4", "int dfd_fd:4",
            "unsigned long call_site:8", "const char * why:8"],
            '"%s %s [%s] %ld %ld %zu %lx %u %d %pS %s", REC->prev_comm, __get_str(comm), __get_str(filename), '
            'REC->ret, REC->mmap_ret, REC->count, REC->addr, REC->keycode, REC->dfd_fd, (void *)REC->call_site, '
            'REC->why')
        data = (b"server\0hunter2\0\0" + ints(4 << 16 | 88, 13 << 16 | 92) +
                struct.pack("<qQQQIiQQ", -2, BASE, 1 << 30, 0x1234, 30, -100, KERNEL + 0x48, KERNEL + 0x9000) +
                b"job\0/tmp/hunter2\0")
        kallsyms = saved(f"{KERNEL:x} T _text\n{KERNEL + 0x40:x} t schedule\n".encode())
        scrubbed, said = scrub(saved(recording_of([(form, data)], {KERNEL + 0x9000: "Begin"}, [kernel_map()])))
        self.assertNotIn(b"hunter2", scrubbed.read_bytes())
        self.assertEqual(run_text("script", "-F", "trace", "--kallsyms", kallsyms, scrubbed).strip(),
                         f"server job [] -2 0 {1 << 30} 0 0 -100 schedule+0x8 Begin")
        self.assertIn("fields of tracepoints: filename, mmap_ret, addr, keycode [", said)
        self.assertIn(b"server job [] -2 0", perf("script", "-f", "-F", "trace", "-i", scrubbed))


def packed(content, *options, home="/root"):
    """The members of the scrubbed bundle, and the bundle."""
    bundle = run("pack", "--scrub", *options, "-", input=content, expect=0, env=os.environ | {"HOME": str(home)}).stdout
    with tarfile.open(fileobj=io.BytesIO(bundle)) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}, bundle


class SymbolFiles(unittest.TestCase):
    def built_in(self, folder, *flags):
        """A recording of a function with an inlined one, in a library that was compiled in `folder`."""
        folder.mkdir(parents=True)
        (folder / "a.c").write_text("volatile int n;\nstatic inline __attribute__((always_inline)) void inner(void) "
                                    "{ n++; }\nvoid outer(void) { inner(); }\nconst char *file = __FILE__;\n")
        tool("env", "-C", folder, "cc", "-O1", "-g", "-fPIC", "-shared", "-nostdlib", *flags, folder / "a.c",
             "-o", "a.so")
        probe = Probe()
        probe.map(f"{folder}/a.so", BASE, 1 << 20)
        probe.sample(BASE + file_offsets(folder / "a.so", [functions(folder / "a.so")["outer"].start])[0])
        return probe.file()

    def assert_masked(self, members, bundle):
        for name, content in members.items():
            if content.startswith(b"\x7fELF"):
                path = saved(content)
                tool("objcopy", "--decompress-debug-sections", path)
                content += path.read_bytes()
            self.assertNotIn(b"annabel", name.encode() + content, name)
        [sample] = run_json_lines("script", "--json", "--inline", "--lines", "-", input=bundle)
        self.assertEqual([frame["name"] for frame in sample["stack"]], ["inner", "outer"])
        self.assertRegex(sample["stack"][0]["file"], "/xxxxxxx/shop/a.c$")

    def test_home_folders_are_masked_in_any_form_of_debug_information(self):
        for flag in "-gz=none", "-gz=zlib", "-gz=zlib-gnu", "-gsplit-dwarf":
            with self.subTest(flag):
                own, others = scratch() / "staff" / "annabel", scratch() / "home" / "annabel"
                self.assert_masked(*packed(self.built_in(own / "shop", flag), home=own))
                self.assert_masked(*packed(self.built_in(others / "shop", flag)))

    def test_a_debug_link_still_leads_to_its_masked_file(self):
        path = scratch() / "home" / "annabel" / "shop" / "a.so"
        content = self.built_in(path.parent, "-Wl,--build-id=none")
        tool("objcopy", "--only-keep-debug", path, f"{path}.debug")
        tool("objcopy", "--strip-debug", f"--add-gnu-debuglink={path}.debug", path)
        self.assert_masked(*packed(content))

    def test_the_code_that_perf_inject_took_from_a_jit_is_blanked(self):
        folder = scratch()
        (folder / "a.c").write_text(f"long f(void) {{ return {BASE + 0x1234}; }}\n")
        path = folder / "jitted-100-1.so"
        tool("cc", "-shared", "-nostdlib", folder / "a.c", "-o", path)
        self.assertIn(words(BASE + 0x1234), path.read_bytes())
        probe = Probe()
        probe.map(str(path), BASE, 1 << 20)
        probe.sample(BASE + file_offsets(path, [functions(path)["f"].start])[0])
        members, bundle = packed(probe.file())
        self.assertNotIn(words(BASE + 0x1234), b"".join(members.values()))
        self.assertEqual(run_text("folded", "-", input=bundle), "probe;f 1\n")

    def test_the_kallsyms_of_another_boot_is_put_where_the_recording_is(self):
        other, module = 0xffffffffb7000000, 0xffffffffc0400000
        probe = Probe()
        probe.features[6] = sized_name("x86_64")
        probe.map("[kernel.kallsyms]_text", KERNEL, 1 << 24, KERNEL, kernel=True)
        probe.map("/lib/modules/6.1/xfs.ko", module, 1 << 16, kernel=True)
        probe.sample(module + 0x104, kernel=True)
        probe.sample(KERNEL + (1 << 24) + 0x44, kernel=True)
        kallsyms = saved(f"{other:x} T _text\n{other + (1 << 24) + 0x40:x} t start_kernel\n"
                         "ffffffffc0900000 t xfs_init\t[xfs]\nffffffffc0900100 t xfs_read\t[xfs]\n"
                         "ffffffffc0a00000 t unused\t[other]\n".encode())
        members, bundle = packed(probe.file(), "--kallsyms", kallsyms)
        self.assertEqual(run_text("folded", "-", input=bundle), "probe;start_kernel 1\nprobe;xfs_read 1\n")
        self.assertNotRegex(b"".join(members.values()), b"ffffffff[9bc]|unused")
