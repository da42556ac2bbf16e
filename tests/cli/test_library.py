"""The library as its users get it: what it links to, how it installs, and what its manual lists."""
import os
import re
import subprocess
import unittest

from support import EXAMPLE, ROOT, need_program, run_text, scratch
from support.recordings import corpus_counts

BUILD = ROOT / "build"  # the release build, also when the sanitizers' is under test
ALLOWED = re.compile(r"""(__)?(mem(cpy|move|set|cmp|chr)|bcmp|str(len|cmp|chr|spn|str)|v?snprintf|longjmp)(_chk)? | _setjmp
                       | __stack_chk_fail | __popcountdi2 | _GLOBAL_OFFSET_TABLE_
                       | ZSTD_\w+ | (in|de)flate\w* | crc32 | \w+_demangle\w*_callback""", re.VERBOSE)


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

    def test_it_exports_only_its_own_prefix(self):
        self.assertEqual([name for name, kind, _ in self.symbols
                          if kind in "TDRB" and not name.startswith("pd_")], [])

    def test_it_has_no_mutable_global(self):
        self.assertEqual([name for name, _, section in self.symbols
                          if re.match(r"\.t?bss|\.t?data(?!\.rel\.ro)|\*COM", section)], [])

    def test_a_stage_includes_only_earlier_ones(self):
        stages = "common base container framing chain records reader timeline symbols profile repair reports".split()
        for source in (ROOT / "decoder").glob("*/*.[ch]"):
            for stage in re.findall(r'#include "(\w+)/', source.read_text()):
                self.assertLessEqual(stages.index(stage), stages.index(source.parent.name), source)

    def test_the_example_builds_against_the_installed_library(self):
        prefix = scratch()
        output_of("cmake", "--install", BUILD / "decoder", "--prefix", prefix)
        search = {"PKG_CONFIG_PATH": str(next(prefix.rglob("perfdecode.pc")).parent)}
        flags = output_of(need_program("pkg-config"), "--cflags", "--libs", "perfdecode", env=os.environ | search)
        output_of("cc", "-std=c11", "-Wall", "-Wextra", "-Wconversion", "-Wpedantic", "-Werror",
                  ROOT / "examples" / "count_samples.c", *flags.split(), "-o", prefix / "count_samples")
        self.assertEqual(output_of(prefix / "count_samples", EXAMPLE),
                         f"{corpus_counts()['example.data']} cpu-clock:u\n0 in the kernel\n")

    def test_its_messages_name_no_flag(self):
        flags = set(re.findall(r"--[a-z][a-z-]+", run_text("--help") + run_text("report", "--help")))
        self.assertIn("--max-memory", flags)
        text = output_of(need_program("strings"), "--data", BUILD / "decoder" / "libperfdecode.a")
        self.assertEqual(flags & set(re.findall(r"--[a-z][a-z-]+", text)), set())

    def test_the_manual_lists_every_problem_code(self):
        codes = re.findall(r'X\(\w+, +"([a-z-]+)"', (ROOT / "decoder" / "base" / "codes.h").read_text())
        listed = re.findall(r"`([a-z-]+)`", (ROOT / "docs" / "problems.md").read_text())
        self.assertGreater(len(codes), 30)
        self.assertEqual(set(codes) - set(listed), set())
