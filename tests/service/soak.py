"""Many clients, well and badly behaved, against one server whose workers are killed at random.

Each upload has its own thread name and sample count, so each reply has one right answer.
"""
import collections
import concurrent.futures
import gzip
import random
import re
import select
import socket
import struct
import time
from typing import Callable, Optional

from support.drivers.service import Reply, Server, descriptor_count, kibibytes
from support.drivers.stand_in import wait_for
from support.inputs import uploads

CLIENTS = 64
SPOOL = 24 << 20
OPTIONS = [f"--max-spool={SPOOL}", "--workers=2", "--queue=52", "--idle-timeout=3s", "--max-time=20s"]
# What may befall any request here, whatever it holds. On a loaded machine any client can be slow.
MISHAPS = {(429, "queue-full"), (503, "spool-full"), (500, "worker-crashed"), (408, "slow-client"),
           (422, "time-limit")}


class Visitor:
    def __init__(self, server: Server, seed: int) -> None:
        self.server = server
        self.chance = random.Random(seed)
        self.seen: collections.Counter[str] = collections.Counter()

    def judge(self, reply: Reply, expected: tuple[int, Optional[str]]) -> bool:
        """True if the reply is the expected one, and false after a mishap."""
        assert reply.error == expected or reply.error in MISHAPS, (expected, reply.body[:300])
        self.seen[reply.error[1] or reply.headers["Perfdecode-Status"]] += 1
        if reply.status != 200:
            assert not re.search(rb"own[0-9a-f]{12}", reply.body), reply.body
            time.sleep(0.2)
        return reply.error == expected

    def decode(self, make: Callable[[int, bytes], bytes], status: str) -> None:
        count = self.chance.randrange(1, 4000)
        name = b"own%012x" % self.chance.getrandbits(48)
        data = make(count, name)
        command = self.chance.choice(["summary", "folded", "records", "repair"])
        if self.chance.random() < 0.3:
            data = gzip.compress(data, 1)
        chunked = self.chance.random() < 0.3
        reply = self.server.post(f"/v1/{command}", uploads.pieces(data, 9001) if chunked else data)
        if not self.judge(reply, (200, None)):
            return
        assert reply.headers["Perfdecode-Status"] == status
        assert set(re.findall(rb"own[0-9a-f]{12}", reply.body)) == {name}, reply.body[:300]
        if command == "summary":
            assert reply.json()["samples"] == count
        elif command == "folded":
            assert reply.body == b"%b;[app] %d\n" % (name, count * uploads.PERIOD), reply.body
        else:
            sample = b'"SAMPLE"' if command == "records" else uploads.samples(1)
            assert reply.body.count(sample) == count

    def good(self) -> None:
        self.decode(uploads.recording, "complete")

    def damaged(self) -> None:
        self.decode(uploads.damaged, "damaged")

    def wrong(self) -> None:
        junk = b"not a recording " + self.chance.randbytes(self.chance.randrange(50000))
        self.judge(self.server.post("/v1/summary", junk), (415, "not-perf-data"))

    def bomb(self) -> None:
        self.judge(self.server.post("/v1/check", uploads.bomb()), (422, "expansion-limit"))

    def slow(self, hoard: int = 0) -> None:
        connection = self.server.begin("/v1/check", hoard + 10000)
        self.server.write(connection, bytes(hoard))
        while not select.select([connection], [], [], 0.2)[0]:
            self.server.write(connection, b"x")
        self.judge(self.server.finish(connection, "/v1/check"), (408, "slow-client"))

    def hoarder(self) -> None:
        self.slow(SPOOL * 2 // 3)

    def vanishing(self) -> None:
        """Leaves during its upload, its wait, its decode or its reply, with or without a reset."""
        data = uploads.recording(20000)
        with self.server.begin("/v1/records", len(data)) as connection:
            self.server.write(connection, data[:self.chance.choice([0, 5000, len(data), len(data)])])
            select.select([connection], [], [], self.chance.choice([0, 0.01, 0.3, 2]))
            linger = struct.pack("ii", self.chance.randrange(2), 0)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        self.seen["vanished"] += 1

    def visit_until(self, end: float) -> None:
        habits: dict[Callable[[], None], int] = {
            self.good: 100, self.damaged: 40, self.wrong: 20, self.vanishing: 20, self.slow: 4,
            self.bomb: 2, self.hoarder: 3}
        while time.monotonic() < end:
            self.chance.choices(list(habits), list(habits.values()))[0]()


def soak(server: Server, seconds: float, seed: int = 0) -> collections.Counter[str]:
    """Returns how often each kind of answer came."""
    server.minds_being_cut_off = False  # which is what becomes of a slow client
    end = time.monotonic() + seconds
    visitors = [Visitor(server, seed * CLIENTS + number) for number in range(CLIENTS)]
    chance = random.Random(seed)
    with concurrent.futures.ThreadPoolExecutor(CLIENTS) as threads:
        visits = [threads.submit(visitor.visit_until, end) for visitor in visitors]
        while time.monotonic() < end:
            time.sleep(0.25)
            if victims := server.workers() * 3 + server.supervisors():
                server.kill(chance.choice(victims))
        for visit in visits:
            visit.result()
    return sum((visitor.seen for visitor in visitors), collections.Counter())


def holdings(server: Server) -> dict[str, float]:
    """What the server holds once it has come to rest."""
    server.wait_for_metric("connections", 1)
    wait_for(lambda: not server.supervisors())
    metrics = server.metrics()
    time.sleep(0.3)  # for the connection that asked to be closed
    return {name: metrics[name] for name in ("spool_bytes", "queue_length", "workers_busy")} | {
        "descriptors": descriptor_count(server.process.pid) + descriptor_count(server.spawner)}


def memory(server: Server) -> int:
    """KiB of the server's own, without the libraries that it has paged in."""
    return kibibytes(server.process.pid, "RssAnon") + kibibytes(server.spawner, "RssAnon")
