"""How an input reaches the worker: files, streams, spooling and directories."""
import json
import os
import resource
import socket
import subprocess
import unittest

from support import scratch
from support.drivers.stand_in import STAND_IN, WITHOUT_CALL, script, stand_in, start, worker_of


def problem_of(done):
    return json.loads(done.stdout)["problems"][0]


class Streams(unittest.TestCase):
    def test_an_input_that_cannot_be_opened(self):
        name = scratch() / 'no"such\x1b[2J\n'
        done = stand_in("check", "--json", name, expect=1)
        self.assertEqual(json.loads(done.stdout)["input"], str(name))
        self.assertEqual(problem_of(done)["code"], "cannot-read")
        for output in (done.stdout, done.stderr, stand_in("check", name).stdout):
            self.assertRegex(output, rb"\A[ -~]*cannot-read[ -~]*\n\Z")

    def test_standard_input_is_read_from_where_it_stands(self):
        with open(script("say 1", "say 2"), "rb", buffering=0) as file:
            file.seek(6)
            self.assertEqual(stand_in("script", "-", stdin=file).stdout, b"2\n")

    def test_a_stream_is_decoded_as_it_arrives_even_if_it_does_not_block(self):
        ours, theirs = socket.socketpair()
        theirs.setblocking(False)
        with ours, theirs, start("script", "-", stdin=theirs) as process:
            for word in (b"one\n", b"two\n"):
                ours.sendall(b"say " + word)
                self.assertEqual(process.stdout.readline(), word)
            ours.close()
            self.assertEqual(process.wait(), 0)

    def test_a_fifo_waits_for_its_writer(self):
        fifo = scratch() / "fifo"
        os.mkfifo(fifo)
        with start("script", fifo) as process:
            worker_of(process.pid)
            fifo.write_text("say late\n")
            self.assertEqual(process.communicate(), (b"late\n", b""))

    def test_a_fifo_with_no_writer_meets_the_time_limit(self):
        fifo = scratch() / "fifo"
        os.mkfifo(fifo)
        stand_in("script", "--max-time=0.1", fifo, expect=4)

    def test_closed_standard_descriptors(self):
        for closing, code in (("<&-", 0), ("2>&-", 0), (">&-", 1)):
            done = subprocess.run(["sh", "-c", f'"$0" script "$1" {closing}', STAND_IN, script("say x")],
                                  capture_output=True)
            self.assertEqual(done.returncode, code, closing)


class Spooling(unittest.TestCase):
    STREAM = b"status 0\n" * 2000 + b"spool\nend\n" + bytes(range(256)) * 8000

    def spool(self, folder, *options, expect):
        return stand_in("repair", *options, "-", input=self.STREAM, expect=expect,
                        env={"TMPDIR": str(folder)})

    def test_on_disk_with_no_name(self):
        folder = scratch()
        self.assertEqual(self.spool(folder, "--max-memory=1M", expect=0).stdout, self.STREAM)
        self.assertEqual(os.listdir(folder), [])

    def test_in_memory_where_there_is_no_disk(self):
        self.assertEqual(self.spool("/nonexistent", expect=0).stdout, self.STREAM)
        self.assertIn(b"--max-memory", self.spool("/nonexistent", "--max-memory=1M", expect=4).stderr)

    def test_its_limit(self):
        self.spool(scratch(), f"--max-spool={len(self.STREAM)}", expect=0)
        done = self.spool(scratch(), f"--max-spool={len(self.STREAM) - 1}", expect=4)
        self.assertIn(b"--max-spool", done.stderr)

    def test_a_stalled_stream_meets_the_time_limit(self):
        ours, theirs = socket.socketpair()
        with ours, theirs:
            ours.sendall(b"spool\n")
            stand_in("repair", "--max-time=0.2", "-", stdin=theirs, expect=4)


class Directories(unittest.TestCase):
    def directory(self, numbers):
        folder = scratch()
        (folder / "data").write_text("parts\n")
        for number in numbers:
            (folder / f"data.{number}").write_text(f"part {number}\n")
        return folder

    def test_parts_come_in_the_order_of_their_numbers(self):
        folder = self.directory([10, 2, 0, "01", "x", "3.old", "", 2 ** 32])
        self.assertEqual(stand_in("script", folder).stdout, b"0:part 0\n2:part 2\n10:part 10\n")

    def test_4096_parts_need_few_descriptors_and_one_more_is_a_limit(self):
        folder = self.directory(range(4096))
        done = stand_in("script", folder, expect=0,
                        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
        self.assertEqual(done.stdout.decode(), "".join(f"{n}:part {n}\n" for n in range(4096)))
        (folder / "data.4096").touch()
        self.assertEqual(problem_of(stand_in("check", "--json", folder, expect=4))["code"], "part-limit")

    def test_no_part_leads_outside_or_blocks(self):
        folder, secret = self.directory([4]), script("secret")
        (folder / "data.0").symlink_to(secret)
        (folder / "data.1").symlink_to(os.path.relpath(secret, folder))
        os.mkfifo(folder / "data.2")
        (folder / "data.3").mkdir()
        expected = b"".join(b"%d:unreadable\n" % n for n in range(4)) + b"4:part 4\n"
        self.assertEqual(stand_in("script", folder).stdout, expected)
        self.assertEqual(subprocess.check_output([WITHOUT_CALL, "openat2", STAND_IN, "script", folder]),
                         expected)

    def test_nor_does_the_data_file(self):
        for make in (lambda path: None, os.mkfifo, lambda path: path.symlink_to(script("say x"))):
            folder = scratch()
            make(folder / "data")
            done = stand_in("check", "--json", folder, expect=1)
            self.assertIn("--threads", problem_of(done)["message"])
