"""Measures the service on loopback. Run it as: bench/service.sh SMALL.data LARGE.data"""
import argparse
import collections
import contextlib
import gzip
import http.client
import multiprocessing
import os
import pathlib
import re
import resource
import select
import socket
import statistics
import subprocess
import threading
import time
from typing import Callable

from bench.release import build_release
from support import PERFDECODE, Argument, scratch
from support.drivers.service import Client, Server, kibibytes, reset_on_close, serving
from support.inputs import uploads

ROUNDS = 11
OF_RELEASE = 0.85
ABUSE_ROUNDS = 3
ABUSED_SPOOL = "--max-spool=128M"  # so that it is full within seconds
WRK_SCRIPT = """
wrk.method = "POST"
wrk.body = io.open(os.getenv("RECORDING"), "rb"):read("*a")
"""


def send_load(server: Server, command: str, recording: pathlib.Path, seconds: int) -> dict[str, str]:
    """The figures of wrk's report, by their labels."""
    script = scratch() / "post.lua"
    script.write_text(WRK_SCRIPT)
    report = subprocess.check_output(
        ["wrk", "-t1", "-c16", f"-d{seconds}", "--latency", "-s", script, f"{server.url}v1/{command}"],
        env=os.environ | {"RECORDING": str(recording)}, text=True)
    if "Non-2xx" in report or "Socket errors" in report:
        raise SystemExit(f"some requests failed:\n{report}")
    return dict(re.findall(r"^\s*(Requests/sec|50%|99%):?\s+(\S+)$", report, re.M))


def measure_rate(server: Server, command: str, recording: pathlib.Path, seconds: int) -> None:
    figures = send_load(server, command, recording, seconds)
    print(f"{command:<11}{float(figures['Requests/sec']):6.0f} a second; "
          f"median {figures['50%']}, 99th percentile {figures['99%']}")


def compare_with_release(server: Server, recording: pathlib.Path) -> None:
    """The two take turns of a second each, so that a change in the machine's load meets both."""
    def rate(of: Server) -> float:
        return float(send_load(of, "summary", recording, 1)["Requests/sec"])

    with serving(program=[build_release()]) as released:
        ratio = statistics.median(rate(released) / rate(server) for _ in range(ROUNDS))
    print(f"summary takes {ratio:.2f} of the last release's time; the target of {OF_RELEASE} is "
          + ("met" if ratio <= OF_RELEASE else "MISSED"))


def start_sink(handle: Callable[[socket.socket, int], None]) -> str:
    """The least that can take an upload: it reads the headers, and leaves the body to `handle`."""
    listener = socket.create_server(("127.0.0.1", 0))

    def serve() -> None:
        while True:
            with listener.accept()[0] as client:
                head = client.recv(4096)  # curl waits for "100 Continue", so this is no body
                client.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
                handle(client, int(re.findall(rb"Content-Length: (\d+)", head)[0]))

    threading.Thread(target=serve, daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}/upload"


def receive(client: socket.socket, left: int, keep: Callable[[memoryview], object]) -> None:
    block = memoryview(bytearray(1 << 20))
    while left > 0 and (count := client.recv_into(block)):
        keep(block[:count])
        left -= count
    client.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")


def discard(client: socket.socket, size: int) -> None:
    receive(client, size, len)


def store(client: socket.socket, size: int) -> None:
    with open(os.open("/var/tmp", os.O_TMPFILE | os.O_WRONLY, 0o600), "wb", buffering=0) as file:
        receive(client, size, file.write)


def median_seconds(commands: dict[str, list[Argument]]) -> dict[str, float]:
    """Takes turns, so that a change in the machine's load meets them all."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(ROUNDS):
        for name, command in commands.items():
            time.sleep(0.1)  # for the last one's files to be freed
            start = time.perf_counter()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(each) for name, each in times.items()}


def measure_large(server: Server, recording: pathlib.Path) -> None:
    upload: list[Argument] = ["curl", "-sf", "--noproxy", "*", "-T", recording]
    commands: dict[str, list[Argument]] = {
        "discarded": [*upload, start_sink(discard)], "stored": [*upload, start_sink(store)]}
    for command, *options in (["summary", "--json"], ["folded"]):
        commands[f"{command} by HTTP"] = [*upload, f"{server.url}v1/{command}"]
        commands[command] = [PERFDECODE, command, *options, recording]
    seconds = median_seconds(commands)
    print(f"bare upload: {seconds['discarded']:.3f} s if discarded, {seconds['stored']:.3f} s if stored")
    for command in ("summary", "folded"):
        served, alone = seconds[f"{command} by HTTP"], seconds[command]
        print(f"{command:<11}{served:.3f} s by HTTP, {alone:.3f} s on the command line; "
              f"{served / (alone + seconds['discarded']):.2f} times that plus a discarded upload, "
              f"{served / (alone + seconds['stored']):.2f} with a stored one")


def abuse(address: tuple[str, int]) -> None:
    """Keeps up every kind of selfishness at once. Whatever is cut off or refused is begun again."""
    def upload(command: str, body: bytes, withheld: int = 0) -> bytes:
        return b"PUT /v1/%b HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%b" % (
            command.encode(), len(body) + withheld, body)

    def small(data: bytes) -> bytes:
        return gzip.compress(data, 9)

    habits = [(256, b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n"),  # and then idle
              (64, b""),
              (64, upload("check", b"x", withheld=1000)),
              (40, upload("records", small(uploads.recording(100_000)))),  # a reply that is never read
              (80, upload("repair", small(uploads.recording(0)) + small(uploads.samples(1 << 17)) * 16))]
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    wanted = collections.deque(request for count, request in habits for _ in range(count))
    held: dict[int, tuple[socket.socket, bytes]] = {}
    closings = select.epoll()
    while True:
        for _ in range(min(len(wanted), 20)):
            request = wanted.popleft()
            connection = reset_on_close(socket.create_connection(address))  # so its decodes end with it
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            with contextlib.suppress(OSError):
                connection.send(request, socket.MSG_DONTWAIT)
            held[connection.fileno()] = connection, request
            closings.register(connection, select.EPOLLRDHUP)
        time.sleep(0.05)
        for fd, _ in closings.poll(0):
            connection, request = held.pop(fd)
            connection.close()
            wanted.append(request)


def time_uploads(client: Client, body: bytes, seconds: float) -> tuple[list[float], int]:
    """One after another, each on a new connection. Returns the times, and the number that failed."""
    times, failures, end = [], 0, time.monotonic() + seconds
    while time.monotonic() < end:
        start = time.perf_counter()
        try:
            with client.send("/v1/summary", body) as connection, http.client.HTTPResponse(connection) as reply:
                reply.begin()
                failures += not reply.read() or reply.status != 200
        except (OSError, http.client.HTTPException):
            failures += 1
        times.append(time.perf_counter() - start)
        time.sleep(0.01)
    return times, failures


def measure_abuse(recording: pathlib.Path, seconds: int) -> None:
    """Idle and abused periods take turns, so that a change in the machine's load meets both."""
    times: dict[str, list[float]] = {"idle": [], "abused": []}
    failures: collections.Counter[str] = collections.Counter()
    peaks: collections.Counter[str] = collections.Counter()
    with serving(ABUSED_SPOOL) as server:
        modest = server.seen_as("127.0.0.2")

        def measure(state: str) -> None:
            measured, failed = time_uploads(modest, recording.read_bytes(), seconds)
            times[state] += measured
            failures[state] += failed

        for _ in range(ABUSE_ROUNDS):
            measure("idle")
            abuser = multiprocessing.Process(target=abuse, args=[server.address], daemon=True)
            abuser.start()
            for _ in range(50):  # it has the service to itself for a while
                time.sleep(0.1)
                peaks |= collections.Counter({name: int(value) for name, value in modest.metrics().items()})
            measure("abused")
            if not abuser.is_alive():
                raise SystemExit("the abusive client has failed")
            abuser.kill()
            abuser.join()
            modest.wait_for_metric("spool_bytes", 0)
    print(f"the abuser held up to {peaks['connections']} connections, {peaks['workers_busy']} workers, "
          f"{peaks['queue_length']} places in the queue and {peaks['spool_bytes'] >> 20} MiB of the spool")
    tails = {state: statistics.quantiles(each, n=100)[-1] for state, each in times.items()}
    for state, each in times.items():
        print(f"{state:<11}{failures[state]} of {len(each)} failed; median {statistics.median(each) * 1000:.1f} ms, "
              f"99th percentile {tails[state] * 1000:.1f} ms")
    ratio = tails["abused"] / tails["idle"]
    print(f"{ratio:.1f} times the idle 99th percentile; the target of no failure and 5 times is "
          + ("met" if ratio <= 5 and not failures.total() else "MISSED"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/service.sh")
    parser.add_argument("small", type=pathlib.Path, help="a recording of about 100 KB")
    parser.add_argument("large", type=pathlib.Path, help="a recording of about 176 MB")
    parser.add_argument("--seconds", type=int, default=10, help="for each run of wrk, and each period of abuse")
    arguments = parser.parse_args()
    with serving() as server:
        print(f"{arguments.small.stat().st_size:,} bytes, 16 connections")
        for command in ("summary", "flamegraph"):
            measure_rate(server, command, arguments.small, arguments.seconds)
        compare_with_release(server, arguments.small)
        before = kibibytes(server.process.pid, "VmHWM")
        print(f"\n{arguments.large.stat().st_size:,} bytes, median of {ROUNDS}")
        measure_large(server, arguments.large)
        print(f"\npeak memory of the HTTP process: {before} KiB after the small uploads, "
              f"{kibibytes(server.process.pid, 'VmHWM')} KiB after the large ones")
    print(f"\n{arguments.small.stat().st_size:,} bytes from one client, while another abuses the service")
    measure_abuse(arguments.small, arguments.seconds)


if __name__ == "__main__":
    main()
