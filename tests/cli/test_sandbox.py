"""The cage: what a confined worker or unpacker has, and what happens when it tries for more."""
import ctypes
import json
import os
import pathlib
import platform
import shutil
import signal
import subprocess
import unittest

from support import scratch
from support.drivers.stand_in import (SANITIZED, STAND_IN, WITHOUT_CALL, is_dead, script, stand_in, start, status_of,
                                      wait_for, worker_of)

FORBIDDEN = ["socket", "exec", "fork", "ptrace", "kill", "prctl", "map-executable",
             "make-executable", "remap-fixed", "read-stray", "pread-stray", "write-stray",
             "write-input", "pwrite-input", "pwrite-stray", "write-stdout",
             "close-control", "send-descriptor"]
if platform.machine() == "x86_64":
    FORBIDDEN += ["x32-call", "i386-call"]
if not SANITIZED:  # a sanitizer's own rules admit these, or refuse them without killing
    FORBIDDEN += ["open", "open-to-write", "ioctl", "map-input", "map-shared", "map-at-address", "other-advice"]


def for_unpacker(act, *then):
    return script("BZh", f"unpacker {act}", *then)


class Probe(unittest.TestCase):
    script = staticmethod(script)
    # With zeros for arguments, the rules for the other calls do not match.
    harmless = {"read", "pread64", "close", "munmap", "exit_group", "getrandom", "rt_sigprocmask"}

    def answer(self, act):
        return stand_in("script", self.script(f"probe {act}"), expect=0).stdout.strip()

    def test_an_allowed_call_survives(self):
        self.assertEqual(self.answer("allowed"), b"survived")

    def test_calls_that_glibc_makes_by_itself_do_not_kill(self):
        self.assertEqual(self.answer("random"), b"refused")
        self.assertEqual(self.answer("block-signals"), b"survived")
        self.assertIn(self.answer("huge-pages"), (b"survived", b"refused"))  # a kernel may have none

    if not SANITIZED:  # a sanitizer has rules of its own
        def test_of_all_system_calls_only_the_documented_ones_do_not_kill(self):
            """Each number is tried in a process of its own, with zeros for arguments."""
            libseccomp = ctypes.CDLL("libseccomp.so.2")
            libseccomp.seccomp_syscall_resolve_num_arch.restype = ctypes.c_char_p
            # The kernel lets these two pass every filter. They act only from its own trampoline.
            numbers = set(range(512)) - ({335, 336} if platform.machine() == "x86_64" else set())
            scripts = {number: self.script(f"probe {number}", "say : alive") for number in sorted(numbers)}
            verdicts = stand_in("check", *scripts.values()).stdout.decode().splitlines()
            survivors = {(libseccomp.seccomp_syscall_resolve_num_arch(0, number) or b"?").decode()
                         for number, verdict in zip(scripts, verdicts, strict=True)
                         if "policy-violation" not in verdict}
            self.assertEqual(survivors, self.harmless)

    def forbidden(self, act):
        stray = scratch() / "stray"
        stray.write_bytes(b"secret")
        with open(stray, "r+b") as file:
            os.dup2(file.fileno(), 40)
            self.addCleanup(os.close, 40)
            done = stand_in("script", self.script(f"probe {act}"), expect=5, pass_fds=[40])
        self.assertEqual(done.stdout, b"")
        # A kernel built without the other ABI faults instead.
        endings = rb"policy-violation|worker-crashed" if act == "i386-call" else rb"policy-violation"
        self.assertRegex(done.stderr, endings)
        self.assertEqual(stray.read_bytes(), b"secret")


for name in FORBIDDEN:
    setattr(Probe, "test_" + name.replace("-", "_"), lambda self, act=name: self.forbidden(act))


class UnpackerProbe(Probe):
    script = staticmethod(for_unpacker)
    harmless = Probe.harmless - {"read", "close"} | {"brk"}

    if platform.machine() == "aarch64" and not SANITIZED:
        def test_open(self):
            """malloc opens a file of its own accord there."""
            self.assertEqual(self.answer("open"), b"refused")

    def fails(self, act, *options, expect=5):
        return stand_in("script", *options, for_unpacker(act), expect=expect).stderr.decode()

    def test_a_crash_or_a_message_of_the_workers_ends_the_run(self):
        self.assertIn("the unpacker crashed", self.fails("crash"))
        for message in "0a00", "0b", "ff":  # a verdict, a request to unpack, nonsense
            self.assertRegex(self.fails(f"send {message}"), "the unpacker.*protocol-violation")

    def test_the_time_limit_ends_it(self):
        self.assertIn("time-limit", self.fails("spin", "--max-time=0.3", expect=4))

    if not SANITIZED:
        def test_the_kernel_holds_it_to_its_memory_and_its_spool(self):
            got = int(stand_in("script", "--max-memory=64M", for_unpacker("hoard"), expect=0).stdout)
            self.assertIn(got, range(64, 128))
            self.assertEqual(stand_in("script", "--max-spool=1M", for_unpacker("overfill")).stdout, b"refused")


class Privileges(unittest.TestCase):
    role, script = "worker", staticmethod(script)

    def waiting_worker(self, *arguments, **options):
        """One that has not been given a byte of input."""
        supervisor = self.enterContext(start("script", *arguments, "-", **options))
        self.addCleanup(supervisor.kill)
        return supervisor, worker_of(supervisor.pid, self.role)

    def test_it_has_no_privilege_before_its_first_byte(self):
        status = status_of(self.waiting_worker()[1])
        self.assertEqual((status["Seccomp"], status["NoNewPrivs"]), ("2", "1"))
        for capabilities in ("CapEff", "CapPrm", "CapInh", "CapAmb"):
            self.assertEqual(int(status[capabilities], 16), 0)
        expected = "65534" if os.geteuid() == 0 else str(os.geteuid())
        self.assertEqual(status["Uid"].split(), [expected] * 4)
        if os.geteuid() == 0:
            self.assertEqual((status["Gid"].split(), status["Groups"]), (["65534"] * 4, ""))

    def test_it_inherits_no_descriptor_and_no_environment(self):
        with open(os.devnull) as low:
            os.dup2(low.fileno(), 99)
            self.addCleanup(os.close, 99)
            _, worker = self.waiting_worker(pass_fds=[low.fileno(), 99], env={"SECRET": "1"})
        try:
            descriptors = sorted(map(int, os.listdir(f"/proc/{worker}/fd")))
            environment = pathlib.Path(f"/proc/{worker}/environ").read_bytes()
        except PermissionError:
            self.skipTest("only root may look inside the worker")
        self.assertEqual(descriptors, [0, 2, 16, 17] if SANITIZED else [0, 16, 17])
        self.assertEqual(environment, b"")

    def test_it_has_resource_limits(self):
        limits = pathlib.Path(f"/proc/{self.waiting_worker('--max-time=10')[1]}/limits").read_text()
        for name, hard in (("core file size", 0), ("processes", 0), ("cpu time", 26)):
            self.assertRegex(limits, rf"Max {name} +\d+ +{hard} ")

    def test_landlock_stands_behind_the_filter(self):
        """With the filter out of the way, the probe's open gets through only without Landlock."""
        def opening(calls):
            return subprocess.check_output([WITHOUT_CALL, calls, STAND_IN, "script", self.script("probe open")]).strip()
        create_ruleset, ask_version = 444, 1
        if ctypes.CDLL(None).syscall(create_ruleset, None, ctypes.c_size_t(0), ask_version) < 1:
            self.skipTest("needs a kernel with Landlock")
        self.assertEqual(opening("filters,landlock_create_ruleset"), b"survived")
        self.assertEqual(opening("filters"), b"refused")

    def test_it_does_not_outlive_its_supervisor(self):
        supervisor, child = self.waiting_worker()
        supervisor.kill()
        wait_for(lambda: is_dead(child))


class UnpackerPrivileges(Privileges):
    role, script = "unpacker", staticmethod(for_unpacker)


class Confinement(unittest.TestCase):
    role, waiting_worker = "worker", Privileges.waiting_worker

    def test_its_supervisor_gives_up_rights_too(self):
        supervisor, _ = self.waiting_worker()
        own = status_of(os.getpid())["Seccomp_filters"]
        wait_for(lambda: status_of(supervisor.pid)["Seccomp_filters"] != own)
        status, cap_kill = status_of(supervisor.pid), 1 << 5
        self.assertEqual((status["NoNewPrivs"], int(status["CapPrm"], 16) & ~cap_kill), ("1", 0))

    if not SANITIZED:  # a sanitizer's shadow memory rules out a limit on address space
        def test_the_kernel_holds_it_to_its_memory(self):
            got = int(stand_in("script", "--max-memory=64M", script("hoard 1000"), expect=0).stdout)
            self.assertIn(got, range(64, 128))

    def test_it_dies_with_its_supervisor(self):
        supervisor, worker = self.waiting_worker()
        supervisor.stdin.write(b"say spinning\nspin\n")
        self.assertEqual(supervisor.stdout.readline(), b"spinning\n")
        supervisor.kill()
        wait_for(lambda: is_dead(worker))

    def test_killing_it_is_a_failure(self):
        supervisor, worker = self.waiting_worker()
        os.kill(worker, signal.SIGKILL)
        self.assertEqual(supervisor.wait(), 5)
        self.assertIn(b"killed from outside", supervisor.stderr.read())

    def without(self, calls):
        return subprocess.run([WITHOUT_CALL, calls, STAND_IN, "summary", "--json", script("say {}")],
                              capture_output=True)

    def test_it_never_runs_unconfined(self):
        for calls in ("seccomp", "prctl", "capset"):
            with self.subTest(calls):
                done = self.without(calls)
                self.assertEqual(done.returncode, 5)
                self.assertEqual(json.loads(done.stdout)["problems"][0]["code"], "sandbox-unavailable")

    def test_an_older_kernel_will_do(self):
        done = self.without("landlock_create_ruleset,close_range,openat2")
        self.assertEqual((done.returncode, done.stdout), (0, b"{}\n"))

    def test_gvisors_filter_actions_will_do_and_still_kill(self):
        calls = "kill-process,landlock_create_ruleset,openat2"
        done = self.without(calls)
        self.assertEqual((done.returncode, done.stdout), (0, b"{}\n"))
        done = subprocess.run([WITHOUT_CALL, calls, STAND_IN, "script", script("probe fork")],
                              capture_output=True)
        self.assertEqual((done.returncode, done.stdout), (5, b""))
        self.assertIn(b"policy-violation", done.stderr)

    def test_it_needs_no_privilege(self):
        folder = scratch()
        folder.chmod(0o755)
        program = shutil.copy(STAND_IN, folder)
        user = {"user": 12345, "group": 12345, "extra_groups": []} if os.geteuid() == 0 else {}
        done = subprocess.run([program, "script", "-"], input=b"say fine\n", capture_output=True, **user)
        self.assertEqual((done.returncode, done.stdout), (0, b"fine\n"))
