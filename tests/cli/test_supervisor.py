"""A worker that has been taken over: it hangs, floods, crashes, lies and writes escapes."""
import base64
import fcntl
import json
import os
import re
import signal
import struct
import termios
import unittest

from support import scratch
from support.drivers.stand_in import is_dead, script, stand_in, start, status_of, wait_for, worker_of

READY, SETUP_FAILED, PROGRESS, WAIT, SPOOL_BYTES, SPOOL, PART, FILE, PROBLEM, DONE = range(1, 11)


def packet(kind, body=b""):
    return (bytes([kind]) + body).hex()


def problem(code=b"a-code", message=b"text", severity=1):
    return packet(PROBLEM, struct.pack("<BIQQQ", severity, 0, 0, 0, 1) + code + b"\0" + message + b"\0")


def file_request(kind=0, id_size=0, path=b"/x\0"):
    return packet(FILE, struct.pack("<BIiBB", kind, 0, 0, 0, id_size) + bytes(id_size) + path)


class Endings(unittest.TestCase):
    def ends(self, code, exit_code, *acts, options=()):
        """Half a result comes first. The supervisor must drop it, and give one object of its own."""
        done = stand_in("summary", "--json", *options, script('write 7b22', *acts), expect=exit_code)
        self.assertEqual(done.stdout.count(b"\n"), 1)
        verdict = json.loads(done.stdout)
        self.assertEqual((verdict["schema"], verdict["status"], verdict["samples"]),
                         (1, {4: "limit", 5: "failed"}[exit_code], 0))
        self.assertEqual([(p["code"], p["severity"]) for p in verdict["problems"]], [(code, "fatal")])
        self.assertIn(code.encode(), done.stderr)
        return verdict["problems"][0]["message"]

    def test_hanging(self):
        self.assertIn("--max-time", self.ends("time-limit", 4, "hang", options=["--max-time=0.1"]))

    def test_spinning(self):
        self.ends("time-limit", 4, "spin", options=["--max-time=100ms"])

    def test_hanging_after_its_verdict(self):
        self.ends("time-limit", 4, "send " + packet(DONE, b"\0"), "hang", options=["--max-time=0.1"])

    def test_chattering(self):
        self.ends("time-limit", 4, "send-forever " + packet(PROGRESS, bytes(8)),
                  options=["--max-time=0.1"])

    def test_flooding(self):
        self.assertIn("--max-output", self.ends("output-limit", 4, "flood", options=["--max-output=1M"]))

    def test_flooding_a_verdict_with_no_limit_set(self):
        self.ends("output-limit", 4, "flood")

    def test_crashing(self):
        self.ends("worker-crashed", 5, "crash")

    def test_crashing_after_its_verdict(self):
        self.ends("worker-crashed", 5, "send " + packet(DONE, b"\0"), "crash")

    def test_leaving_early(self):
        for code in (0, 3):
            self.ends("worker-crashed", 5, f"exit {code}")

    def test_malformed_messages(self):
        for name, message in {
            "empty": "", "kind 0": packet(0), "unknown kind": packet(200),
            "short": packet(PROGRESS, b"1234"), "long": packet(PROGRESS, bytes(9)),
            "huge": packet(SPOOL_BYTES, bytes(20000)),
            "status 2": packet(DONE, b"\2"), "status 5": packet(DONE, b"\5"),
            "severity": problem(severity=3), "no code": problem(code=b""),
            "escape in code": problem(code=b"\x1b[2J"), "long code": problem(code=b"a" * 40),
            "long text": problem(message=b"a" * 512), "file kind": file_request(kind=3),
            "build id": file_request(id_size=200), "endless path": file_request(path=b"x" * 5000),
        }.items():
            with self.subTest(name):
                self.assertIn("malformed", self.ends("protocol-violation", 5, "send " + message))

    def test_an_empty_message_is_malformed_even_if_its_sender_has_left(self):
        for acts in ("send \n", "send \nexit 0\n", f"send {packet(DONE, bytes(1))}\nsend \nexit 0\n"):
            with self.subTest(acts), start("script", "-") as process:
                process.stdin.write(b"say ready\n")
                self.assertEqual(process.stdout.readline(), b"ready\n")
                worker = worker_of(process.pid)
                # The supervisor must pass the acts on, and then be stopped while the worker obeys them.
                os.kill(worker, signal.SIGSTOP)
                wait_for(lambda: status_of(worker)["State"][0] == "T")
                process.stdin.write(acts.encode() + b"end\n")
                wait_for(lambda: fcntl.ioctl(process.stdin, termios.FIONREAD, bytes(4)) == bytes(4) and
                         status_of(process.pid)["State"][0] == "S")
                process.send_signal(signal.SIGSTOP)
                wait_for(lambda: status_of(process.pid)["State"][0] == "T")
                os.kill(worker, signal.SIGCONT)
                wait_for(lambda: is_dead(worker))
                process.send_signal(signal.SIGCONT)
                self.assertIn(b"malformed", process.stderr.read())
                self.assertEqual(process.wait(), 5)

    def test_messages_out_of_turn(self):
        for message in (packet(READY), packet(SETUP_FAILED, bytes(3)), packet(SPOOL), packet(WAIT),
                        packet(SPOOL_BYTES, b"x"), packet(PART, struct.pack("<I", 0)),
                        packet(PART, struct.pack("<I", 1)), packet(DONE, b"\0")):
            with self.subTest(message):
                self.ends("protocol-violation", 5, "say x", "send " + message)

    def test_endless_problems(self):
        self.ends("protocol-violation", 5, "send-forever " + problem())

    def test_asking_without_listening(self):
        self.ends("protocol-violation", 5, "send-forever " + file_request())

    def test_a_verdict_of_two_lines(self):
        self.ends("protocol-violation", 5, "say }", "say {}")


class Output(unittest.TestCase):
    NASTY = b"a\x1b[2J\r\x07\x7f\xc2\x9b\xe2\x80\xae\xff\t\xc3\xa9\n\xe2\x82"

    def test_the_status_is_the_exit_code(self):
        for status in (0, 1, 3, 4):
            stand_in("script", script(f"status {status}"), expect=status)

    def test_text_is_escaped(self):
        self.assertEqual(stand_in("script", script("write " + self.NASTY.hex())).stdout.decode(),
                         "a\\x1b[2J\\x0d\\x07\\x7f\\u009b\\u202e\\xff\té\n\\xe2\\x82")

    def test_json_stays_json(self):
        done = stand_in("records", script("write " + b'"\x1b\xff\xe2\x80\xae"'.hex()))
        self.assertTrue(done.stdout.isascii())
        self.assertEqual(json.loads(done.stdout), "\x1b\\xff\u202e")

    def test_problems_are_escaped(self):
        done = stand_in("script", script("problem " + b"x\x1b[2J\nperfdecode: y".hex()))
        self.assertRegex(done.stderr, rb"\A[^\n]*x\\x1b\[2J\\x0aperfdecode: y \[made-up\]\n\Z")

    def test_binary_passes_as_it_is(self):
        for command in ("repair", "pprof"):
            self.assertEqual(stand_in(command, script("write " + self.NASTY.hex())).stdout, self.NASTY)

    def test_page_data_cannot_become_markup(self):
        empty = stand_in("flamegraph", script(), expect=0).stdout
        for data in (b"</script><script>alert(1)//"[:size] for size in (25, 26, 27)):
            acts = ["write " + data[at:at + 4].hex() for at in range(0, len(data), 4)]
            page = stand_in("flamegraph", script(*acts), expect=0).stdout
            self.assertEqual(page.replace(base64.b64encode(data), b"", 1), empty)
            self.assertNotEqual(page, empty)

    def test_a_flood_stops_at_a_whole_line_under_the_limit(self):
        done = stand_in("script", "--max-output=100000", script("flood"), expect=4)
        self.assertEqual(done.stdout, (b"x" * 63 + b"\n") * (100000 // 64))

    def test_output_of_exactly_the_limit_passes(self):
        self.assertEqual(len(stand_in("script", "--max-output=128K", script("flood 2"), expect=0).stdout),
                         128 << 10)

    def test_check_gives_each_input_its_line_and_the_highest_code(self):
        inputs = [script("say : first"), script("say : forged", "crash"), scratch() / "missing",
                  script("say : one", "say : two"), script("say .other: complete"),
                  script("say : last", "status 3")]
        lines = stand_in("check", *inputs, expect=5).stdout.decode().splitlines()
        self.assertEqual([line.split(" (")[0] for line in lines],
                         [f"{path}: {word}" for path, word in
                          zip(inputs, ["first", "failed", "invalid", "failed", "failed", "last"])])

    def test_a_json_verdict_cannot_name_another_input(self):
        for forged, status in (('{"status": "x", "input": "other", "input": ""}', "x"),
                               ('{"status": "x", "input": "other"}', "failed"),
                               ('{"status": "x", "input": "other"} {"a": 1, "input": ""}', "failed"),
                               ('{"status": "x", "input": "other", "a": {"b": 1, "input": ""}', "failed"),
                               ('{"status": "x", "input": "other\\", "input": ""}', "failed")):
            with self.subTest(forged):
                path = script("say " + forged)
                verdict = json.loads(stand_in("check", "--json", path).stdout)
                self.assertEqual((verdict["input"], verdict["status"]), (str(path), status))
