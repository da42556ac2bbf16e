"""`perfdecode perf` around a stand-in for perf, which tries forbidden acts on decoys of ours."""
import os
import shutil
import signal
import socket
import struct
import subprocess
import unittest

from support import BUILD, EXAMPLE, PERFDECODE, ROOT, run, run_text, scratch
from support.drivers.stand_in import SANITIZED, STAND_IN, WITHOUT_CALL, is_dead, script, status_of, wait_for
from support.inputs import bundles

SYMBOLS = ROOT / "corpus" / "symbols"


def install_perf(mode):
    """With a mode that keeps other users out, root stays root."""
    folder = scratch()
    shutil.copy(BUILD / "tests" / "stand_in_perf", folder / "perf")
    (folder / "perf").chmod(0o755)
    folder.chmod(mode)
    return folder / "perf"


PUBLIC, PRIVATE = install_perf(0o755), install_perf(0o700)


class Case(unittest.TestCase):
    def setUp(self):
        self.temporary = scratch()
        self.environment = os.environ | {"PATH": str(PUBLIC.parent), "TMPDIR": str(self.temporary)}
        if b"Landlock" in self.perf("report", "exit", "0", "-i", EXAMPLE, expect=None).stderr:
            self.skipTest("needs Landlock")

    def perf(self, *words, expect=0, **options):
        done = run("perf", *words, expect=expect, env=self.environment, **options)
        self.assertEqual(os.listdir(self.temporary), [])
        return done

    def act(self, *words, **options):
        return self.perf("report", *words, "-i", EXAMPLE, "--symbols", SYMBOLS, **options)

    def start(self, *words, **options):
        """Returns perfdecode, and the pids of perf and of one of its children."""
        process = subprocess.Popen([PERFDECODE, "perf", "report", *words, "-i", EXAMPLE, "--symbols", SYMBOLS],
                                   stdout=subprocess.PIPE, env=self.environment, **options)
        self.addCleanup(lambda: (process.kill(), process.stdout.close(), process.wait()))
        pids = list(map(int, process.stdout.readline().split()))
        self.assertEqual(list(map(is_dead, pids)), [False, False])
        return process, pids


class Forbidden(Case):
    def check(self, act, make_target, **options):
        """Unconfined, the same act on the same kind of decoy must succeed."""
        for perf in PUBLIC, PRIVATE:
            with self.subTest(act, perf=perf):
                self.environment["PATH"] = str(perf.parent)
                self.assertEqual(self.act(act, str(make_target()), **options).stdout, b"stopped\n")
        free = subprocess.Popen([PUBLIC, "report", act, str(make_target())], stdout=subprocess.PIPE,
                                start_new_session=True, **options)
        with free:
            answer = free.stdout.readline()
            os.killpg(free.pid, signal.SIGKILL)
        self.assertEqual(answer, b"succeeded\n", act)

    @staticmethod
    def decoy():
        """Open to everyone, so that only the sandbox protects it."""
        path = scratch() / "decoy"
        path.write_text("#!/bin/sh\n")
        path.chmod(0o777)
        path.parent.chmod(0o777)
        return path

    def test_other_files(self):
        for act in ("read write update open-for-ioctl empty truncate create mkdir link symlink rename remove "
                    "chmod touch run create-in-memory").split():
            self.check(act, self.decoy)
        for act in "list", "create-nameless":
            self.check(act, lambda: self.decoy().parent)

    def test_its_own_files_are_only_for_reading(self):
        self.environment["PATH"] = str(PRIVATE.parent)  # so they belong to perf's user
        self.assertEqual(self.act("read", "perf.data").stdout, b"succeeded\n")
        for act in "write empty truncate create rename remove chmod lock".split():
            self.assertEqual(self.act(act, "perf.data").stdout, b"stopped\n", act)
        self.assertEqual(self.act("list", "..").stdout, b"stopped\n")

    def test_inherited_descriptors(self):
        with open(self.decoy()) as file:
            self.check("use-descriptor", file.fileno, pass_fds=[file.fileno()])
        for number in range(3, 12):
            self.assertEqual(self.act("use-descriptor", str(number)).stdout, b"stopped\n")

    def test_the_network(self):
        path = self.decoy().with_name("socket")
        with socket.create_server(("127.0.0.1", 0)) as port, socket.socket(socket.AF_UNIX) as local:
            local.bind(str(path))
            local.listen()
            path.chmod(0o777)
            self.check("connect-tcp", lambda: port.getsockname()[1])
            self.check("connect-unix", lambda: path)

    def test_the_terminal(self):
        ours, theirs = os.openpty()
        self.addCleanup(lambda: (os.close(ours), os.close(theirs)))
        os.fchmod(theirs, 0o666)
        self.check("update", lambda: os.ttyname(theirs))
        self.check("ioctl", str)
        os.write(ours, b"typed\n")
        self.assertEqual(self.act("read", "/proc/self/fd/0", stdin=theirs).stdout, b"stopped\n")

    def test_other_processes(self):
        with subprocess.Popen([shutil.which("cat")], stdin=subprocess.PIPE, start_new_session=True) as decoy:
            for act in "signal signal-group signal-thread signal-parent signal-by-pipe limit-another".split():
                self.check(act, lambda: decoy.pid)
            self.check("read", lambda: f"/proc/{decoy.pid}/environ")
        for act in "trace new-session new-group start-sibling outlive-parent".split():
            self.check(act, str)

    def test_it_may_kill_its_own_child(self):
        self.assertEqual(self.act("kill-child").stdout, b"succeeded\n")

    def test_it_has_none_of_our_environment_or_privileges(self):
        self.environment["SECRET"] = "decoy"
        names = {line.partition("=")[0] for line in self.act("environment").stdout.decode().splitlines()}
        self.assertEqual(names, {"HOME", "PATH", "LC_ALL", "TZ", "PERF_PAGER", "PERF_CONFIG_NOSYSTEM",
                                 "PERF_CONFIG_NOGLOBAL"})
        for perf in PUBLIC, PRIVATE:
            is_public = all(folder.stat().st_mode & 1 for folder in perf.parents)
            user = os.geteuid() or (65534 if is_public else 0)
            self.environment["PATH"] = str(perf.parent)
            status = status_of(self.start("hang")[1][0])
            self.assertEqual((status["Uid"].split(), int(status["CapPrm"], 16)), ([str(user)] * 4, 0))


class Limits(Case):
    def test_both_streams_are_filtered(self):
        done = self.act("say", b"\x1b]0;\xe2\x80\xae\xff\r\n\xe2")
        spelled = b" \\x1b]0;\\u202e\\xff\\x0d\n\\xe2"
        self.assertEqual((done.stdout, done.stderr), (b"out" + spelled, b"err" + spelled))
        self.assertEqual(self.act("say", "\n", stderr=subprocess.STDOUT).stdout, b"out \nerr \n")

    def test_output(self):
        for stream in "", "errors":
            done = self.act("flood", stream, "--max-output", "10000", expect=4)
            flood, _, message = (done.stdout + done.stderr).partition(b"perfdecode: ")
            self.assertIn(len(flood), range(9990, 10001))
            self.assertIn(b"[output-limit]", message)

    def test_time(self):
        """The worker has the same limit, and on a slow machine may be the one to reach it."""
        done = self.act("hang", "--max-time", "1", expect=4)
        self.assertIn(b"[time-limit]", done.stderr)
        self.assertTrue(all(is_dead(int(pid)) for pid in done.stdout.split()))

    def test_memory(self):
        if not SANITIZED:
            for act, megabytes in ("map", "300"), ("map-shared", "1500"):
                self.assertEqual(self.act(act, megabytes, "--max-memory=100M").stdout, b"stopped\n")
        self.assertEqual(self.act("map", "300").stdout, b"succeeded\n")
        self.assertEqual(self.act("map-shared", "1500").stdout, b"succeeded\n")

    def test_disk(self):
        self.assertIn(b"--max-spool", self.act("exit", "0", "--max-spool", "100K", expect=4).stderr)


class Endings(Case):
    def test_exit_codes(self):
        self.assertIn(b"exit code 7 [perf-failed]", self.act("exit", "7", expect=1).stderr)
        self.act("exit", "129", expect=2)
        self.assertIn(b"[perf-crashed]", self.act("crash", expect=5).stderr)
        self.perf("report", "exit", "0", "-i", "-", input=EXAMPLE.read_bytes()[:20000], expect=3)

    def test_perf_does_not_run_without_a_recording(self):
        cut = EXAMPLE.read_bytes()[:20000]
        for words, given in (["-i", "-"], b"text"), (["-i", "/nonexistent"], b""), (["-i-", "--strict"], cut):
            self.assertEqual(self.perf("report", "say", *words, input=given, expect=1).stdout, b"")

    def test_children_end_with_perf(self):
        pids = self.act("leave-children").stdout.split()
        self.assertEqual([is_dead(int(pid)) for pid in pids], [True, True])

    def test_a_signal_leaves_nothing(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE:
            process, pids = self.start("flood", preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
            [folder] = self.temporary.iterdir()
            self.assertEqual(folder.stat().st_mode & 0o777, 0o700)
            process.stdout.close() if number == signal.SIGPIPE else process.send_signal(number)
            self.assertEqual(process.wait(), -number)
            self.assertEqual((os.listdir(self.temporary), list(map(is_dead, pids))), ([], [True, True]))

    def test_nor_does_killing_our_whole_group(self):
        process, pids = self.start("hang", start_new_session=True)
        os.killpg(process.pid, signal.SIGKILL)
        wait_for(lambda: not os.listdir(self.temporary) and all(map(is_dead, pids)))

    def test_nor_does_killing_us_while_the_worker_reads(self):
        with subprocess.Popen([PERFDECODE, "perf", "report", "-i", "-"], stdin=subprocess.PIPE,
                              env=self.environment) as process:
            wait_for(lambda: list(self.temporary.glob("*/perf")))
            wait_for(lambda: status_of(process.pid)["Seccomp_filters"] != status_of(os.getpid())["Seccomp_filters"])
            children = [pid for pid in os.listdir("/proc")
                        if pid.isdigit() and status_of(pid).get("PPid") == str(process.pid)]
            self.assertEqual(len(children), 2)
            process.kill()
            wait_for(lambda: not os.listdir(self.temporary) and all(map(is_dead, children)))

    def test_refusals(self):
        for call, said in (("landlock_create_ruleset", b"needs Landlock"), ("landlock_restrict_self", b"sandbox"),
                           ("seccomp", b"sandbox")):
            done = subprocess.run([WITHOUT_CALL, call, PERFDECODE, "perf", "report", "say", "-i", EXAMPLE],
                                  capture_output=True, env=self.environment)
            self.assertEqual((done.returncode, done.stdout, os.listdir(self.temporary)), (5, b"", []))
            self.assertIn(said, done.stderr)
        self.environment["PATH"] = ".::/nonexistent"
        self.assertIn(b"[no-perf]", self.act("say", expect=5, cwd=PUBLIC.parent).stderr)
        self.environment |= {"PATH": str(PUBLIC.parent), "TMPDIR": "/nonexistent"}
        self.assertIn(b"TMPDIR", self.act("say", expect=5).stderr)


class Files(Case):
    def content(self, name, *words, **options):
        return bytes.fromhex(self.perf("report", "copy", name, *words, **options).stdout.decode())

    def test_every_way_to_name_the_input(self):
        folder, given = scratch(), EXAMPLE.read_bytes()
        shutil.copy(EXAMPLE, folder / "perf.data")
        (folder / "a.zip").write_bytes(bundles.as_zip({"perf.data": b"PERFILE2", "x/b.data": given}))
        expected = run("folded", EXAMPLE, expect=0).stdout
        for words in ([], ["-i", EXAMPLE], [f"-i{EXAMPLE}"], ["--input", EXAMPLE], [f"--input={EXAMPLE}"],
                      ["-i", "-"], ["-i", "a.zip", "--entry", "b.data"]):
            copy = self.content("perf.data", *words, cwd=folder, input=given)
            self.assertEqual(run("folded", "-", input=copy, expect=0).stdout, expected)

    def test_names_come_from_build_ids(self):
        ids = dict(line.split()[::-1] for line in run_text("buildid-list", EXAMPLE).splitlines())
        [program] = [path for path in SYMBOLS.rglob("demo") if path.is_file()]
        bundle = bundles.as_tar({"perf.data": EXAMPLE.read_bytes(), "../\x1b[2J/$(x)": program.read_bytes()})
        name = f"./.debug/files/{ids['/opt/demo']}/elf"
        listing = self.perf("report", "files", "-i-", input=bundle).stdout.decode()
        self.assertCountEqual(listing.splitlines(), ["./perf.data", name])
        self.assertEqual(self.content(name, "-i-", input=bundle), program.read_bytes())

    def test_without_symbols_it_says_how_to_give_them(self):
        self.assertRegex(self.perf("report", "exit", "0", "-i", EXAMPLE).stderr,
                         rb"\A[^\n]*--symbols.*--local \[missing-symbols\]\n\Z")
        self.assertEqual(self.act("exit", "0").stderr, b"")

    def test_a_worker_cannot_choose_a_name(self):
        def header(role, build_id, size=0, id_size=None):
            return struct.pack("=QHH20s", size, role, len(build_id) if id_size is None else id_size, build_id)

        def send(stream, expect):
            return self.perf("report", "files", "-i", script("write " + stream.hex()), expect=expect,
                             executable=STAND_IN)

        self.assertEqual(send(header(1, b"../", 1) + b"x", 0).stdout, b"./.debug/files/2e2e2f/elf\n")
        for stream in (header(5, b"ab"), header(1, b"a"), header(1, b"ab", id_size=21), header(2, b""),
                       header(1, b"ab") * 2, header(3, b"ab") * 2):
            done = send(stream, 5)
            self.assertEqual(done.stdout, b"")
            self.assertIn(b"[protocol-violation]", done.stderr)


class Words(Case):
    def test_perf_gets_all_but_our_options(self):
        done = self.perf("--max-time", "300", "script", "-Farguments", "--symbols", SYMBOLS, "-i", EXAMPLE, expect=1)
        self.assertIn(b"exit code 125", done.stderr)
        done = self.act("arguments", "--max-stack", "3", "--local", "-s", "sym", "--max-time=300", "", "-f")
        self.assertEqual(done.stdout.decode().split("\n"),
                         ["report", "arguments", "--max-stack", "3", "-s", "sym", "", "-f", ""])

    def test_only_what_reads_a_recording_is_run(self):
        for words in ("", "record ls", "top", "inject", "timechart", "buildid-cache", "sched", "sched record ls",
                      "sched rec latency", "sched replay", "mem record", "mem -t load record report", "c2c record",
                      "kmem record", "lock record", "lock contention -b", "script record", "script syscall-counts",
                      "script -f rec x", "script -s x.py", "script -sx.py", "script --script=x.py", "script -g perl",
                      "script --dlfilter x.so", "report -k vmlinux", "report -i other", "report --max-time"):
            with self.subTest(words):
                done = self.perf("-i", EXAMPLE, *words.split(), expect=2)
                self.assertRegex(done.stderr, rb"\Aperfdecode: .*\nTry 'perfdecode --help'.\n\Z")
        self.assertIn(b"use `perfdecode diff`", self.perf("diff", expect=2).stderr)
        self.assertIn(b"with -i", self.perf("report", expect=2, cwd=scratch()).stderr)

    def test_help(self):
        text = run_text("perf", "--help")
        for word in "annotate", "c2c", "timehist", "--symbols", "--max-memory":
            self.assertIn(word, text)

    def test_hints_lead_here(self):
        for words in "annotate --stdio", "c2c report", "lock report", "kmem stat", "sched map", "script --itrace=b":
            self.assertIn(f"`perfdecode perf {words.split()[0]}".encode(),
                          run(*words.split(), "-i", EXAMPLE, expect=2, cwd=scratch()).stderr)
