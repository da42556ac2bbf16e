"""Each limit, and what becomes of clients and workers that misbehave."""
import pathlib
import re
import select
import socket
import time
import unittest

from support import PERFDECODE, ROOT
from support.drivers.service import children_of, kibibytes, reset_on_close, serving
from support.drivers.stand_in import wait_for
from support.inputs import uploads

CHECK = "/v1/check"
EXPECT = "Expect: 100-continue"


class Limits(unittest.TestCase):
    def serve(self, *arguments, **options):
        return self.enterContext(serving(*arguments, **options))

    def occupy(self, server):
        """A request whose worker stays busy until its client leaves."""
        return self.enterContext(server.occupy("/v1/summary")[0])

    def assert_refused_before_the_upload(self, server, length, error):
        connection = server.begin(CHECK, length, EXPECT)
        self.assertEqual(connection.recv(12, socket.MSG_PEEK), b"HTTP/1.1 %d" % error[0])
        self.assertEqual(server.finish(connection, CHECK).error, error)

    def assert_idle_and_well(self, server):
        server.wait_for_metric("workers_busy", 0)
        server.wait_for_metric("spool_bytes", 0)
        wait_for(lambda: not server.supervisors())
        self.assertEqual(server.post(CHECK, uploads.recording(4)).json()["samples"], 4)

    def test_the_defaults(self):
        server = self.serve()
        self.assert_refused_before_the_upload(server, 2**30 + 1, (413, "upload-too-large"))
        self.assertEqual(server.metrics()["queue_limit"], 64)
        self.assertEqual(server.post(CHECK, uploads.bomb()).error, (422, "expansion-limit"))

    def test_upload_size(self):
        data = uploads.recording(100)
        server = self.serve(env={"PERFDECODE_MAX_UPLOAD": str(len(data))})
        too_large = (413, "upload-too-large")
        self.assertEqual(server.post(CHECK, data).status, 200)
        self.assertEqual(server.post(CHECK, [data]).status, 200)
        self.assert_refused_before_the_upload(server, len(data) + 1, too_large)
        self.assertEqual(server.post(CHECK, [data, b"x"]).error, too_large)
        # These clients send everything before they read.
        self.assertEqual(server.post(CHECK, bytes(20 << 20)).error, too_large)
        self.assertEqual(server.post(CHECK, [bytes(1 << 20)] * 20).error, too_large)
        self.assert_idle_and_well(server)

    def test_decoding_limits_never_give_a_cut_off_200(self):
        for option, target, data, code in [
                ("--max-time=100ms", "/v1/summary", uploads.slow(), "time-limit"),
                ("--max-output=1M", "/v1/records", uploads.recording(50000), "output-limit"),
                ("--max-memory=16K", "/v1/folded", uploads.recording(), "memory-limit"),
                ("--max-expansion=1M", "/v1/script", uploads.slow(), "expansion-limit")]:
            with self.subTest(code), serving(option) as server:
                reply = server.post(target, data)
                self.assertEqual(reply.error, (422, code))
                self.assertEqual(reply.headers["Perfdecode-Status"], "limit")
                self.assertIn(option.split("=")[0], reply.json()["detail"])

    def test_the_kernels_limits_fit_the_pod(self):
        """They alone hold a worker and an unpacker that an upload has taken over."""
        pod = (ROOT / "deploy/deployment.yaml").read_text()
        setting = dict(re.findall(r'PERFDECODE_(\w+), value: "?(\w+)', pod))
        server = self.serve("--max-memory", setting["MAX_MEMORY"])
        self.occupy(server)  # the upload is compressed, so an unpacker stands by

        def address_spaces():
            texts = [pathlib.Path(f"/proc/{pid}/limits").read_text() for pid in children_of(server.supervisors()[0])]
            found = [int(size) >> 20 for text in texts for size in re.findall(r"Max address space +(\d+)", text)]
            return found if len(found) == 2 else None

        mebibytes = wait_for(address_spaces)
        self.assertEqual(setting["MAX_MEMORY"], "1GiB")
        self.assertLessEqual(max(mebibytes), 1024 + 64)
        self.assertLessEqual(int(setting["WORKERS"]) * sum(mebibytes) + 256,
                             int(re.search(r"limits: \{memory: (\d+)Mi", pod)[1]))

    def test_spool_space_counts_uploads_and_replies(self):
        server = self.serve("--max-spool=1M")
        full = (503, "spool-full")
        with server.begin(CHECK, 900_000) as holder:
            holder.sendall(bytes(800_000))
            server.wait_for_metric("spool_bytes", 800_000)
            self.assert_refused_before_the_upload(server, 300_000, full)
            self.assertEqual(server.post(CHECK, [bytes(100_000)] * 3).error, full)
        server.wait_for_metric("spool_bytes", 0)
        self.assertEqual(server.post("/v1/records", uploads.recording(20000)).error, full)
        self.assert_idle_and_well(server)

    def test_a_disk_that_takes_no_more_is_a_full_spool(self):
        server = self.serve(program=["prlimit", "--fsize=1000000", PERFDECODE])
        self.assertEqual(server.post(CHECK, bytes(2_000_000)).error, (503, "spool-full"))
        self.assert_idle_and_well(server)

    def test_the_queue(self):
        server = self.serve("--workers=1", "--queue=2")
        busy = self.occupy(server)
        late = server.begin(CHECK, 1, EXPECT)
        self.assertIn(b"100 Continue", late.recv(100))
        leaver = reset_on_close(server.send(CHECK, uploads.recording(1)))
        waiting = server.send(CHECK, uploads.recording(2))
        server.wait_for_metric("queue_length", 2)
        self.assert_refused_before_the_upload(server, 1, (429, "queue-full"))
        late.sendall(b"x")
        self.assertEqual(server.finish(late, CHECK).headers["Retry-After"], "1")
        leaver.close()
        server.wait_for_metric("queue_length", 1)
        self.assertEqual(len(server.workers()), 1)
        busy.close()
        self.assertEqual(server.finish(waiting, CHECK).json()["samples"], 2)

    def test_a_client_that_resets_frees_its_worker(self):
        server = self.serve()
        connection = self.occupy(server)
        connection.close()
        server.wait_for_metric('worker_deaths_total{reason="cancelled"}', 1)
        self.assertIn(("/v1/summary", 499), [(line["route"], line["status"]) for line in server.log()])
        self.assert_idle_and_well(server)

    def test_a_killed_worker_or_supervisor_gives_500(self):
        server = self.serve()
        for victims in (server.workers, server.supervisors):
            connection = self.occupy(server)
            server.kill(victims()[0])
            reply = server.finish(connection, "/v1/summary")
            self.assertEqual(reply.error, (500, "worker-crashed"))
            self.assertEqual(reply.headers["Perfdecode-Status"], "failed")
            self.assert_idle_and_well(server)
        self.assertEqual(server.metrics()['worker_deaths_total{reason="worker-crashed"}'], 2)

    def test_uploads_over_the_connection_limit_wait(self):
        server = self.serve("--max-connections=2")
        first, second = (self.enterContext(server.begin(CHECK, 9, EXPECT)) for _ in range(2))
        for connection in first, second:
            self.assertIn(b"100 Continue", connection.recv(100))
        third = server.send(CHECK, uploads.recording(3))
        self.assertEqual(select.select([third], [], [], 0.3)[0], [])
        first.close()
        self.assertEqual(server.finish(third, CHECK).json()["samples"], 3)

    def trickle(self, server, connection):
        server.minds_being_cut_off = False
        while not select.select([connection], [], [], 0.02)[0]:
            server.write(connection, b"x")
        return server.finish(connection, CHECK)

    def test_slow_headers(self):
        server = self.serve("--header-timeout=2s")
        silent, slow = server.connect(), server.connect()
        slow.sendall(b"POST /v1/check HTTP/1.1\r\nX-Slow: ")
        self.assertEqual(self.trickle(server, slow).error, (408, "slow-client"))
        with silent:
            self.assertEqual(silent.recv(1), b"")

    def test_slow_and_silent_uploads(self):
        server = self.serve("--idle-timeout=2s")
        silent = server.begin(CHECK, 10**7)
        silent.sendall(bytes(5 * 10**6))  # a fast start buys no more than the idle timeout
        self.assertEqual(self.trickle(server, server.begin(CHECK, 10**6)).error, (408, "slow-client"))
        self.assertEqual(server.finish(silent, CHECK).error, (408, "slow-client"))

    def test_a_steady_upload_may_outlast_the_idle_timeout(self):
        server = self.serve("--idle-timeout=2s", "--min-rate=1K")

        def steadily():
            for piece in uploads.pieces(uploads.recording(3000), 4000):
                time.sleep(0.1)
                yield piece

        self.assertEqual(server.post(CHECK, steadily()).json()["samples"], 3000)

    def test_a_client_that_does_not_read_loses_its_reply(self):
        server = self.serve("--idle-timeout=2s")
        with server.send("/v1/records", uploads.recording(200_000)):
            line = wait_for(server.log)[0]
        self.assertEqual((line["status"], line["cut_off"]), (200, True))
        self.assertEqual(server.metrics()["spool_bytes"], 0)

    def test_an_idle_connection_is_closed(self):
        with self.serve("--idle-timeout=1s").begin("/healthz", 0, method="GET") as connection:
            self.assertTrue(connection.makefile("rb").read().endswith(b"ok\n"))

    def test_memory_does_not_grow_with_the_upload_or_the_reply(self):
        server = self.serve()
        server.post("/v1/repair", uploads.recording(30_000))
        before = kibibytes(server.process.pid, "VmHWM")
        self.assertGreater(len(server.post("/v1/repair", uploads.recording(2_000_000)).body), 64e6)
        self.assertLess(kibibytes(server.process.pid, "VmHWM") - before, 4096)


if __name__ == "__main__":
    unittest.main()
