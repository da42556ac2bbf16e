"""Starts `perfdecode serve` on loopback and talks to it. Every reply is held to the API's own
description, so each test that uses this also checks that."""
import contextlib
import copy
import dataclasses
import http.client
import json
import os
import pathlib
import shutil
import signal
import socket
import struct
import subprocess
from typing import Any, Iterable, Iterator, Optional, Sequence, Union

from support import PERFDECODE, Argument, scratch
from support.drivers.stand_in import status_of, wait_for, worker_of
from support.inputs import uploads
from support.outputs.openapi import check_reply

PATIENCE = 60


def children_of(pid: int) -> list[int]:
    try:
        return list(map(int, pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    except (FileNotFoundError, ProcessLookupError):
        return []


def kibibytes(pid: int, field: str) -> int:
    return int(status_of(pid)[field].split()[0])


def descriptor_count(pid: int) -> int:
    try:
        return len(os.listdir(f"/proc/{pid}/fd"))
    except PermissionError:  # only root may list them, but since Linux 6.2 the size is their count
        return os.stat(f"/proc/{pid}/fd").st_size


def reset_on_close(connection: socket.socket) -> socket.socket:
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    return connection


def open_folder() -> pathlib.Path:
    """The service is not root, even when the test is."""
    folder = scratch()
    folder.chmod(0o777)
    return folder


def copy_of_product() -> pathlib.Path:
    """One that any user may run, and that a test may break."""
    folder = open_folder()
    for name in ("perfdecode", "perfdecode-serve"):
        shutil.copy(PERFDECODE.with_name(name), folder)
    return folder / "perfdecode"


def token_file(content: str) -> pathlib.Path:
    path = scratch() / "token"
    path.write_text(content)
    return path


@dataclasses.dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)

    @property
    def error(self) -> tuple[int, Optional[str]]:
        return self.status, self.json()["code"] if self.status != 200 else None


class Client:
    """For a service that listens on this loopback port."""

    def __init__(self, port: int, host: str = "127.0.0.1") -> None:
        self.address = host, port
        self.minds_being_cut_off = True
        self.source: Optional[tuple[str, int]] = None
        self.headers: Sequence[str] = ()

    def seen_as(self, address: Optional[str], *headers: str) -> "Client":
        """Another client, at this loopback address, which sends these headers with each request."""
        other = copy.copy(self)
        other.source, other.headers = (address, 0) if address else None, headers
        return other

    def write(self, connection: socket.socket, data: bytes) -> None:
        """A client that does not mind goes on to read the reply, as curl does."""
        try:
            connection.sendall(data)
        except ConnectionError:
            if self.minds_being_cut_off:
                raise

    def connect(self) -> socket.socket:
        return socket.create_connection(self.address, PATIENCE, self.source)

    def begin(self, target: str, length: Optional[int], *headers: str,
              method: str = "POST") -> socket.socket:
        """Sends the headers alone. A `length` of None is a chunked body."""
        framing = "Transfer-Encoding: chunked" if length is None else f"Content-Length: {length}"
        connection = self.connect()
        lines = [f"{method} {target} HTTP/1.1", "Host: localhost", framing, *self.headers, *headers, "", ""]
        connection.sendall("\r\n".join(lines).encode())
        return connection

    def begin_admitted(self, target: str, length: int) -> socket.socket:
        """Sends the headers, and waits until the service asks for the body."""
        connection = self.begin(target, length, "Expect: 100-continue")
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        return connection

    def send(self, target: str, body: bytes) -> socket.socket:
        """Sends a whole request, and leaves the reply for later."""
        connection = self.begin(target, len(body))
        connection.sendall(body)
        return connection

    @staticmethod
    def finish(connection: socket.socket, target: str, method: str = "POST") -> Reply:
        with connection, http.client.HTTPResponse(connection, method=method) as response:
            response.begin()
            reply = Reply(response.status, response.headers, response.read())
        assert len(reply.headers.get_all("Date", [])) == 1, reply.headers
        check_reply(method, target, reply.status, reply.headers, reply.body)
        return reply

    def post(self, target: str, body: Union[bytes, Iterable[bytes]], *headers: str,
             method: str = "POST") -> Reply:
        """A body in pieces is sent chunked."""
        if isinstance(body, bytes):
            connection = self.begin(target, len(body), *headers, method=method)
            self.write(connection, body)
        else:
            connection = self.begin(target, None, *headers, method=method)
            for piece in body:
                self.write(connection, b"%x\r\n%b\r\n" % (len(piece), piece))
            self.write(connection, b"0\r\n\r\n")
        return self.finish(connection, target, method)

    def get(self, target: str) -> Reply:
        return self.post(target, b"", method="GET")

    def metrics(self) -> dict[str, float]:
        lines = self.get("/metrics").body.decode().splitlines()
        pairs = (line.removeprefix("perfdecode_").rsplit(" ", 1) for line in lines if line[0] != "#")
        return {name: float(value) for name, value in pairs}

    def wait_for_metric(self, name: str, value: float) -> None:
        wait_for(lambda: self.metrics().get(name) == value)


class Server(Client):
    def __init__(self, arguments: Sequence[Argument], program: Sequence[Argument],
                 env: dict[str, str]) -> None:
        self.log_path = scratch() / "log"
        with open(self.log_path, "ab") as log:
            self.process = subprocess.Popen(
                [*program, "serve", *arguments], stdin=subprocess.DEVNULL, stderr=log,
                env=os.environ | {"PERFDECODE_LISTEN": "127.0.0.1:0"} | env)

    def wait_for_start(self) -> None:
        wait_for(lambda: self.process.poll() is not None or self.log("listening"))
        assert self.process.poll() is None, self.log_path.read_text()
        self.url: str = self.log("listening")[0]["url"]
        host, _, port = self.url.removeprefix("http://").rstrip("/").rpartition(":")
        super().__init__(int(port), host.strip("[]"))

    def log(self, event: str = "request") -> list[Any]:
        """Fails on a line that is not JSON, such as a sanitizer's report."""
        text = self.log_path.read_text()
        lines = text.split("\n")[:-1]
        assert all(line.startswith("{") for line in lines), text[-6000:]
        return [entry for entry in map(json.loads, lines) if entry["event"] == event]

    @property
    def spawner(self) -> int:
        return children_of(self.process.pid)[0]

    def supervisors(self) -> list[int]:
        return children_of(self.spawner)

    def workers(self) -> list[int]:
        return [pid for supervisor in self.supervisors() for pid in children_of(supervisor)
                if status_of(pid).get("Name") != "perfdecode-unpa"]

    def occupy(self, target: str, client: Optional[Client] = None) -> tuple[socket.socket, int]:
        """A request for a free worker, and that worker, which is stopped so that it never ends.
        Closing the connection resets it, and so frees the worker."""
        wait_for(lambda: len(self.supervisors()) == self.metrics()["workers_busy"])
        before = set(self.supervisors())
        connection = reset_on_close((client or self).send(target, uploads.slow()))
        worker = worker_of(wait_for(lambda: set(self.supervisors()) - before).pop())
        os.kill(worker, signal.SIGSTOP)
        return connection, worker

    @contextlib.contextmanager
    def spawner_stopped(self) -> Iterator[None]:
        spawner = self.spawner
        os.kill(spawner, signal.SIGSTOP)
        try:
            wait_for(lambda: status_of(spawner)["State"].startswith("T"))
            yield
        finally:
            os.kill(spawner, signal.SIGCONT)

    def kill(self, pid: int) -> None:
        """Kills a worker or supervisor of this server, and never a process that took its number."""
        with contextlib.suppress(ProcessLookupError):
            handle = os.pidfd_open(pid)
            try:
                if pid in self.workers() + self.supervisors():
                    signal.pidfd_send_signal(handle, signal.SIGKILL)
            finally:
                os.close(handle)


@contextlib.contextmanager
def serving(*arguments: Argument, program: Sequence[Argument] = (PERFDECODE,),
            env: Optional[dict[str, str]] = None, exit_code: int = 0) -> Iterator[Server]:
    """A running server, which must stop on SIGTERM with `exit_code` and a clean log."""
    server = Server(arguments, program, env or {})
    try:
        server.wait_for_start()
        yield server
        server.process.terminate()
        code = server.process.wait(PATIENCE)
        assert server.log("stopped") and code == exit_code, f"exit code {code}"
    finally:
        server.process.kill()
        server.process.wait()
