"""A real program is recorded with a marker in every place that may hold a secret, and --scrub must leave none."""
import io
import os
import re
import struct
import subprocess
import tarfile
import unittest

from support import need_program, need_recording, perf, run, run_json_lines, run_text, scratch
from support.inputs.probe import tool
from support.inputs.recordings import saved

PLACES = "argument", "environment", "stack", "written", "opened", "host", "home"
MARKERS = {place: f"zq{place}qz" for place in PLACES}

# It has no marker of its own, and takes them all from its arguments and its environment.
SOURCE = """
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
__attribute__((noinline)) void leak(char **argv) {
    char copies[8][64];
    for (int i = 0; i < 8; i++) strcpy(copies[i], getenv(i % 2 ? "STACK" : "ENVIRONMENT"));
    int file = open(getenv("OPENED"), O_RDWR | O_CREAT, 0600);
    if (write(file, getenv("WRITTEN"), strlen(getenv("WRITTEN"))) < 0) abort();
    if (mmap(0, 4096, PROT_READ, MAP_SHARED, file, 0) == MAP_FAILED) abort();
}
int main(int argc, char **argv) { leak(argv); }
"""


def contents_of(bundle):
    """Each member with its name and owner, and the program with its sections decompressed."""
    with tarfile.open(fileobj=io.BytesIO(bundle)) as archive:
        for member in archive:
            content = archive.extractfile(member).read()
            yield member.name, f"{member.name} {member.uname} {member.gname}".encode() + content
            if member.name.endswith("/leaky"):
                path = saved(content)
                tool("objcopy", "--decompress-debug-sections", path)
                yield member.name, path.read_bytes()


class Markers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        need_recording()
        if os.geteuid() != 0:
            raise unittest.SkipTest("needs root, to record tracepoints and to name the host")
        home = scratch() / "staff" / MARKERS["home"]
        home.mkdir(parents=True)
        (home / "leaky.c").write_text(SOURCE)
        tool("env", "-C", home, "cc", "-g", "-gz", "-O0", "leaky.c", "-o", "leaky")
        cls.environment = os.environ | {place.upper(): marker for place, marker in MARKERS.items()}
        cls.environment |= {"HOME": str(home), "OPENED": str(home / MARKERS["opened"])}
        cls.recordings = {}
        for stacks in "fp", "dwarf":
            path = cls.recordings[stacks] = scratch() / "perf.data"
            subprocess.run([need_program("unshare"), "--mount", "--uts", "sh", "-ec", 'hostname "$HOST"; exec "$@"',
                            "-", "perf", "record", "-q", "-N", "--no-bpf-event", "-m", "8M", "-o", path,
                            "--call-graph", stacks, "--data", "--phys-data", "--intr-regs", "--all-cgroups", "-e",
                            "syscalls:sys_enter_write,syscalls:sys_enter_openat,syscalls:sys_exit_mmap,raw_syscalls:*,"
                            "sched:sched_process_exec,kmem:kmalloc", home / "leaky", MARKERS["argument"]],
                           env=cls.environment, check=True, capture_output=True)

    def outputs_of(self, path):
        options = {"expect": 0, "env": self.environment}
        yield "repair", run("repair", "--scrub", "--local", path, **options).stdout
        yield from contents_of(run("pack", "--scrub", path, **options).stdout)

    def test_the_markers_are_there_to_be_found(self):
        """Only new kernels record what is written."""
        content = self.recordings["dwarf"].read_bytes()
        for place in set(PLACES) - {"written"}:
            self.assertIn(MARKERS[place].encode(), content, place)

    def test_no_output_holds_a_marker_or_a_true_address(self):
        for stacks, path in self.recordings.items():
            maps = run_json_lines("records", "--type", "MMAP,MMAP2", path)
            starts = {int(record["start"], 16) for record in maps} - {0, 0xffffffffff600000}
            self.assertGreater(len(starts), 3)
            for name, content in self.outputs_of(path):
                with self.subTest(stacks=stacks, output=name):
                    self.assertEqual(re.findall(b"zq[a-z]+qz", content), [])
                    # A library's own constants may look like any address.
                    if b"\x7fELF" in content[:4096]:
                        continue
                    for start in starts:
                        # Near addresses share the high bytes, but in the kernel so do small negative numbers.
                        self.assertNotIn(struct.pack("<Q", start)[0 if start >> 63 else 2:], content)
                        self.assertNotIn(f"{start >> 16:x}".encode(), content)

    def test_the_answers_stay_and_perf_opens_it(self):
        for stacks, path in self.recordings.items():
            with self.subTest(stacks):
                bundle = saved(run("pack", "--scrub", path, expect=0).stdout)
                for question in (["syscalls:sys_enter_write"], ["kmem:kmalloc"],
                                 ["syscalls", "--where", "syscall=write"]):
                    question = ["folded", "--event", *question]
                    self.assertEqual(run_text(*question, bundle), run_text(*question, "--local", path))
                scrubbed = saved(run("repair", "--scrub", "--local", path, expect=0).stdout)
                fields = "script", "-f", "-G", "-F", "comm,tid,time,event", "-i"
                self.assertEqual(perf(*fields, scrubbed), perf(*fields, path))
                perf("script", "-f", "-i", scrubbed)
        self.assertIn(";main;leak;", run_text("folded", "--event", "syscalls:sys_enter_write", bundle))
