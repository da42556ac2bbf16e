"""Starting, configuring and stopping the service."""
import os
import signal
import unittest

from support import run, scratch
from support.drivers.service import PATIENCE, copy_of_product, open_folder, serving, token_file
from support.drivers.stand_in import wait_for
from support.inputs import uploads

CHECK = "/v1/check"


class Operation(unittest.TestCase):
    def test_wrong_usage_gives_2(self):
        for arguments in (["--max-upload=lots"], ["--workers", "0"], ["--queue"], ["--local"],
                          ["perf.data"], ["--listen", "8080"], ["--max-expansion=x"],
                          ["--trusted-proxy=10.0.0.0/33"], ["--trusted-proxy=proxy.example"]):
            self.assertIn(arguments[0].split("=")[0].encode(),
                          run("serve", *arguments, expect=2).stderr)
        done = run("serve", expect=2, env=os.environ | {"PERFDECODE_MAX_TIME": "soon"})
        self.assertIn(b"PERFDECODE_MAX_TIME needs a time", done.stderr)

    def test_what_cannot_be_had_gives_1(self):
        missing = scratch() / "missing"
        with serving() as other:
            for option, value in [("--symbols", missing), ("--spool-dir", missing),
                                  ("--token-file", missing), ("--token-file", token_file("\n")),
                                  ("--token-file", token_file("one\ntwo words\n")),
                                  ("--listen", "%s:%d" % other.address)]:
                done = run("serve", "--listen=127.0.0.1:0", option, value, expect=1)
                self.assertIn(os.fsencode(value), done.stderr)

    def test_a_flag_wins_over_its_variable(self):
        with serving("--queue=3", env={"PERFDECODE_QUEUE": "5", "PERFDECODE_WORKERS": "7"}) as server:
            self.assertEqual([server.metrics()[name] for name in ("queue_limit", "workers")], [3, 7])

    def test_the_token_guards_v1_alone(self):
        with serving("--token-file", token_file("open-sesame\n")) as server:
            for offer in ("", "Bearer", "Bearer open-sesam", "Bearer open-sesamee",
                          "Bearer OPEN-SESAME", "Basic open-sesame", "Bearer " + "x" * 5000):
                reply = server.post(CHECK, uploads.recording(), f"Authorization: {offer}")
                self.assertEqual(reply.error, (401, "unauthorized"), offer)
            for target in ("/v1/nothing", "/%761/check"):
                self.assertEqual(server.post(target, b"x").status, 401)
            self.assertEqual(
                server.post(CHECK, uploads.recording(), "Authorization: bearer open-sesame").status, 200)
            for target in ("/", "/healthz", "/readyz", "/metrics", "/openapi.json"):
                self.assertEqual(server.get(target).status, 200)
            self.assertNotIn("sesam", server.log_path.read_text())

    def test_an_upload_has_no_name_on_disk(self):
        folder = open_folder()
        with serving("--spool-dir", folder) as server, server.begin(CHECK, 100) as connection:
            connection.sendall(bytes(50))
            server.wait_for_metric("spool_bytes", 50)
            self.assertEqual(list(folder.iterdir()), [])

    def test_sigterm_finishes_what_was_begun(self):
        data = uploads.recording(50)
        with serving() as server, server.connect():  # an idle connection does not hold it up
            begun = server.begin(CHECK, len(data))
            begun.sendall(data[:100])
            server.wait_for_metric("spool_bytes", 100)
            server.process.terminate()
            server.wait_for_metric("draining", 1)
            self.assertEqual(server.get("/readyz").error, (503, "draining"))
            self.assertEqual(server.get("/healthz").status, 200)
            self.assertEqual(server.post(CHECK, data).error, (503, "draining"))
            begun.sendall(data[100:])
            self.assertEqual(server.finish(begun, CHECK).json()["samples"], 50)
            self.assertEqual(server.process.wait(PATIENCE), 0)

    def test_the_drain_has_a_limit(self):
        with serving("--drain-timeout=0.1", "--workers=1") as server:
            running, worker = server.occupy(CHECK)
            queued = server.send(CHECK, uploads.recording())
            server.wait_for_metric("queue_length", 1)
            server.process.terminate()
            for connection in (running, queued):
                self.assertEqual(server.finish(connection, CHECK).error, (503, "draining"))
            self.assertEqual(server.process.wait(PATIENCE), 0)
            self.assertFalse(os.path.exists(f"/proc/{worker}"))

    def test_it_exits_if_the_spawner_dies(self):
        with serving(exit_code=1) as server:
            begun = server.begin(CHECK, 2)
            begun.sendall(b"x")
            server.wait_for_metric("spool_bytes", 1)
            os.kill(server.spawner, signal.SIGKILL)
            wait_for(lambda: server.log("failed"))
            begun.sendall(b"x")
            self.assertEqual(server.finish(begun, CHECK).error, (500, "sandbox-unavailable"))
            server.process.wait(PATIENCE)

    def test_it_is_not_ready_while_no_worker_can_start(self):
        program = copy_of_product()
        with serving(program=[program]) as server:
            program.chmod(0o644)
            self.assertEqual(server.post(CHECK, uploads.recording()).error,
                             (500, "sandbox-unavailable"))
            self.assertEqual(server.get("/readyz").error, (503, "not-ready"))
            program.chmod(0o755)
            wait_for(lambda: server.get("/readyz").status == 200)


if __name__ == "__main__":
    unittest.main()
