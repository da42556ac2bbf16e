"""Real recordings in five languages, packed as their senders would pack them."""
import os
import pathlib
import re
import shutil
import subprocess
import unittest

from support import need_program, perf, record, run_json, run_text, scratch
from support.inputs.bundles import PACKERS, as_file
from support.inputs.probe import tool
from support.inputs.workloads import SOURCES, program
from support.outputs.folded import share

OPTIONS = "-g", "-e", "cpu-clock:u", "-F", "2000", "--no-bpf-event"
GO_CACHE = scratch()


def mapped_files(recording):
    """By perf's account. This machine's vdso is no file, so it is copied from our own memory."""
    maps = perf("script", "-i", recording, "--show-mmap-events", "-F", "pid").decode()
    paths = {pathlib.Path(path) for path in re.findall(r"r.xp (/[^/].*)", maps)}
    start, end = (int(number, 16) for number in
                  re.search(r"(\w+)-(\w+) .*\[vdso\]", pathlib.Path("/proc/self/maps").read_text()).groups())
    with open("/proc/self/mem", "rb") as memory:
        memory.seek(start)
        files = {"vdso64.so": memory.read(end - start)}
    for path in paths:
        files[f"root{path}"] = path.read_bytes()
        identity = re.search(r"Build ID: (..)(\w+)|$", tool("sh", "-c", 'readelf -n "$0" || true', path))
        debug = pathlib.Path(f"/usr/lib/debug/.build-id/{identity[1]}/{identity[2]}.debug")
        if debug.exists():
            files[f"root{debug}"] = debug.read_bytes()
    return files


def go_program(*flags):
    path = scratch() / "hot"
    subprocess.run([need_program("go"), "build", *flags, "-o", path, SOURCES / "hot.go"], check=True,
                   env=os.environ | {"CGO_ENABLED": "0", "GOCACHE": str(GO_CACHE)})
    return path


class Languages(unittest.TestCase):
    def assert_as_local(self, recording, hot, least=0.2):
        local = run_text("folded", "--local", recording)
        self.assertGreater(share(local, hot), least)
        sent = {"perf.data": recording.read_bytes()} | mapped_files(recording)
        for name, pack in PACKERS.items():
            with self.subTest(name):
                self.assertEqual(run_text("folded", as_file("sent", pack(sent))), local)

    def test_c(self):
        self.assert_as_local(record(*OPTIONS, "--", program("calls.c")), ";descend", 0.02)

    def test_cpp(self):
        self.assert_as_local(record(*OPTIONS, "--", program("containers.cc")), ";std::")

    def test_rust(self):
        path = scratch() / "hot"
        tool(need_program("rustc"), "-O", "-Cforce-frame-pointers", SOURCES / "hot.rs", "-o", path)
        self.assert_as_local(record(*OPTIONS, "--", path), ";hot::hot_work ", 0.8)

    def test_go_with_and_without_its_symbol_table(self):
        for flags in [], ["-ldflags=-s -w"]:
            self.assert_as_local(record(*OPTIONS, "--", go_program(*flags)), ";runtime.main.*;main.hotWork ", 0.8)

    def test_node_with_a_jitdump(self):
        folder = scratch()
        node = "env", "-C", folder, need_program("node"), "--perf-prof", SOURCES / "hot.js"
        recording = record(*OPTIONS, "-k", "mono", "--", *node)
        self.assert_as_local(recording, r";[^;]*hotWork[^;]*$")

        perf("inject", "--jit", "-i", recording, "-o", folder / "injected")
        theirs = perf("script", "-G", "-F", "ip,sym", "-i", folder / "injected").count(b"hotWork")
        report = run_json("report", "--json", "--local", "--rows=all", recording)
        self.assertEqual(sum(row["self_samples"] for row in report["functions"] if "hotWork" in row["name"]), theirs)


class PerfsOwn(unittest.TestCase):
    def test_perf_archive_alone_and_with_the_recording(self):
        home = scratch()
        options = {"cwd": home, "env": os.environ | {"HOME": str(home)}}
        shutil.copy(program("calls.c"), home / "app")
        perf("record", *OPTIONS, "-o", "perf.data", "./app", **options)
        perf("archive", "perf.data", **options)
        (home / "app").unlink()
        theirs = perf("script", "-G", "-F", "ip,sym", **options).count(b" sort_some\n")
        self.assertGreater(theirs, 0)
        tool("tar", "-C", home, "-cjf", home / "all.tar.bz2", "perf.data", "perf.data.tar.bz2")
        for arguments in ["--symbols", "perf.data.tar.bz2", "perf.data"], ["all.tar.bz2"]:
            rows = run_json("report", "--json", "--rows=all", *arguments, cwd=home)["functions"]
            self.assertEqual([row["self_samples"] for row in rows if row["name"] == "sort_some"], [theirs])

    def test_a_directory_of_threads(self):
        recording = record(*OPTIONS, "--threads", "--", program("calls.c"), "second")
        sent = scratch() / "sent.tar.zst"
        tool("tar", "--zstd", "-cf", sent, recording, program("calls.c"))
        count = len(perf("script", "-G", "-F", "tid", "-i", recording).splitlines())
        self.assertEqual(run_json("check", "--json", sent)["samples"], count)
        self.assertEqual(run_text("script", sent), run_text("script", "--symbols", program("calls.c"), recording))
