"""OSS-Fuzz's contract, the corpus under each sanitizer, and a short fuzzing of every target."""
import configparser
import itertools
import os
import re
import shutil
import subprocess
import sys
import unittest
import zipfile

from support import ROOT, scratch

sys.path.append(str(ROOT))
from fuzz.builds import BUILDS
from fuzzers.driver.builds import Build
from fuzzers.driver.targets import targets_named

MARKS = {"address": "__asan_report_", "undefined": "__ubsan_handle_", "memory": "__msan_warning"}
TARGETS = targets_named([])


def run(*command, **options):
    done = subprocess.run(command, text=True, errors="replace", stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    assert done.returncode == 0, done.stdout[-8000:]
    return done.stdout


def fuzz(*arguments):
    return run(ROOT / "build.sh", "fuzz", *arguments)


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
                                 set(build.sanitizer.split("+")) & MARKS.keys())
                self.assertIn("__afl_" if build.engine == "afl" else "__sanitizer_cov_", needed)

    def test_the_libraries_that_parse_for_us_are_instrumented_too(self):
        libraries = "zstd", "z", "deflate", "iberty", "lzma", "bz2", "archive"
        for build, library in itertools.product(BUILDS[:2], libraries):
            with self.subTest(f"{build} {library}"):
                needed = run("nm", "-u", build.out.parent / f"oss-fuzz/fuzzers/lib{library}.a")
                self.assertIn(MARKS[build.sanitizer.split("+")[0]], needed)
                self.assertIn("__sanitizer_cov_", needed)

    def test_the_cursor_has_no_comparison_hooks_and_a_parser_has(self):
        [target] = targets_named(["lean"])
        for function, has_hooks in ("pd_u64", False), ("pd_walk_fields", True):
            code = run("objdump", f"--disassemble={function}", BUILDS[0].program(target))
            self.assertIn(f"<{function}>:", code)
            self.assertEqual("__sanitizer_cov_trace" in code, has_hooks, function)

    def test_libfuzzer_keeps_the_inputs_at_and_beside_a_boundary(self):
        for build in (build for build in BUILDS if build.engine == "libfuzzer"):
            with self.subTest(str(build)):
                work, offered, kept = build.out.parent / "oss-fuzz", scratch(), scratch()
                run("cmake", "--build", work, "--target", "threshold", env=os.environ | build.contract())
                for value in range(10, 190):
                    (offered / str(value)).write_bytes(bytes([value]))
                run(work / "fuzzers" / "threshold", "-set_cover_merge=1", kept, offered)
                values = {path.read_bytes()[0] for path in kept.iterdir()}
                # An optimiser may turn `< 100` into `> 99`, and the outer neighbours with it.
                self.assertLessEqual({99, 100}, values)
                self.assertLessEqual(len(values), 3)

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


class Allocators(unittest.TestCase):
    """overstep.c reads one byte in or near memory from each of the decoder's allocators."""

    def reported(self, build, step):
        """The places at which the build's sanitizer reports that step, and all places."""
        work = build.out.parent / "oss-fuzz"
        run("cmake", "--build", work, "--target", "overstep", env=os.environ | build.contract())
        program = work / "fuzzers" / "overstep"
        places, found = set(run(program).split()), set()
        for place in places:
            done = subprocess.run([program, place, step], capture_output=True, text=True, env={
                "ASAN_OPTIONS": "symbolize=0:detect_leaks=0", "MSAN_OPTIONS": "symbolize=0"})
            # MSan unmaps a large block when it is freed.
            if re.search(r"Sanitizer: [\w-]*(overflow|use-after|use-of)|MemorySanitizer: SEGV", done.stderr):
                found.add(place)
            else:
                self.assertEqual(done.returncode, 0, f"{place} {step}: {done.stderr}")
        self.assertGreater(len(places), 10)
        return found, places

    def test_asan_sees_one_byte_too_far_and_a_use_after_release(self):
        for build in (build for build in BUILDS if "address" in build.sanitizer):
            with self.subTest(str(build)):
                self.assertEqual(self.reported(build, "inside")[0], set())
                self.assertEqual(*self.reported(build, "past"))
                self.assertEqual(*self.reported(build, "released"))
                before, places = self.reported(build, "before")
                # What lies before these two is still in use: an earlier record, a chain's header.
                self.assertEqual(before, places - {"record", "callchain"})

    def test_msan_sees_a_byte_that_was_never_written_or_was_given_up(self):
        build = Build("libfuzzer", "memory")
        self.assertEqual(self.reported(build, "inside")[0], {"unwritten_block"})
        self.assertGreaterEqual(self.reported(build, "past")[0],
                                {"vector", "buffer", "table", "problems", "window", "decompressed", "output"})
        self.assertEqual(*self.reported(build, "released"))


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
        output = fuzz("--seed", "1", "--runs", "500")
        self.expect_executions(output, [target.name for target in TARGETS])

    def test_the_mutator_works_under_msan(self):
        """It is instrumented, and the engine whose bytes it reads is not."""
        output = fuzz("--sanitizer", "memory", "--seed", "1", "--runs", "20000", "request")
        self.expect_executions(output, ["request"])

    def test_a_few_mutants_are_caught(self):
        output = fuzz("mutants", "--time", "0", "pd_close: `!reader` is dropped",
                      "pd_zstd_decode_in_frame: `pd_min(step, next.left)` allows one more",
                      "apply_groups: `leader + members > meta->events.count` has >=")
        self.assertIn("3 of 3 mutants caught", output)

    def test_a_mutant_is_on_in_the_tiny_twins(self):
        output = fuzz("mutants", "--time", "0", "pd_range_cache_get: `position - slot->start < slot->size` has <=")
        self.assertRegex(output, r"caught by the corpus of \w+_tiny")

    def test_afl_finds_nothing(self):
        output = fuzz("--engine", "afl", "--seed", "1", "--runs", "2000",
                      "lean", "archives_tiny")
        self.expect_executions(output, ["lean", "lean_tiny", "archives_tiny"])
