"""OSS-Fuzz's contract, the corpus under each sanitizer, and a short fuzzing of every target.

They share their builds, so they run in one file. Each sanitizer is built for libFuzzer, and ASan
for AFL++; with FUZZ_ALL_BUILDS=1, each is built for both.
"""
import configparser
import os
import re
import shutil
import subprocess
import sys
import unittest
import zipfile

from support import ROOT, scratch

sys.path.append(str(ROOT))
from fuzzers.driver.builds import Build
from fuzzers.driver.targets import targets_named

SANITIZERS = ["address", "undefined", "memory", "coverage"]
AFL_SANITIZERS = SANITIZERS if os.environ.get("FUZZ_ALL_BUILDS") else SANITIZERS[:1]
BUILDS = ([Build("libfuzzer", name) for name in SANITIZERS]
          + [Build("afl", name) for name in AFL_SANITIZERS])
MARKS = {"address": "__asan_report_", "undefined": "__ubsan_handle_", "memory": "__msan_warning"}
TARGETS = targets_named([])


def run(*command, **options):
    done = subprocess.run(command, text=True, errors="replace", stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    assert done.returncode == 0, done.stdout[-8000:]
    return done.stdout


def fuzz(*arguments):
    return run(ROOT / "build.sh", "fuzz", *arguments)


def setUpModule():
    """As OSS-Fuzz does it: a copy of build.sh runs from outside the checkout."""
    source = scratch()
    shutil.copy(ROOT / "build.sh", source)
    for build in BUILDS:
        run("bash", "-eux", source / "build.sh", cwd=ROOT, env=os.environ | build.contract())


class Contract(unittest.TestCase):
    def test_each_target_has_its_seeds_dictionary_and_options(self):
        self.assertGreaterEqual(len(TARGETS), 10)
        for build, target in ((build, target) for build in BUILDS for target in TARGETS):
            with self.subTest(f"{build} {target.name}"):
                self.assertTrue(os.access(build.program(target), os.X_OK))
                with zipfile.ZipFile(build.out / f"{target.program}_seed_corpus.zip") as seeds:
                    self.assertTrue(seeds.namelist())
                options = configparser.ConfigParser()
                options.read(build.out / f"{target.program}.options")
                self.assertGreater(options.getint("libfuzzer", "max_len"), 0)
                if target.dictionary:
                    self.assertTrue((build.out / options["libfuzzer"]["dict"]).is_file())

    def test_the_library_has_the_sanitizer_asked_for_and_no_other(self):
        for build in BUILDS:
            with self.subTest(str(build)):
                needed = run("nm", "-u", build.out.parent / "oss-fuzz/decoder/libpd_decoder.a")
                self.assertEqual({name for name, mark in MARKS.items() if mark in needed},
                                 {build.sanitizer} & MARKS.keys())
                self.assertIn("__afl_" if build.engine == "afl" else "__sanitizer_cov_", needed)

    def test_targets_need_only_the_toolchains_libraries(self):
        for build in BUILDS:
            with self.subTest(str(build)):
                dynamic = run("readelf", "-d", *map(build.program, TARGETS))
                self.assertLessEqual(set(re.findall(r"NEEDED.*\[([a-z+_]+)", dynamic)),
                                     {"libc", "libm", "libstdc++", "libgcc_s", "libresolv", "ld"})
                self.assertNotRegex(dynamic, "RPATH|RUNPATH")

    def test_a_target_starts_when_it_has_been_moved(self):
        [target] = targets_named(["file"])
        for build in BUILDS:
            with self.subTest(str(build)):
                elsewhere = scratch()
                moved = shutil.copy(build.program(target), elsewhere)
                if build.engine == "afl":
                    self.assertIn("Execution successful", run(moved, target.seeds()[0], cwd=elsewhere))
                else:
                    output = run(moved, "-runs=4", "-seed=1337", cwd=elsewhere)
                    self.assertGreater(int(re.search(r"\((\d+) inline 8-bit", output)[1]), 100)


class Fuzzing(unittest.TestCase):
    def test_the_corpus_passes_under_msan(self):
        """The sanitize suite replays it under ASan and UBSan."""
        self.assertEqual(fuzz("replay", "--sanitizer", "memory").count("inputs pass"), len(TARGETS))

    def test_the_corpus_reaches_the_coverage_floor(self):
        self.assertIn("| **All** |", fuzz("coverage"))

    def expect_executions(self, output, targets):
        counts = dict(re.findall(r"^\| `(\w+)` \|.*\| ([\d,]+) \|$", output, re.MULTILINE))
        self.assertEqual(counts.keys(), set(targets))
        for target, count in counts.items():
            self.assertGreaterEqual(int(count.replace(",", "")), 500, target)

    def test_libfuzzer_finds_nothing_in_any_target(self):
        output = fuzz("--sanitizer", "undefined", "--seed", "1", "--runs", "500")
        self.expect_executions(output, [target.name for target in TARGETS])

    def test_the_mutator_works_under_msan(self):
        """It is instrumented, and the engine whose bytes it reads is not."""
        output = fuzz("--sanitizer", "memory", "--seed", "1", "--runs", "20000", "demangle")
        self.expect_executions(output, ["demangle"])

    def test_afl_finds_nothing(self):
        output = fuzz("--engine", "afl", "--sanitizer", "address", "--seed", "1", "--runs", "2000",
                      "directory", "chain")
        self.expect_executions(output, ["directory", "chain"])
