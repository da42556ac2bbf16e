"""perf gives under `perfdecode perf` what it gives alone: Debian's, and the newest."""
import os
import pathlib
import re
import shutil
import subprocess
import unittest

from support import BUILD, need_program, need_recording, perf, record_tracepoints, run, scratch, shared
from support.inputs import bundles, synthetic, workloads

NEWEST = BUILD / "newest-perf" / "bin"
PATHS = os.environ["PATH"], f"{NEWEST}:{os.environ['PATH']}"
PUBLISHED = "perf-data-samples", "google-perf_data_converter"
A_SHELL = "--", "sh", "-c", "for i in 1 2 3 4 5; do ls /usr >/dev/null; sleep 0.01; done"


def without_tip(text):
    """A report ends with a random one."""
    return re.sub(rb"(?m)^# \((Tip:|Cannot load tips).*\n", b"", text)


def build(*flags):
    path = scratch() / "calls"
    subprocess.run([need_program("cc"), "-g", "-O0", "-pthread", *flags, workloads.SOURCES / "calls.c", "-o", path],
                   check=True)
    return path


def record(*arguments):
    """perf's cache lies beside the recording. Without it, perf alone would have no vdso."""
    need_recording()
    path = scratch() / "perf.data"
    perf("record", "-q", "-e", "cpu-clock:u", "-F", "250", "-o", path, *arguments,
         env=os.environ | {"HOME": str(path.parent)})
    return path


class Comparison(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if os.geteuid() != 0 or not NEWEST.exists():
            raise unittest.SkipTest("needs root, and the perf that the suite's setup fetches")
        need_program("perf")

    def alone(self, path, words, recording, kallsyms):
        """It sees the same kernel symbols as the confined one. Left to itself, the newest would
        name another machine's kernel by this one's."""
        folder = scratch()
        (folder / "perf.data").symlink_to(recording)
        if (recording.parent / ".debug").exists():
            (folder / ".debug").symlink_to(recording.parent / ".debug")
        masked = 'mount --bind "$0" /proc/kallsyms; test ! -e /proc/kcore || mount --bind /dev/null /proc/kcore'
        return subprocess.run([need_program("unshare"), "--mount", "sh", "-ec", f'{masked}; exec perf "$@"', kallsyms,
                               *words], env={"PATH": path, "HOME": folder, "LC_ALL": "C"}, cwd=folder,
                              stdin=subprocess.DEVNULL, capture_output=True, check=True)

    def compare(self, command, recording, expected, *options, kallsyms="/dev/null", given=None, stream="stdout"):
        """`expected` is a pattern that shows that there was something to compare."""
        for path in PATHS:
            with self.subTest(command, perf=shutil.which("perf", path=path)):
                theirs = getattr(self.alone(path, command.split(), recording, kallsyms), stream)
                done = run("perf", *command.split(), "-i", given or recording, *options, expect=0,
                           env=os.environ | {"PATH": path})
                ours = re.sub(rb"(?m)^perfdecode: .*\n", b"", getattr(done, stream))
                self.assertRegex(theirs, expected)
                self.assertEqual(without_tip(ours).splitlines(), without_tip(theirs).splitlines())


class Programs(Comparison):
    def test_frame_pointers(self):
        recording = record("-g", "--", build())
        for command, expected in (("report", b"sort_some"), ("script", b"sort_some"),
                                  ("report -g none --no-children -s srcline -d calls", rb"calls\.c:\d+"),
                                  ("annotate --stdio --no-source -d calls", b"push")):
            self.compare(command, recording, expected, "--local")

    def test_dwarf_stacks(self):
        recording = record("--call-graph", "dwarf,4096", "--", build("-fomit-frame-pointer"))
        self.compare("script --no-inline", recording, rb"descend.*\n.*descend", "--local")

    def test_a_bundle_with_a_separate_debug_file(self):
        program, parts = build(), scratch()
        recording = record("--", program)
        subprocess.run([need_program("objcopy"), "--only-keep-debug", program, parts / "a"], check=True)
        subprocess.run([need_program("strip"), program, "-o", parts / "b"], check=True)
        members = {path.name: path.read_bytes() for path in (recording, parts / "a", parts / "b")}
        self.compare("report -d calls -s symbol,srcfile", recording, rb"sort_some +calls\.c",
                     given=bundles.as_file("case.zip", bundles.as_zip(members)))

    def test_a_program_and_a_recording_with_no_build_ids(self):
        program = build("-Wl,--build-id=none")
        recording = record("-z", "--", program)
        self.compare("script", recording, b"sort_some", "--local")
        self.compare("annotate --stdio --no-source -d calls", recording, b"push", "--symbols", program)

    def test_this_machines_file_does_not_pass_for_a_missing_one(self):
        recording = record("-B", "--", build())
        for options, is_named in ([], False), (["--local"], True):
            text = run("perf", "script", "-F", "ip,sym,dso", "-i", recording, *options, expect=0).stdout
            names = set(re.findall(rb"(\S+) \(\S+/libc\.so\.6\)", text))
            self.assertTrue(names)
            self.assertEqual(names != {b"[unknown]"}, is_named)


class Kernel(Comparison):
    def compare_with_kallsyms(self, command, recording, expected, **options):
        copy = scratch() / "kallsyms"
        copy.write_bytes(pathlib.Path("/proc/kallsyms").read_bytes())
        self.compare(command, recording, expected, "--kallsyms", copy, kallsyms=copy, **options)

    def test_sched(self):
        recording = record_tracepoints("sched record", *A_SHELL)
        for action in "latency", "timehist", "map":
            self.compare_with_kallsyms(f"sched {action}", recording, b"sleep")

    def test_kmem(self):
        recording = record_tracepoints("kmem record", "--no-inherit", *A_SHELL)
        self.compare_with_kallsyms("kmem --caller stat", recording, rb"(?m)^ \w+\+[0-9a-f]+ +\|")

    def test_lock(self):
        """An idle machine may have no contention, so this checks the tables and not their rows."""
        recording = record_tracepoints("lock record", "--", *"perf bench sched messaging -g 1 -l 20".split())
        for action in "report", "contention":
            self.compare_with_kallsyms(f"lock {action}", recording, b"contended", stream="stderr")

    def test_kwork(self):
        self.compare_with_kallsyms("kwork report", record_tracepoints("kwork record", *A_SHELL), b"Total Runtime")


class AnotherKernel(Comparison):
    """A recording of a kernel with a module, and with no build ids."""
    KERNEL, MODULE = 0xffffffff81000000, 0xffffffffc0001000

    def check(self, files, names):
        event, words = synthetic.Event(), synthetic.words
        records = [event.side_band(1, synthetic.ints(2**32 - 1, 0) + words(start, 0x1000, offset) +
                                   synthetic.name_field(name), misc=1)
                   for start, offset, name in ((self.KERNEL, self.KERNEL, "[kernel.kallsyms]_text"),
                                               (self.MODULE, 0, "/lib/modules/9/snd-pcm.ko"))]
        for time, address in enumerate((self.KERNEL + 0x100, self.MODULE), 1):
            sample = event.sample(time, ip=address)
            records.append(sample[:4] + b"\1" + sample[5:])  # in the kernel
        bundle = bundles.as_tar({"perf.data": synthetic.as_file([event], records), **files})
        for path in PATHS:
            text = run("perf", "script", "-F", "ip,sym", "-i-", input=bundle, expect=0, env=os.environ | {"PATH": path})
            self.assertEqual(text.stdout.decode().split()[1::2], names, path)

    def test_kallsyms(self):
        self.check({"kallsyms": f"{self.KERNEL:x} T _text\n{self.KERNEL + 0x100:x} T theirs\n"
                                f"{self.MODULE:x} t plays\t[snd_pcm]\n".encode()}, ["theirs", "plays"])

    def test_vmlinux(self):
        path = scratch() / "vmlinux"
        source = ".globl _text\n_text: .fill 256\n.type theirs, @function\ntheirs: .fill 8\n.size theirs, 8\n"
        subprocess.run([need_program("cc"), "-x", "assembler", "-", "-nostdlib", "-static", "-o", path,
                        f"-Wl,-e,_text,-Ttext={self.KERNEL:#x},--build-id=none"], input=source.encode(), check=True)
        self.check({"vmlinux": path.read_bytes()}, ["theirs", "[unknown]"])


class Hardware(Comparison):
    def test_memory(self):
        recording = shared(*PUBLISHED, "perf.data.weight_struct")
        self.compare("mem report", recording, b"L1 hit")
        self.compare("c2c report --stdio", recording, rb"Load Operations +: +[1-9]")

    def test_intel_pt(self):
        self.compare("script --itrace=bep", shared(*PUBLISHED, "perf.data.intel_pt-4.14"), b"branches")
