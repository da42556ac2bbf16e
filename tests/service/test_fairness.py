"""One client cannot take the service from the others, and a lone one may use all of it."""
import select
import socket
import subprocess
import time
import unittest

from support import PERFDECODE
from support.drivers.service import open_folder, serving, token_file
from support.drivers.stand_in import is_dead, wait_for
from support.inputs import uploads
from support.inputs.bundles import PACKERS, as_zip

CHECK = "/v1/check"
EXPECT = "Expect: 100-continue"
NO_TIMEOUTS = "--idle-timeout=none", "--header-timeout=none", "--max-time=none"
SPARE_CONNECTIONS = 64
SLOW_SAMPLES = 5 + (512 << 17)
ELSEWHERE = "127.0.0.2"


def with_news(connections):
    """Those that have been answered or closed."""
    poller = select.poll()
    for each in connections:
        poller.register(each, select.POLLIN)
    ready = dict(poller.poll(0))
    return [each for each in connections if each.fileno() in ready]


class Case(unittest.TestCase):
    def serve(self, *arguments):
        """No timeout comes to the rescue here."""
        return self.enterContext(serving(*NO_TIMEOUTS, *arguments))

    def occupy(self, server, client=None):
        connection, worker = server.occupy(CHECK, client)
        return self.enterContext(connection), worker

    def enqueue(self, server, client, data):
        before = server.metrics()["queue_length"]
        connection = self.enterContext(client.send(CHECK, data))
        server.wait_for_metric("queue_length", before + 1)
        return connection

    def begin_upload(self, client, length=9):
        connection = self.enterContext(client.begin(CHECK, length, EXPECT))
        self.assertIn(b"100 Continue", connection.recv(100))
        return connection

    def assert_served(self, client, samples=7):
        reply = client.post(CHECK, uploads.recording(samples))
        self.assertEqual(reply.error, (200, None))
        self.assertEqual(reply.json()["samples"], samples)

    def assert_probes_answer(self, *clients):
        for client in clients:
            for target in "/healthz", "/readyz", "/metrics":
                self.assertEqual(client.get(target).status, 200)


class Connections(Case):
    def test_no_kind_of_useless_connection_keeps_anybody_out(self):
        for kind, opening in {
                "silent": b"", "half a line": b"GET /hea", "half the headers": b"GET / HTTP/1.1\r\nA: b",
                "kept alive": b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n",
                "not reading": b"GET /openapi.json HTTP/1.1\r\nHost: x\r\n\r\n" * 300,
                "stalled upload": b"PUT /v1/check HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\nx"}.items():
            with self.subTest(kind), serving(*NO_TIMEOUTS, "--max-connections=8", "--drain-timeout=0") as server:
                other = server.seen_as(ELSEWHERE)
                server.minds_being_cut_off = False
                early = other.connect()
                held = []
                for _ in range(3 * SPARE_CONNECTIONS):
                    held.append(server.connect())
                    server.write(held[-1], opening)
                self.assert_probes_answer(other, server)
                self.assertLessEqual(other.metrics()["connections"], 8 + SPARE_CONNECTIONS)
                self.assert_served(other)
                early.sendall(b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n")
                self.assertEqual(other.finish(early, "/healthz", "GET").status, 200)
                for connection in held:
                    connection.close()

    def test_probes_answer_when_each_of_many_clients_has_one_connection(self):
        server = self.serve("--max-connections=4")
        for number in range(3 * SPARE_CONNECTIONS):
            self.enterContext(server.seen_as(f"127.0.1.{number + 1}").begin(CHECK, 9))
        self.assert_probes_answer(server)

    def test_idle_connections_go_first_and_only_down_to_the_limit(self):
        server = self.serve("--max-connections=4")
        data = uploads.recording(3)
        begun = self.begin_upload(server, len(data))
        modest = self.enterContext(server.seen_as(ELSEWHERE).connect())
        idle = [self.enterContext(server.connect()) for _ in range(6)]
        wait_for(lambda: len(with_news(idle)) >= 4)
        self.assertEqual(with_news([modest, begun, *idle]), idle[:4])
        begun.sendall(data)
        self.assertEqual(server.finish(begun, CHECK).json()["samples"], 3)

    def test_only_a_client_over_its_share_is_not_kept_alive(self):
        server = self.serve("--max-connections=4")
        self.assertIsNone(server.get("/healthz").headers["Connection"])
        for _ in range(4):
            self.begin_upload(server)
        self.assertEqual(server.get("/healthz").headers["Connection"], "close")
        self.assertIsNone(server.seen_as(ELSEWHERE).get("/healthz").headers["Connection"])

    def test_uploads_give_way_until_the_shares_are_equal(self):
        server = self.serve("--max-connections=4")
        other = server.seen_as(ELSEWHERE)
        first = [self.begin_upload(server) for _ in range(4)]
        second = [self.begin_upload(other) for _ in range(2)]
        over_its_share = self.enterContext(other.begin(CHECK, 9, EXPECT))
        self.assert_probes_answer(server)
        self.assertEqual(with_news([*second, over_its_share]), [])
        self.assertEqual([server.finish(each, CHECK).error for each in with_news(first)],
                         [(429, "too-many-connections")] * 2)


class Workers(Case):
    def test_a_full_queue_makes_room_for_another_client(self):
        server = self.serve("--workers=1", "--queue=2")
        busy, _ = self.occupy(server)
        older, newer = (self.enqueue(server, server, uploads.recording(count)) for count in (1, 2))
        self.assertEqual(server.post(CHECK, uploads.recording()).error, (429, "queue-full"))
        others = server.seen_as(ELSEWHERE).send(CHECK, uploads.recording(3))
        self.assertEqual(server.finish(newer, CHECK).error, (429, "queue-full"))
        self.assertEqual(server.metrics()["queue_length"], 2)
        busy.close()
        self.assertEqual([server.finish(each, CHECK).json()["samples"] for each in (older, others)], [1, 3])

    def test_clients_take_turns(self):
        server = self.serve("--workers=1")
        busy, _ = self.occupy(server)
        waiting = [self.enqueue(server, server.seen_as(f"127.0.0.{number}"), uploads.recording())
                   for number in (1, 1, 1, 2, 2, 2, 3)]
        busy.close()
        for connection in waiting:
            server.finish(connection, CHECK)

        def order():
            return [line["client"][-1] for line in server.log() if line["result"] == "complete"]

        wait_for(lambda: len(order()) == len(waiting))
        self.assertEqual("".join(order()), "2312121")

    def order_of_service(self, *groups):
        """The last numbers of the clients' addresses, in the order in which one worker serves them. Clients 2 and 3
        have had long decodes before, on connections that are gone, and client 4 a short one."""
        server = self.serve("--workers=1")
        self.assert_served(server.seen_as("127.0.0.4"))
        for number in 2, 3:
            with server.occupy(CHECK, server.seen_as(f"127.0.0.{number}"))[0]:
                time.sleep(1)
            server.wait_for_metric("workers_busy", 0)
        server.wait_for_metric("clients", 1)
        busy, _ = self.occupy(server)
        waiting = [self.enqueue(server, server.seen_as(f"127.0.0.{number}"), uploads.recording())
                   for group in groups for number in group]
        busy.close()
        for connection in waiting:
            server.finish(connection, CHECK)

        def order():
            return [int(line["client"].split(".")[3]) for line in server.log() if line["result"] == "complete"][1:]

        wait_for(lambda: len(order()) == len(waiting))
        return order()

    def test_a_newcomer_and_a_light_client_go_before_heavy_ones(self):
        self.assertEqual(self.order_of_service([2, 3, 4, 5])[:2], [5, 4])

    def test_a_stream_of_newcomers_does_not_starve_a_heavy_client(self):
        self.assertEqual(self.order_of_service([2], range(10, 30)), [*range(10, 26), 2, *range(26, 30)])

    def test_the_latest_decode_gives_up_its_worker_and_starts_again(self):
        server = self.serve("--workers=2")
        _, oldest = self.occupy(server)
        latest, worker = self.occupy(server)
        self.assert_served(server.seen_as(ELSEWHERE))
        self.assertEqual((is_dead(oldest), is_dead(worker)), (False, True))
        self.assertEqual(server.metrics()["decodes_displaced_total"], 1)
        self.assertEqual(server.finish(latest, CHECK).json()["samples"], SLOW_SAMPLES)

    def test_a_reply_that_was_begun_is_not_repeated(self):
        server = self.serve("--workers=2")
        self.occupy(server)
        data = uploads.recording(400_000)
        whole = server.post("/v1/script", data).body
        for _ in range(20):  # the decode may end before it is displaced
            latest = server.send("/v1/script", data)
            wait_for(lambda: server.metrics()["spool_bytes"] > len(uploads.slow() + data) or with_news([latest]))
            self.assert_served(server.seen_as(ELSEWHERE))
            self.assertTrue(server.finish(latest, "/v1/script").body == whole)
            if server.metrics()["decodes_displaced_total"]:
                return
        self.fail("no decode was displaced")

    def test_with_no_queue_the_displaced_upload_is_refused(self):
        server = self.serve("--workers=2", "--queue=0")
        self.occupy(server)
        latest, _ = self.occupy(server)
        self.assert_served(server.seen_as(ELSEWHERE))
        self.assertEqual(server.finish(latest, CHECK).error, (429, "queue-full"))

    def test_a_client_within_its_share_keeps_its_worker(self):
        server = self.serve("--workers=2")
        workers = [self.occupy(server, server.seen_as(f"127.0.0.{number}"))[1] for number in (2, 3)]
        self.enqueue(server, server, uploads.recording())
        self.assert_probes_answer(server)
        self.assertEqual(sorted(server.workers()), sorted(workers))
        self.assertEqual(server.metrics()["decodes_displaced_total"], 0)


class Spool(Case):
    def hoard(self, server, client, size):
        before = server.metrics()["spool_bytes"]
        connection = self.begin_upload(client, size + 1)
        connection.sendall(bytes(size))
        server.wait_for_metric("spool_bytes", before + size)
        return connection

    def test_unread_replies_give_way(self):
        server = self.serve("--max-spool=16M")
        for count in 20_000, 5000:
            while self.enterContext(self.send_without_reading(server, count)).recv(12).endswith(b"200"):
                pass
        self.assertEqual(server.post(CHECK, uploads.recording(150_000)).error, (503, "spool-full"))
        self.assert_served(server.seen_as(ELSEWHERE), 150_000)
        wait_for(lambda: [line for line in server.log() if line.get("cut_off")])

    @staticmethod
    def send_without_reading(server, count):
        server.minds_being_cut_off = False
        data = uploads.recording(count)
        connection = server.begin("/v1/records", len(data))
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        server.write(connection, data)
        return connection

    def test_stalled_uploads_give_way_to_an_upload_and_to_a_reply(self):
        server = self.serve("--max-spool=1000000")
        other = server.seen_as(ELSEWHERE)
        for target, count in (CHECK, 9000), ("/v1/records", 1000):
            hoarder = self.hoard(server, server, 950_000)
            self.assertEqual(other.post(target, uploads.recording(count)).status, 200)
            self.assertEqual(server.finish(hoarder, CHECK).error, (503, "spool-full"))
            server.wait_for_metric("spool_bytes", 0)

    def serve_on_small_disk(self):
        folder = open_folder()
        on_small_disk = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=4M none "$0" && exec "$@"', folder]
        if subprocess.run([*on_small_disk, "true"], capture_output=True).returncode != 0:
            self.skipTest("needs the right to mount")
        return self.enterContext(serving(*NO_TIMEOUTS, "--spool-dir", folder, program=[*on_small_disk, PERFDECODE]))

    def test_a_disk_that_is_smaller_than_the_limit_is_shared_too(self):
        server = self.serve_on_small_disk()
        hoarder = self.hoard(server, server, 4_000_000)
        self.assert_served(server.seen_as(ELSEWHERE), 20_000)
        self.assertEqual(server.finish(hoarder, CHECK).error, (503, "spool-full"))

    def test_a_bundle_that_fills_the_disk_may_be_tried_again(self):
        server = self.serve_on_small_disk()
        large = {"perf.data": uploads.recording(200_000)}
        for name, bundle in ("tar.gz", PACKERS["tar.gz"](large)), ("nested", as_zip({"inner.zip": as_zip(large)})):
            for target in CHECK, "/v1/folded":
                with self.subTest(name, target=target):
                    reply = server.post(target, bundle)
                    self.assertEqual((reply.error, reply.headers["Retry-After"]), ((503, "spool-full"), "1"))
                    self.assertNotIn("TMPDIR", reply.json()["detail"])
        self.assert_served(server)

    def test_nobody_gives_way_to_a_promise_or_to_a_larger_claim(self):
        server = self.serve("--max-spool=1000000")
        other = server.seen_as(ELSEWHERE)
        modest = self.hoard(server, server, 400_000)
        with other.begin(CHECK, 700_000, EXPECT) as refused:
            self.assertEqual(refused.recv(12), b"HTTP/1.1 503")
        self.assertEqual(other.post(CHECK, [bytes(100_000)] * 7).error, (503, "spool-full"))
        more = self.hoard(server, server, 500_000)
        self.begin_upload(other, 300_000)
        self.assertEqual(with_news([modest, more]), [])


class Identity(Case):
    def are_one(self, server, one, other):
        """A full queue has room for a second client, but not for more of the first."""
        with server.occupy(CHECK, one)[0], self.enqueue(server, one, b"x"), other.begin(CHECK, 1, EXPECT) as asked:
            status = asked.recv(12)[9:]
        server.wait_for_metric("workers_busy", 0)
        self.assertIn(status, (b"100", b"429"))
        return status == b"429"

    def test_several_tokens_are_several_clients_wherever_they_are(self):
        server = self.serve("--workers=1", "--queue=1", "--token-file", token_file("red\r\n\nblue\n"))
        red, blue = (f"Authorization: Bearer {name}" for name in ("red", "blue"))
        self.assertFalse(self.are_one(server, server.seen_as(None, red), server.seen_as(None, blue)))
        self.assertTrue(self.are_one(server, server.seen_as(None, red), server.seen_as(ELSEWHERE, red)))
        self.assertEqual(server.post(CHECK, b"x", "Authorization: Bearer ").status, 401)
        self.assertEqual({line.get("token") for line in server.log()}, {None, 1, 2})

    def test_those_who_share_the_only_token_are_told_apart_by_address(self):
        server = self.serve("--workers=1", "--queue=1", "--token-file", token_file("red\n"))
        red = "Authorization: Bearer red"
        self.assertFalse(self.are_one(server, server.seen_as(None, red), server.seen_as(ELSEWHERE, red)))

    def test_a_trusted_proxy_says_who_the_client_is(self):
        server = self.serve("--workers=1", "--queue=1", "--trusted-proxy=10.0.0.0/9, 127.0.0.1")
        for source, one, other, expected in [
                (None, "192.0.2.1", "192.0.2.2", False),
                (ELSEWHERE, "192.0.2.1", "192.0.2.2", True),
                (None, "192.0.2.7, 192.0.2.1", "192.0.2.8, 192.0.2.1:4711", True),
                (None, "192.0.2.1, 10.127.0.1", "192.0.2.2, 10.127.0.1", False),
                (None, "192.0.2.1, 10.128.0.1", "192.0.2.2, 10.128.0.1", True),
                (None, "192.0.2.1, unknown", "192.0.2.2, unknown", True),
                (None, "2001:db8:0:1::1", "[2001:db8:0:1:8000::2]:4711", True),
                (None, "2001:db8:0:1::1", "2001:db8::1", False),
                (None, "::ffff:192.0.2.1", "::ffff:192.0.2.2", False)]:
            with self.subTest(source=source, one=one, other=other):
                clients = (server.seen_as(source, f"X-Forwarded-For: {hops}") for hops in (one, other))
                self.assertEqual(self.are_one(server, *clients), expected)


if __name__ == "__main__":
    unittest.main()
