"""--debuginfod with elfutils' own client, against servers that misbehave."""
import contextlib
import http.server
import os
import pathlib
import socket
import struct
import subprocess
import threading
import unittest

from support import PERFDECODE, need_program, run, scratch
from support.drivers.stand_in import wait_for
from support.inputs.libraries import library
from support.inputs.probe import BASE, Probe, build_id, file_offsets, functions, parse_script

MEGABYTE = 1 << 20
COUNT = 6
NAMES = [f"work{number}" for number in range(COUNT)]


class Handler(http.server.BaseHTTPRequestHandler):
    """Its methods are the ways to answer."""

    def do_GET(self):
        _, _, identity, kind = self.path.split("/")
        number = list(self.server.files).index(identity)
        self.server.asked.append((number, kind))
        self.file = self.server.files[identity]
        with contextlib.suppress(OSError):
            self.server.behaviour(number, kind)(self)

    def log_message(self, *_):
        pass

    def begin(self, status, length=None):
        self.send_response(status)
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()

    def give(self, padding=0):
        self.begin(200, len(self.file) + padding)
        self.wfile.write(self.file + bytes(padding))

    def give_a_megabyte(self):
        self.give(MEGABYTE)

    def refuse(self):
        self.begin(406, 0)  # as debuginfod does for a file over the client's limit

    def fail(self):
        """Resets the connection. The client takes an HTTP error for a file that is not there."""
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.rfile.close()
        self.connection.close()

    def stay_silent(self):
        self.server.ended.wait()

    def flood_with_no_length(self):
        self.begin(200)
        for _ in range(64):
            self.wfile.write(bytes(MEGABYTE))

    def drip(self):
        """Faster than the 100 KB a second at which the client gives up by itself."""
        self.begin(200)
        while not self.server.ended.wait(0.05):
            self.wfile.write(bytes(20_000))

    def stall_after_a_megabyte(self):
        self.begin(200)
        self.wfile.write(bytes(MEGABYTE))
        self.stay_silent()


class Limits(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        need_program("debuginfod-find")
        probe, cls.files = Probe(), {}
        for number, name in enumerate(NAMES):
            path, start = library(f"void {name}(void) {{}}", "-g"), BASE + (number << 24)
            cls.files[build_id(path).hex()] = path.read_bytes()
            probe.map(f"/lib{number}.so", start, 1 << 24, 0, build_id(path))
            probe.sample(start + file_offsets(path, [functions(path)[name].start])[0])
        cls.recording = probe.file()

    def serve(self, behaviour):
        """`behaviour(number of the library, kind of file)` gives a method of the handler."""
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        vars(self.server).update(files=self.files, behaviour=behaviour, asked=[], ended=threading.Event())
        threading.Thread(target=self.server.serve_forever, args=(0.01,)).start()
        for step in (self.server.server_close, self.server.shutdown, self.server.ended.set):
            self.addCleanup(step)
        self.cache = scratch()
        return {"PATH": os.environ["PATH"], "DEBUGINFOD_CACHE_PATH": self.cache,
                "DEBUGINFOD_URLS": f"http://127.0.0.1:{self.server.server_port}"}

    def names(self, behaviour, *options, **variables):
        done = run("script", "--debuginfod", *options, "-", input=self.recording,
                   env=self.serve(behaviour) | variables, expect=0)
        self.messages = done.stderr.decode()
        return [stack[0].name for stack in parse_script(done.stdout.decode())]

    def stored(self):
        return sum(path.stat().st_size for path in self.cache.rglob("*") if path.is_file())

    def test_many_files_share_the_spool_limit(self):
        names = self.names(lambda *_: Handler.give_a_megabyte, "--max-spool=3M")
        self.assertEqual(names, NAMES[:2] + [None] * 4)
        self.assertLessEqual(self.stored(), 3 * MEGABYTE)
        self.assertEqual(self.messages.count("--max-spool"), 1, self.messages)

    def test_a_file_of_no_stated_length_costs_only_its_names(self):
        names = self.names(lambda number, _: Handler.give if number else Handler.flood_with_no_length,
                           "--max-spool=1M")
        self.assertEqual(names, [None] + NAMES[1:])
        self.assertLessEqual(self.stored(), MEGABYTE)
        self.assertIn("--max-spool", self.messages)

    def test_what_an_ended_client_leaves_counts_too(self):
        self.names(lambda *_: Handler.stall_after_a_megabyte, "--max-spool=2500K", "--max-time=8")
        self.assertLessEqual(self.stored(), 2500 << 10)

    def test_refusals_and_errors_cost_only_those_names(self):
        for trouble in (Handler.refuse, Handler.fail):
            with self.subTest(trouble.__name__):
                names = self.names(lambda number, _: trouble if number < 4 else Handler.give)
                self.assertEqual(names, [None] * 4 + NAMES[4:])
                self.assertEqual(self.messages.count("debuginfod-failed"), 1, self.messages)

    def test_the_executable_stands_in_for_refused_debug_information(self):
        names = self.names(lambda _, kind: Handler.refuse if kind == "debuginfo" else Handler.give)
        self.assertEqual(names, NAMES)
        self.assertEqual(len(self.server.asked), len(set(self.server.asked)))

    def test_a_passing_error_is_tried_again(self):
        self.assertEqual(self.names(lambda *_: Handler.give if self.server.asked[1:] else Handler.fail), NAMES)
        self.assertEqual(self.server.asked[:2], [(0, "debuginfo")] * 2)

    def test_a_silent_or_dripping_server_does_not_use_up_the_time_limit(self):
        for trouble in (Handler.stay_silent, Handler.drip):
            with self.subTest(trouble.__name__):
                names = self.names(lambda *_: trouble, "--max-time=5", DEBUGINFOD_TIMEOUT="0")
                self.assertEqual(names, [None] * COUNT)
                self.assertIn("--max-time", self.messages)

    def test_a_file_that_never_comes_leaves_time_for_the_others(self):
        for trouble in (Handler.stay_silent, Handler.drip):
            with self.subTest(trouble.__name__):
                names = self.names(lambda number, _: Handler.give if number else trouble, "--max-time=40")
                self.assertEqual(names, [None] + NAMES[1:])

    def test_the_users_lower_limit_holds(self):
        names = self.names(lambda number, _: Handler.give if number else Handler.give_a_megabyte,
                           DEBUGINFOD_MAXSIZE="500000")
        self.assertEqual(names, [None] + NAMES[1:])

    def test_no_limit_is_no_trouble(self):
        self.assertEqual(self.names(lambda *_: Handler.give, "--max-time=none", "--max-spool=none"), NAMES)

    def test_neither_process_holds_the_recording_or_the_output(self):
        def children_of(pid):
            return pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()

        folder = scratch()
        (folder / "in").write_bytes(self.recording)
        with open(folder / "in", "rb") as recording, open(folder / "out", "wb") as output:
            supervisor = self.enterContext(subprocess.Popen(
                [PERFDECODE, "script", "--debuginfod", "-"], stdin=recording, stdout=output, stderr=output,
                env=self.serve(lambda *_: Handler.stay_silent)))
        self.addCleanup(supervisor.kill)
        wait_for(lambda: self.server.asked)
        [fetcher] = filter(children_of, children_of(supervisor.pid))
        for pid in (fetcher, *children_of(fetcher)):
            held = [os.readlink(link) for link in pathlib.Path(f"/proc/{pid}/fd").iterdir()]
            self.assertEqual([path for path in held if path.startswith(str(folder))], [])
