"""Real recordings in six languages. What `pack` wrote gives all that `--local` gave its sender.
So does what `pack --scrub` wrote, but for the folders in its paths.

The recorded program is removed before the bundle is read, and without `--local` no other file of
this machine is opened."""
import collections
import io
import os
import pathlib
import re
import shutil
import subprocess
import tarfile
import unittest

from support import need_program, perf, record, run, run_json, run_text, scratch
from support.inputs.probe import tool
from support.inputs.recordings import saved
from support.inputs.workloads import SOURCES

FOLDED = "folded", "--inline", "--lines"
WALKS = ("-g",), ("--call-graph", "dwarf")
EVENT = "-e", "cpu-clock:u", "-F", "500", "--no-bpf-event"


def built(compiler, source, *flags):
    path = scratch() / "app"
    tool(need_program(compiler), "-g", *flags, SOURCES / source, "-o", path)
    return path


def recorded(*arguments, **options):
    return record(*EVENT, *arguments, **options)


def without_folders(folded):
    weights = collections.Counter()
    for line in folded.splitlines():
        stack, weight = line.rsplit(" ", 1)
        weights[re.sub(r"/[^;]*/", "/", stack)] += int(weight)
    return weights


class Languages(unittest.TestCase):
    def assert_packs_whole(self, recordings, expected, remove=None):
        """`expected` is in the sender's own stacks, so that two nameless profiles cannot agree."""
        sent = [(run("pack", recording, expect=0).stdout, run_text(*FOLDED, "--local", recording))
                for recording in recordings]
        scrubbed = [run("pack", "--scrub", recording, expect=0).stdout for recording in recordings]
        if remove:
            shutil.rmtree(remove)
        for bundle, local in sent:
            self.assertRegex(local, expected)
            self.assertEqual(run_text(*FOLDED, "-", input=bundle), local)
        for bundle, (_, local) in zip(scrubbed, sent):
            self.assertEqual(without_folders(run_text(*FOLDED, "-", input=bundle)), without_folders(local))
            self.assert_perf_reads_every_sample(bundle)

    def assert_perf_reads_every_sample(self, bundle):
        with tarfile.open(fileobj=io.BytesIO(bundle)) as archive:
            path = saved(archive.extractfile(archive.next()).read())
        self.assertEqual(len(perf("script", "-f", "-F", "event", "-i", path).splitlines()),
                         run_json("check", "--json", path, expect=0)["samples"])

    def assert_program_packs_whole(self, path, expected, ways=WALKS):
        self.assert_packs_whole([recorded(*way, "--", path) for way in ways], expected, path.parent)

    def test_c_however_it_was_recorded(self):
        path = built("cc", "calls.c", "-fno-omit-frame-pointer", "-pthread")
        ways = *WALKS, ("-g", "--buildid-mmap"), ("--call-graph", "dwarf", "-z"), ("-g", "--threads"), ("-gB",)
        recordings = [recorded(*way, "--", path) for way in ways] + [recorded("-g", "--", path, pipe=True)]
        self.assert_packs_whole(recordings, r"calls\.c:\d+", path.parent)

    def test_cpp_with_a_package_of_split_dwarf(self):
        path = built("c++", "containers.cc", "-O2", "-fno-omit-frame-pointer", "-gsplit-dwarf", "-gdwarf-4")
        tool(need_program("dwp"), "-e", path, "-o", f"{path}.dwp")
        for unit in path.parent.glob("*.dwo"):
            unit.unlink()
        self.assert_program_packs_whole(path, r";std::[^;]*stl_\w+\.h:\d+")

    def test_cpp_with_a_debug_file_and_dwz(self):
        path = built("c++", "containers.cc", "-O2", "-fno-omit-frame-pointer", "-gdwarf-4")
        twin = shutil.copy(path, f"{path}2")
        tool(need_program("dwz"), "-m", path.parent / "common.debug", path, twin)
        tool("objcopy", "--only-keep-debug", path, f"{path}.debug")
        tool("strip", path)
        self.assert_program_packs_whole(path, r";std::[^;]*stl_\w+\.h:\d+")

    def test_rust(self):
        path = built("rustc", "hot.rs", "-O", "-Cforce-frame-pointers")
        self.assert_program_packs_whole(path, r"hot::hot_work[^;]*hot\.rs:\d+")

    def test_go(self):
        path = scratch() / "app"
        subprocess.run([need_program("go"), "build", "-o", path, SOURCES / "hot.go"], check=True,
                       env=os.environ | {"CGO_ENABLED": "0", "GOCACHE": str(scratch())})
        self.assert_program_packs_whole(path, r"main\.hotWork[^;]*hot\.go:\d+")

    def test_node_with_a_jitdump(self):
        folder = scratch()
        node = "env", "-C", folder, need_program("node"), "--perf-prof", SOURCES / "hot.js"
        self.assert_packs_whole([recorded(*walk, "-k", "mono", "--", *node) for walk in WALKS],
                                r"hotWork[^;]*hot\.js:\d+", folder)

    def test_two_nodes_with_a_map_each(self):
        twice = "sh", "-c", '"$@" && "$@"', "sh", "env", "-C", scratch(), need_program("node"), "--perf-basic-prof"
        recordings = [recorded(*walk, "--", *twice, SOURCES / "hot.js") for walk in WALKS]
        for recording in recordings:
            maps = set(re.findall(r"/tmp/perf-\d+\.map", perf("script", "-F", "ip,dso", "-i", recording).decode()))
            self.assertEqual(len(maps), 2)
            for path in maps:
                self.addCleanup(pathlib.Path(path).unlink)
        self.assert_packs_whole(recordings, "hotWork")

    def test_python(self):
        """The first loop is in the interpreter itself, and the second reaches the vdso."""
        loops = "import time\nfor i in range(10 ** 7): pass\nfor i in range(10 ** 6): time.monotonic()"
        python = need_program("python3"), "-c", loops
        self.assert_packs_whole([recorded(*walk, "--", *python) for walk in WALKS], "PyEval_EvalFrame")

    @unittest.skipUnless(os.geteuid() == 0, "needs root, to sample the kernel and read its symbols")
    def test_the_kernel(self):
        recording = record("-g", "-e", "cpu-clock", "--no-bpf-event", "--",
                           "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=3000", "status=none")
        self.assert_packs_whole([recording], r"(?i)sys_read_\[k\]|vfs_read")


if __name__ == "__main__":
    unittest.main()
