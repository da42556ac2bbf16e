"""The service behind a real nginx, with the very configuration that the manual gives."""
import contextlib
import http.client
import os
import re
import shutil
import signal
import socket
import subprocess
import unittest

from support import ROOT, need_program
from support.drivers.service import PATIENCE, Client, open_folder, serving
from support.drivers.stand_in import wait_for
from support.inputs import uploads

MANUAL = (ROOT / "docs" / "service.md").read_text()
PREFIX = "/perf"
CHECK = "/v1/check"
SURROUNDINGS = """
daemon off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server { listen 127.0.0.1:%d; %s }
}
"""


class PrefixedClient(Client):
    def begin(self, target, *arguments, **options):
        return super().begin(PREFIX + target, *arguments, **options)


@contextlib.contextmanager
def nginx_before(server):
    program = shutil.which("nginx", path="/usr/sbin") or need_program("nginx")
    [location] = re.findall(r"```nginx\n(.*?)```", MANUAL, re.S)
    folder = open_folder()
    # nginx cannot pick a port, but it takes over the sockets that NGINX names.
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        listener.setblocking(False)
        port = listener.getsockname()[1]
        (folder / "nginx.conf").write_text(
            SURROUNDINGS % (port, location.replace("127.0.0.1:8080", "%s:%d" % server.address)))
        process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"],
                                   env={"NGINX": f"{listener.fileno()};"}, pass_fds=[listener.fileno()],
                                   stderr=subprocess.DEVNULL)
    try:
        yield PrefixedClient(port)
    finally:
        process.terminate()
        process.wait(PATIENCE)


class BehindNginx(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        [flag] = set(re.findall(r"perfdecode serve (--trusted-proxy [0-9.]+)", MANUAL))
        cls.server = cls.enterClassContext(
            serving(*flag.split(), "--workers=1", "--queue=1", "--max-upload=8M", "--max-time=none"))
        cls.proxy = cls.enterClassContext(nginx_before(cls.server))

    def test_pages_and_results_are_the_same_bytes(self):
        for target in "/", "/healthz", "/readyz", "/openapi.json":
            self.assertEqual(self.proxy.get(target).body, self.server.get(target).body)
        data = uploads.damaged(200_000, b"two words")  # more than nginx takes by default
        for target in "/v1/folded?comm=two%20words", "/v1/flamegraph", "/v1/repair":
            direct = self.server.post(target, data)
            for body in data, uploads.pieces(data, 100_000):
                reply = self.proxy.post(target, body)
                self.assertTrue((reply.status, reply.body) == (200, direct.body), target)
                for name in "Perfdecode-Status", "Perfdecode-Problems", "Content-Security-Policy":
                    self.assertEqual(reply.headers[name], direct.headers[name])

    def test_the_prefix_alone_leads_to_the_page(self):
        with contextlib.closing(http.client.HTTPConnection(*self.proxy.address)) as connection:
            connection.request("GET", PREFIX)
            self.assertTrue(connection.getresponse().headers["Location"].endswith(PREFIX + "/"))

    def test_a_refusal_comes_before_the_upload_has_ended(self):
        with self.proxy.begin(CHECK, 9 << 20) as connection:
            self.assertEqual(self.proxy.finish(connection, CHECK).error, (413, "upload-too-large"))

    def test_a_client_that_leaves_costs_only_its_decode(self):
        connection, worker = self.server.occupy(CHECK, self.proxy)
        connection.close()
        os.kill(worker, signal.SIGCONT)
        for name in "workers_busy", "spool_bytes":
            self.server.wait_for_metric(name, 0)

    def test_clients_are_told_apart_and_cannot_pose_as_others(self):
        one, other = (self.proxy.seen_as(f"127.0.0.{number}") for number in (2, 3))
        connection, worker = self.server.occupy(CHECK, one)
        with connection:
            queued = one.send(CHECK, uploads.recording())
            self.server.wait_for_metric("queue_length", 1)
            forged = one.post(CHECK, b"", "X-Forwarded-For: 192.0.2.1")
            self.assertEqual(forged.error, (429, "queue-full"))
            others = other.send(CHECK, uploads.recording(9))
            self.assertEqual(one.finish(queued, CHECK).error, (429, "queue-full"))
        self.server.kill(worker)
        self.assertEqual(other.finish(others, CHECK).json()["samples"], 9)
        wait_for(lambda: {"127.0.0.2", "127.0.0.3"} <= {line["client"] for line in self.server.log()})


if __name__ == "__main__":
    unittest.main()
