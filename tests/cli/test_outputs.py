"""-o, terminals, closed pipes and signals."""
import fcntl
import os
import pty
import resource
import select
import signal
import subprocess
import termios
import time
import unittest

from support import scratch
from support.drivers.stand_in import (STAND_IN, WITHOUT_CALL, is_dead, script, stand_in, start, status_of, wait_for,
                                      worker_of)


class OutputFile(unittest.TestCase):
    def setUp(self):
        self.folder = scratch()
        self.out = self.folder / "out"
        self.out.write_text("old")

    def assert_holds(self, text):
        self.assertEqual({path.name: path.read_text() for path in self.folder.iterdir()}, {"out": text})

    def test_it_is_replaced_when_the_result_is_whole(self):
        for status in (0, 3):
            done = stand_in("script", "-o", self.out, script(f"say {status}", f"status {status}"))
            self.assertEqual((done.returncode, done.stdout), (status, b""))
            self.assert_holds(f"{status}\n")

    def test_it_is_left_alone_otherwise(self):
        for act, code in (("status 1", 1), ("status 4", 4), ("crash", 5), ("flood", 4)):
            stand_in("script", "--max-output=1M", "-o", self.out, script("say new", act), expect=code)
            self.assert_holds("old")

    def test_a_verdict_is_whole_whatever_it_says(self):
        bad, good = script("say : bad", "status 1"), script("say : good")
        stand_in("check", "-o", self.out, bad, good, expect=1)
        self.assert_holds(f"{bad}: bad\n{good}: good\n")

    def test_no_room(self):
        done = stand_in("script", "-o", self.out, script("flood 4"), expect=1,
                        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999)))
        self.assertIn(b"cannot write", done.stderr)
        self.assert_holds("old")
        for command in ("script", "check"):
            done = stand_in(command, "-o", "/dev/full", script("say : x"), expect=1)
            self.assertIn(b"No space left", done.stderr)

    def test_a_signal_leaves_nothing(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
            with self.subTest(number), start("script", "-o", self.out, "-", start_new_session=True,
                                             preexec_fn=default_signals) as process:
                process.stdin.write(b"flood 4\n")
                worker = worker_of(process.pid)
                os.killpg(process.pid, number)
                self.assertEqual((process.wait(), process.stderr.read()), (-number, b""))
                wait_for(lambda: is_dead(worker))
                self.assert_holds("old")

    def test_where_a_file_must_have_a_name(self):
        """Without access(), /proc seems absent, which leads where a lack of O_TMPFILE does."""
        self.out.unlink()
        command = [WITHOUT_CALL, "access,faccessat", STAND_IN, "script", "-o", self.out, "-"]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
            wait_for(lambda: os.listdir(self.folder))
            process.terminate()
            process.wait()
        self.assertEqual(os.listdir(self.folder), [])
        subprocess.run(command, input=b"say new\n", check=True)
        self.assert_holds("new\n")

    def test_it_is_never_the_input(self):
        source = script("say x")
        os.link(source, self.folder / "hard")
        (self.folder / "soft").symlink_to(source)
        for name in (source, self.folder / "hard", self.folder / "soft"):
            stand_in("repair", "-o", name, source, expect=2)
        with open(source, "r+b") as file:
            stand_in("repair", "-o", source, "-", stdin=file, expect=2)
            stand_in("repair", source, stdout=file, expect=2)
        self.assertEqual(source.read_text(), "say x\n")

    def test_it_is_never_a_part_of_the_input(self):
        recording = scratch()
        for name in ("data", "data.0"):
            (recording / name).write_text("say x\n")
        for name in ("data", "data.0", "data.1"):
            stand_in("repair", "-o", recording / name, recording, expect=2)
        stand_in("repair", "-o", recording / "repaired", recording, expect=0)

    def test_it_is_as_private_as_the_input(self):
        source = script("say x")
        for command, given, expected in (("script", 0o600, 0o600), ("script", 0o640, 0o600),
                                         ("script", 0o644, 0o644), ("repair", 0o644, 0o600)):
            self.out.unlink()
            source.chmod(given)
            stand_in(command, "-o", self.out, source, umask=0o022, expect=0)
            self.assertEqual(self.out.stat().st_mode & 0o777, expected)
        stand_in("script", "-o", self.out, source, umask=0o022, expect=0)
        self.assertEqual(self.out.stat().st_mode & 0o777, 0o600)

    def test_a_link_stays_a_link(self):
        link = scratch() / "link"
        link.symlink_to(self.out)
        stand_in("script", "-o", link, script("say new"), expect=0)
        self.assertTrue(link.is_symlink())
        self.assert_holds("new\n")

    def test_a_dangling_link_stays_and_its_target_is_created(self):
        self.out.unlink()
        links = scratch()
        (links / "first").symlink_to("second")
        (links / "second").symlink_to(os.path.relpath(self.out, links))
        (links / "nowhere").symlink_to(self.folder / "missing" / "out")
        stand_in("script", "-o", links / "first", script("say new"), expect=0)
        stand_in("script", "-o", links / "nowhere", script("say new"), expect=1)
        self.assertEqual([link.is_symlink() for link in links.iterdir()], [True] * 3)
        self.assert_holds("new\n")

    def test_names_for_standard_output(self):
        for name in ("-", "/dev/stdout"):
            self.assertEqual(stand_in("script", "-o", name, script("say x")).stdout, b"x\n")
            with open(self.out, "a") as file:
                stand_in("script", "-o", name, script("say x"), stdout=file, expect=0)
        self.assert_holds("oldx\nx\n")

    def test_a_fifo_is_written_in_place(self):
        os.mkfifo(self.folder / "fifo")
        with start("script", "-o", self.folder / "fifo", script("say x")):
            self.assertEqual((self.folder / "fifo").read_text(), "x\n")

    def test_a_place_that_cannot_be_written(self):
        for name in (self.folder / "no" / "out", self.folder, self.out / "x", f"{self.folder}/new/"):
            self.assertIn(b"cannot write", stand_in("script", "-o", name, script(), expect=1).stderr)


def default_signals():
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


class Pipes(unittest.TestCase):
    def test_a_closed_pipe_ends_it_quietly(self):
        with start("script", script("flood")) as process:
            process.stdout.read(1)
            worker = worker_of(process.pid)
            process.stdout.close()
            self.assertEqual((process.wait(), process.stderr.read()), (-signal.SIGPIPE, b""))
            self.assertEqual(status_of(worker), {})

    def test_a_pipe_that_does_not_block_loses_nothing(self):
        done = stand_in("script", script("flood 64"), preexec_fn=lambda: os.set_blocking(1, False))
        self.assertEqual((done.returncode, len(done.stdout)), (0, 64 << 16))

    def test_stopping_and_continuing_costs_no_time(self):
        with start("script", "--max-time=2", "-", start_new_session=True) as process:
            worker = worker_of(process.pid)
            os.killpg(process.pid, signal.SIGSTOP)
            wait_for(lambda: status_of(worker)["State"][0] == "T")
            time.sleep(2.1)
            os.killpg(process.pid, signal.SIGCONT)
            self.assertEqual(process.communicate(b"say on\n"), (b"on\n", b""))
            self.assertEqual(process.returncode, 0)

    def test_an_ignored_sigchld_hides_no_crash(self):
        done = stand_in("script", script("probe fork"), expect=5,
                        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
        self.assertIn(b"policy-violation", done.stderr)

    def test_a_problem_is_shown_once_where_both_streams_meet(self):
        missing = scratch() / "missing"
        apart, together = stand_in(missing), stand_in(missing, stderr=subprocess.STDOUT)
        self.assertEqual([text.count(b"cannot open")
                          for text in (apart.stdout, apart.stderr, together.stdout)], [1, 1, 1])


class Terminal(unittest.TestCase):
    def setUp(self):
        self.screen, self.terminal = pty.openpty()
        self.addCleanup(os.close, self.screen)
        self.addCleanup(os.close, self.terminal)

    def read_until(self, ending):
        shown = b""
        while ending not in shown:
            self.assertTrue(select.select([self.screen], [], [], 60)[0], shown)
            shown += os.read(self.screen, 1)
        return shown

    def test_binary_is_refused(self):
        for command in ("repair", "pprof", "flamegraph"):
            for options in ({"stdout": self.terminal}, {}):
                name = [] if options else ["-o", os.ttyname(self.terminal)]
                done = stand_in(command, *name, script("say x"), expect=2, **options)
                self.assertIn(b"not for a terminal", done.stderr)

    def test_it_is_not_read(self):
        self.assertIn(b"terminal", stand_in("-", stdin=self.terminal, expect=1).stderr)

    def test_progress_is_shown_and_cleared_by_ctrl_c(self):
        folder = scratch()
        (folder / "data").write_text("parts\nhang\n")
        (folder / "data.0").write_bytes(b"x" * (3 << 20))

        def take_terminal():
            default_signals()
            fcntl.ioctl(2, termios.TIOCSCTTY, 0)
        with start("script", "-o", folder / "out", "--max-time=60", folder, stderr=self.terminal,
                   env={"TERM": "xterm"}, start_new_session=True, preexec_fn=take_terminal) as process:
            self.assertRegex(self.read_until(b"%)"), rb"\rperfdecode: read [\d.]+ MiB \(\d+%\)")
            os.write(self.screen, b"\x03")
            self.assertEqual(process.wait(), -signal.SIGINT)
            self.read_until(b"\r\x1b[K")
