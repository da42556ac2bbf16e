"""Builds the images of ClusterFuzzLite and OSS-Fuzz with a real engine, builds the fuzzers in one,
and makes the checks of OSS-Fuzz's `check_build` on a machine that has none of the build's packages.

Their base image is out of reach, so a stand-in takes its name. It is a Debian with what their
documentation lists, and so with no library's headers, no ninja and no lld."""
import re
import subprocess
import sys
import unittest

from support import ROOT, scratch
from support.drivers.containers import BASE, BUILD_IMAGE, RUN, copy_checkout, podman, start_suite, with_ccache

sys.path.append(str(ROOT))
from fuzzers.driver.targets import targets_named

THEIR_BASE = "gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04"
STAND_IN = f"""FROM {BASE}
RUN apt-get -qq update && apt-get -qq install -y --no-install-recommends \\
    clang libclang-rt-dev cmake make git python3 && mkdir /src /work /out
ENV SRC=/src WORK=/work OUT=/out CC=clang CXX=clang++ LIB_FUZZING_ENGINE=-fsanitize=fuzzer
"""
FLAGS = ("-O1 -fno-omit-frame-pointer -gline-tables-only -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION "
         "-fsanitize=address -fsanitize-address-use-after-scope -fsanitize=fuzzer-no-link")
OUT = scratch()


def build_image(tag, dockerfile, context, *options):
    podman(*BUILD_IMAGE, *options, "--tag", tag, "--file", dockerfile, context)


def setUpModule():
    start_suite("oss-fuzz")
    folder = scratch()
    (folder / "Dockerfile").write_text(STAND_IN)
    build_image(THEIR_BASE, folder / "Dockerfile", folder)
    build_image("localhost/clusterfuzzlite", ROOT / ".clusterfuzzlite/Dockerfile", ROOT)
    podman(*RUN, "--network=none", f"--volume={OUT}:/out", "--env=SANITIZER=address", f"--env=CFLAGS={FLAGS}",
           f"--env=CXXFLAGS={FLAGS}", *with_ccache(), "localhost/clusterfuzzlite", "bash", "-eux", "/src/build.sh")


class CheckBuild(unittest.TestCase):
    def test_every_target_starts_elsewhere_and_is_instrumented(self):
        programs = [target.program for target in targets_named([])]
        done = podman(*RUN, "--network=none", "--read-only", f"--volume={OUT}:/moved:ro", BASE, "bash", "-ec",
                      'for program; do "/moved/$program" -runs=4 -seed=1337; done', "check", *programs)
        edges = re.findall(rb"\((\d+) inline 8-bit", done.stderr)
        self.assertEqual(len(edges), len(programs))
        self.assertGreaterEqual(min(map(int, edges)), 100)

    def test_a_target_has_the_sanitizer_asked_for_and_no_other(self):
        code = subprocess.check_output(["objdump", "--disassemble", OUT / "fuzz_lean"])
        calls = {name: len(re.findall(rb"callq?\s+[0-9a-f]+\s+<__" + name, code)) for name in (b"asan", b"msan", b"ubsan")}
        self.assertGreater(calls[b"asan"], 1000)
        self.assertLess(calls[b"msan"], 1000)
        self.assertLess(calls[b"ubsan"], 168)

    def test_the_seeds_came_along(self):
        for name in ("file", "file_tiny"):
            self.assertGreater((OUT / f"fuzz_{name}_seed_corpus.zip").stat().st_size, 100_000)


class OssFuzz(unittest.TestCase):
    def test_its_image_holds_what_that_of_clusterfuzzlite_does(self):
        repository, project = scratch(), scratch()
        copy_checkout(repository)
        for command in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "All"]):
            subprocess.run(["git", "-C", repository, *command], check=True, capture_output=True)
        text = (ROOT / "fuzzers/oss-fuzz/Dockerfile").read_text()
        self.assertIn("http://www.apache.org/licenses/LICENSE-2.0", text)  # what their check looks for
        # Under a new path each time, or the engine would reuse the clone that an earlier run made.
        (project / "Dockerfile").write_text(text.replace("FILL_IN_REPOSITORY", f"file://{repository}"))
        build_image("localhost/oss-fuzz", project / "Dockerfile", project, f"--volume={repository}:{repository}:ro")
        listing = "pwd; ls /src; find common decoder fuzzers corpus tests/support -type f ! -name '*.pyc' | sort"
        ours, theirs = (podman(*RUN, "--network=none", f"localhost/{image}", "sh", "-ec", listing).stdout
                        for image in ("clusterfuzzlite", "oss-fuzz"))
        self.assertEqual(ours, theirs)
