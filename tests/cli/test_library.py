"""The library as its users get it: what it links to, how it installs, and what its manual lists."""
import os
import re
import subprocess
import unittest

from support import EXAMPLE, ROOT, need_program, run_text, scratch
from support.inputs.probe import functions, probe_file, tool
from support.inputs.recordings import corpus_counts

BUILD = ROOT / "build"  # the release build, also when the sanitizers' is under test
SHARED = BUILD / "decoder" / "shared" / "libperfdecode.so"
ALLOWED = re.compile(r"""(__)?(mem(cpy|move|set|cmp|chr)|bcmp|str(len|cmp|chr|spn|str)|v?snprintf|longjmp)(_chk)? | _setjmp
                       | __stack_chk_fail | __popcountdi2 | _GLOBAL_OFFSET_TABLE_
                       | ZSTD_\w+ | (in|de)flate\w* | crc32(_z)? | lzma_(code|end|stream_decoder)
                       | \w+_demangle\w*_callback""", re.VERBOSE)


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


class Library(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        listing = output_of(need_program("nm"), "--format=sysv", BUILD / "decoder" / "libperfdecode.a")
        rows = [[cell.strip() for cell in line.split("|")] for line in listing.splitlines() if "|" in line]
        cls.symbols = [(row[0], row[2], row[-1]) for row in rows]

    def test_it_calls_nothing_that_could_reach_the_kernel(self):
        defined = {name for name, kind, _ in self.symbols if kind != "U"}
        needed = {name for name, _, _ in self.symbols} - defined
        self.assertIn("ZSTD_decompressStream", needed)
        self.assertEqual({name for name in needed if not ALLOWED.fullmatch(name)}, set())

    def test_both_forms_export_the_public_functions_and_nothing_else(self):
        headers = "".join(header.read_text() for header in (ROOT / "decoder/include/perfdecode").iterdir())
        public = set(re.findall(r"(?m)^PD_API [^;(]*?(\w+)\(", headers))
        self.assertIn("pd_run", public)
        self.assertEqual({name for name, kind, _ in self.symbols if kind.isupper() and kind != "U"}, public)
        exported = output_of("nm", "--dynamic", "--defined-only", SHARED)
        later = dict.fromkeys(["pd_samples_key", "pd_samples_open_job"], "0.3")
        self.assertEqual(set(re.findall(r" [^A] (\S+)", exported)),
                         {f"{name}@@PERFDECODE_{later.get(name, '0.1')}" for name in public})

    def test_the_shared_one_has_a_soname(self):
        self.assertIn("soname: [libperfdecode.so.0]", output_of("readelf", "--dynamic", SHARED))

    def test_it_has_no_mutable_global(self):
        self.assertEqual([name for name, _, section in self.symbols
                          if re.match(r"\.t?bss|\.t?data(?!\.rel\.ro)|\*COM", section)], [])

    def build_example(self, name, package, *options):
        prefix = scratch()
        output_of("cmake", "--install", BUILD / "decoder", "--prefix", prefix)
        search = {"PKG_CONFIG_PATH": str(next(prefix.rglob("perfdecode.pc")).parent)}
        flags = output_of(need_program("pkg-config"), *options, "--cflags", "--libs", package, env=os.environ | search)
        output_of("cc", "-std=c11", "-Wall", "-Wextra", "-Wconversion", "-Wpedantic", "-Werror", *options,
                  ROOT / "examples" / f"{name}.c", *flags.split(), "-o", prefix / name)
        return prefix / name

    def test_an_example_builds_against_each_installed_form(self):
        for form, is_shared in ((["perfdecode"], True), (["perfdecode-static"], False), (["perfdecode", "--static"], False)):
            with self.subTest(form):
                program = self.build_example("count_samples", *form)
                self.assertEqual("libperfdecode.so" in output_of("readelf", "--dynamic", program), is_shared)
                self.assertEqual(output_of(program, EXAMPLE),
                                 f"{corpus_counts()['example.data']} cpu-clock:u\n0 in the kernel\n")

    def test_the_iterator_example_names_stacks(self):
        folder = scratch()
        tool("cc", "-shared", "-nostdlib", "-Wl,--build-id", "-x", "c", "-", "-o", folder / "lib.so",
             text="void first(void) {}\nvoid second(void) {}\n")
        found = functions(folder / "lib.so")
        probe = probe_file(folder / "lib.so", [found["second"].start, found["first"].start])
        (folder / "perf.data").write_bytes(probe.file())
        output = output_of(self.build_example("print_stacks", "perfdecode"), folder / "perf.data", folder)
        self.assertEqual(re.findall(r"\t(.*)", output), ["second", "first"])

    def test_its_messages_name_no_flag(self):
        flags = set(re.findall(r"--[a-z][a-z-]+", run_text("--help") + run_text("report", "--help")))
        self.assertIn("--max-memory", flags)
        flags.remove("--threads")  # perf record's, which the help mentions
        text = output_of(need_program("strings"), "--data", BUILD / "decoder" / "libperfdecode.a")
        self.assertEqual(flags & set(re.findall(r"--[a-z][a-z-]+", text)), set())

    def test_the_manual_lists_every_problem_code(self):
        codes = re.findall(r'X\(\w+, +"([a-z-]+)"', (ROOT / "decoder" / "base" / "codes.h").read_text())
        listed = re.findall(r"`([a-z-]+)`", (ROOT / "docs" / "problems.md").read_text())
        self.assertGreater(len(codes), 30)
        self.assertEqual(set(codes) - set(listed), set())
