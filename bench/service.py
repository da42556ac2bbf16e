"""Measures the service on loopback. Run it as: bench/service.sh SMALL.data LARGE.data"""
import argparse
import os
import pathlib
import re
import socket
import statistics
import subprocess
import threading
import time
from typing import Callable

from support import PERFDECODE, Argument, scratch
from support.service import Server, kibibytes, serving

ROUNDS = 11
WRK_SCRIPT = """
wrk.method = "POST"
wrk.body = io.open(os.getenv("RECORDING"), "rb"):read("*a")
"""


def measure_rate(server: Server, command: str, recording: pathlib.Path, seconds: int) -> None:
    script = scratch() / "post.lua"
    script.write_text(WRK_SCRIPT)
    report = subprocess.check_output(
        ["wrk", "-t1", "-c16", f"-d{seconds}", "--latency", "-s", script, f"{server.url}v1/{command}"],
        env=os.environ | {"RECORDING": str(recording)}, text=True)
    if "Non-2xx" in report or "Socket errors" in report:
        raise SystemExit(f"some requests failed:\n{report}")
    figures = dict(re.findall(r"^\s*(Requests/sec|50%|99%):?\s+(\S+)$", report, re.M))
    print(f"{command:<11}{float(figures['Requests/sec']):6.0f} a second; "
          f"median {figures['50%']}, 99th percentile {figures['99%']}")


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


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/service.sh")
    parser.add_argument("small", type=pathlib.Path, help="a recording of about 100 KB")
    parser.add_argument("large", type=pathlib.Path, help="a recording of about 176 MB")
    parser.add_argument("--seconds", type=int, default=10, help="for each run of wrk")
    arguments = parser.parse_args()
    with serving() as server:
        print(f"{arguments.small.stat().st_size:,} bytes, 16 connections")
        for command in ("summary", "flamegraph"):
            measure_rate(server, command, arguments.small, arguments.seconds)
        before = kibibytes(server.process.pid, "VmHWM")
        print(f"\n{arguments.large.stat().st_size:,} bytes, median of {ROUNDS}")
        measure_large(server, arguments.large)
        print(f"\npeak memory of the HTTP process: {before} KiB after the small uploads, "
              f"{kibibytes(server.process.pid, 'VmHWM')} KiB after the large ones")


if __name__ == "__main__":
    main()
