"""The real sandbox, bundles and the service on an arm64 kernel. The build for this machine, which
the other suites test, gives the expected results."""
import concurrent.futures
import lzma
import re
import unittest

from arm64.guest import BUILT, HOME, binutil, run_in_guest
from support import EXAMPLE, ROOT, run
from support.drivers.stand_in import large_script
from support.inputs.bundles import PACKERS, as_tar, as_zip
from support.inputs.synthetic import BusyMachine

SYSTEMS = ("debian-12", "unstable")
FORBIDDEN = ["open-to-write", "socket", "exec", "fork", "ptrace", "kill", "prctl", "ioctl",
             "map-executable", "make-executable", "map-shared", "other-advice", "write-input"]
# What malloc does depends on the kernel's mode for huge pages, and on whether it can learn that.
MODE = "/sys/kernel/mm/transparent_hugepage/enabled"
HUGE_PAGES = {"unknown": f"test ! -e {MODE}",
              "madvise": f"mount -t sysfs sys /sys && echo madvise >{MODE}"}
MEMBERS = {"perf.data": EXAMPLE.read_bytes(), "bin/demo": (ROOT / "corpus/symbols/demo").read_bytes()}
SERVE = """perfdecode serve 2>log & server=$!
until grep -q listening log; do kill -0 $server || break; sleep 0.1; done
nc 127.0.0.1 8080 <request
kill $server; wait $server; status=$?; cat log >&2; rm log; exit $status"""
# With its usual dictionary of 8 MiB, xz asks malloc for a large block.
BUNDLES = {"b.tar.gz": PACKERS["tar.gz"](MEMBERS), "b.tar.xz": lzma.compress(as_tar(MEMBERS)),
           "b.zip": as_zip(MEMBERS)}
FILES = BUNDLES | {
    # The worker has a second thread for a compressed recording of 2 MiB or more.
    "large.data": BusyMachine(cpus=4, samples_each=4000, depth=20).compressed_file(),
    "large.script": large_script("probe-on-second-thread socket").read_bytes(),
    "request": b"POST /v1/folded HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
               b"Content-Length: %d\r\n\r\n%b" % (len(BUNDLES["b.tar.xz"]), BUNDLES["b.tar.xz"])}


def probing(role, act):
    lines = f"probe {act}" if role == "worker" else rf"BZh\nunpacker probe {act}"
    return rf"printf '{lines}\n' >script; stand_in script script"


def commands():
    named = {"features": "grep -m1 Features /proc/cpuinfo",
             "glibc": "/lib/libc.so.6 | head -n 1",
             "two threads": "perfdecode folded large.data",
             "second thread": "stand_in script large.script",
             "stream": "cat b.tar.gz | perfdecode folded -o result - && cat result"}
    for role in ("worker", "unpacker"):
        named |= {(role, act): probing(role, act) for act in ["allowed", "open", *FORBIDDEN]}
    for mode, command in HUGE_PAGES.items():
        named[mode] = command
        named |= {(mode, name): f"perfdecode folded {name}" for name in BUNDLES}
        named[mode, "serve"] = SERVE
    return named


class Guests(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        def results_of(system):
            return dict(zip(commands(), run_in_guest(system, FILES, list(commands().values()))))
        with concurrent.futures.ThreadPoolExecutor() as pool:
            cls.results = dict(zip(SYSTEMS, pool.map(results_of, SYSTEMS)))
        cls.folded = run("folded", "--symbols", ROOT / "corpus/symbols", EXAMPLE, expect=0).stdout

    def expect(self, name, stdout, status=0, stderr=b""):
        """The two texts are patterns."""
        for system in SYSTEMS:
            with self.subTest(system=system, command=name):
                result = self.results[system][name]
                self.assertEqual(result.status, status, result.stderr)
                self.assertTrue(re.fullmatch(stdout, result.stdout, re.DOTALL), result)
                self.assertIn(stderr, result.stderr)

    def test_each_guest_has_its_own_glibc(self):
        old, new = (int(re.search(rb"version 2\.(\d+)", self.results[system]["glibc"].stdout)[1])
                    for system in SYSTEMS)
        self.assertEqual(old, 36)
        self.assertGreaterEqual(new, 43)
        for program in ("perfdecode", "tests/stand_in"):
            self.assertIn(f"{HOME}/unstable/usr/lib/aarch64-linux-gnu/libc.a(malloc.o)",
                          (BUILT / f"{program}-unstable.map").read_text())

    def test_the_processor_checks_return_addresses(self):
        self.expect("features", rb".* paca .* bti\b.*")

    def test_bundles_in_each_mode_for_huge_pages(self):
        self.assertIn(b"compare_words", self.folded)
        for mode in HUGE_PAGES:
            self.expect(mode, b"")
            for name in BUNDLES:
                self.expect((mode, name), re.escape(self.folded))

    def test_a_bundle_from_a_pipe_into_a_file(self):
        self.expect("stream", re.escape(self.folded))

    def test_the_service_in_each_mode_for_huge_pages(self):
        for mode in HUGE_PAGES:
            self.expect((mode, "serve"), rb"HTTP/1.1 200 .*\r\n\r\n" + re.escape(self.folded))

    def test_a_worker_with_two_threads(self):
        self.assertGreater(len(FILES["large.data"]), 2 << 20)
        here = run("folded", "-", input=FILES["large.data"])
        self.assertTrue(here.stdout)
        self.expect("two threads", re.escape(here.stdout), here.returncode)
        self.expect("second thread", b"", 5, b"policy-violation")

    def test_forbidden_calls_kill(self):
        for role in ("worker", "unpacker"):
            self.expect((role, "allowed"), rb"survived\n?")
            for act in FORBIDDEN:
                self.expect((role, act), b"", 5, f"the {role} made a forbidden system call".encode())

    def test_neither_can_open_a_file_to_read(self):
        """The unpacker lives on, because its malloc makes the same call."""
        self.expect(("worker", "open"), b"", 5, b"policy-violation")
        self.expect(("unpacker", "open"), b"refused")


class BranchProtection(unittest.TestCase):
    def test_each_of_our_objects_has_it(self):
        objects = list(BUILT.rglob("*.c.o"))
        self.assertGreater(len(objects), 100)
        notes = binutil("readelf", "--notes", *objects).split("\nFile: ")[1:]
        self.assertEqual(len(notes), len(objects))
        self.assertEqual([text.split()[0] for text in notes if "feature: BTI, PAC" not in text], [])

    def test_both_programs_sign_return_addresses(self):
        for program, function in (("perfdecode", "pd_run"), ("perfdecode-serve", "sandbox_run")):
            code = binutil("objdump", f"--disassemble={function}", BUILT / program)
            self.assertRegex(code, r"(?s)paciasp.*autiasp", program)
