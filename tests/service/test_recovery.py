"""Faults around the service cost it no more than they must, and leave nothing behind."""
import contextlib
import email.utils
import json
import os
import pty
import re
import select
import socket
import subprocess
import time
import unittest

from support.drivers.service import PATIENCE, Client, copy_of_product, open_folder, serving
from support.drivers.stand_in import wait_for
from support.inputs import uploads

CHECK = "/v1/check"
MORE_THAN_THE_POOL = 40  # of spool files that are made in advance


class Spool(unittest.TestCase):
    def test_it_recovers_when_files_can_be_made_again(self):
        folder, data = open_folder(), uploads.recording()
        with serving("--spool-dir", folder) as server:
            for is_probed in True, False:
                folder.chmod(0)
                errors = [server.post(CHECK, data).error for _ in range(MORE_THAN_THE_POOL)]
                self.assertEqual(errors[-1], (503, "spool-full"))
                self.assertEqual(server.get("/readyz").error, (503, "not-ready"))
                folder.chmod(0o777)
                if is_probed:
                    wait_for(lambda: server.get("/readyz").status == 200)
                else:  # an order for a file may be on its way
                    server.post(CHECK, data)
                self.assertEqual({server.post(CHECK, data).status for _ in range(MORE_THAN_THE_POOL)}, {200})

    def test_a_stalled_spawner_holds_up_only_the_uploads(self):
        with serving("--workers=64") as server:
            with server.spawner_stopped():
                waiting = [server.send(CHECK, uploads.recording(count)) for count in range(1, 61)]
                for connection in waiting[::2]:
                    connection.shutdown(socket.SHUT_WR)
                for target in "/healthz", "/readyz", "/":
                    self.assertEqual(server.get(target).status, 200)
            self.assertEqual([server.finish(each, CHECK).json()["samples"] for each in waiting],
                             list(range(1, 61)))

    def test_probes_answer_during_the_readiness_check(self):
        program = copy_of_product()
        with serving(program=[program]) as server:
            program.chmod(0o644)
            self.assertEqual(server.post(CHECK, b"x").error, (500, "sandbox-unavailable"))
            with server.spawner_stopped():
                program.chmod(0o755)
                for _ in range(MORE_THAN_THE_POOL):
                    self.assertEqual(server.get("/readyz").error, (503, "not-ready"))
            wait_for(lambda: server.get("/readyz").status == 200)


class Log(unittest.TestCase):
    REQUESTS = 4000

    @contextlib.contextmanager
    def logging_to(self, reader, writer, user):
        process = subprocess.Popen([copy_of_product(), "serve", "--listen=127.0.0.1:0"], stderr=writer, user=user)
        try:
            with open(reader, "rb", closefd=False) as lines:
                port = re.search(rb"127\.0\.0\.1:(\d+)", lines.readline())[1]
                yield Client(int(port)), lines
            process.terminate()
            self.assertEqual(process.wait(PATIENCE), 0)
            self.assertTrue(os.get_blocking(writer), "others may share the descriptor")
        finally:
            process.kill()
            process.wait()
            os.close(reader)
            os.close(writer)

    def flood(self, client):
        with client.connect() as connection, connection.makefile("rb") as replies:
            for _ in range(self.REQUESTS):
                connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n")
                while (line := replies.readline()) != b"ok\n":
                    self.assertTrue(line)

    def test_an_unread_log_costs_only_lines_and_they_are_counted(self):
        def sockets():
            return [end.detach() for end in socket.socketpair()]

        stranger = 65534 if os.getuid() == 0 else None  # who may not open our pipe anew
        for make, user in (os.pipe, None), (os.pipe, stranger), (sockets, None), (pty.openpty, None):
            with self.subTest(make.__name__, user=user), self.logging_to(*make(), user) as (client, lines):
                self.flood(client)
                self.assertEqual(client.post(CHECK, uploads.recording()).status, 200)
                self.assertGreater(client.metrics()["log_lines_dropped_total"], 0)
                written = 0
                while (entry := json.loads(lines.readline()))["event"] == "request":
                    written += 1
                self.assertEqual((entry["event"], written + entry["count"]),
                                 ("lines-dropped", self.REQUESTS + 2))
                self.assertEqual(client.metrics()["log_lines_dropped_total"], entry["count"])
                self.flood(client)  # nor does it keep the service from stopping


class HalfClose(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(serving("--workers=1", "--max-time=none", "--header-timeout=none"))
        cls.enterClassContext(cls.server.connect())  # libmicrohttpd is kinder to its oldest connection

    def send_and_shut(self, data, version=b"1.1", copies=1):
        connection = self.enterContext(self.server.connect())
        connection.sendall(b"PUT /v1/check HTTP/%b\r\nHost: x\r\nContent-Length: %d\r\n\r\n%b"
                           % (version, len(data), data) * copies)
        connection.shutdown(socket.SHUT_WR)
        return connection

    def test_a_whole_request_gets_its_reply(self):
        for count in 1, 4000, 300_000:
            for version in b"1.0", b"1.1":
                connection = self.send_and_shut(uploads.recording(count), version)
                self.assertEqual(self.server.finish(connection, CHECK).json()["samples"], count)

    def test_so_do_pipelined_requests(self):
        replies = self.send_and_shut(uploads.recording(), copies=3).makefile("rb").read()
        self.assertEqual(len(re.findall(rb"(?m)^HTTP/1.1 200 OK\r$", replies)), 3)

    def test_half_a_request_is_dropped(self):
        with self.server.begin(CHECK, 100) as connection:
            connection.sendall(bytes(50))
            connection.shutdown(socket.SHUT_WR)
            self.assertEqual(connection.recv(1), b"")
        self.server.wait_for_metric("spool_bytes", 0)

    def test_a_long_wait_ends_in_the_right_status(self):
        with self.server.occupy(CHECK)[0]:
            waiting = [self.send_and_shut(data) for data in (uploads.recording(), b"not a recording at all")]
            self.server.wait_for_metric("queue_length", 2)
            self.assertEqual(select.select(waiting, [], [], 1.5)[0], [], "nothing comes before the status is known")
        self.assertEqual([self.server.finish(each, CHECK).error for each in waiting],
                         [(200, None), (415, "not-perf-data")])

    def test_a_client_that_resets_later_still_frees_its_worker(self):
        connection, _ = self.server.occupy(CHECK)
        with connection:
            connection.shutdown(socket.SHUT_WR)
            self.assertEqual(self.server.metrics()["workers_busy"], 1)
        self.server.wait_for_metric("workers_busy", 0)

    def test_a_client_that_has_gone_leaves_nothing_behind(self):
        with self.server.occupy(CHECK)[0]:
            self.server.send("/v1/records", uploads.recording(20_000)).close()
            self.server.wait_for_metric("queue_length", 1)
        for name in "queue_length", "workers_busy", "spool_bytes":
            self.server.wait_for_metric(name, 0)


class Date(unittest.TestCase):
    def test_every_kind_of_reply_has_the_time(self):
        with serving("--max-upload=1K", env={"TZ": "XYZ-9"}) as server:
            start = int(time.time()) - 1
            replies = [server.get("/"), server.post(CHECK, uploads.recording()),
                       server.post(CHECK, bytes(2000)), server.post(CHECK, [bytes(2000)])]
            for reply in replies:
                date = email.utils.parsedate_to_datetime(reply.headers["Date"])
                self.assertEqual(email.utils.format_datetime(date, usegmt=True), reply.headers["Date"])
                self.assertTrue(start <= date.timestamp() <= time.time(), date)


if __name__ == "__main__":
    unittest.main()
