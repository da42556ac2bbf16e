"""What each route answers, and that it is what the command line gives."""
import http.client
import json
import os
import re
import socket
import subprocess
import unittest
import urllib.parse

from support import EXAMPLE, run, run_text, scratch
from support.drivers.service import serving
from support.drivers.stand_in import status_of, wait_for
from support.inputs import uploads
from support.inputs.scheduler import Machine
from support.outputs.openapi import DESCRIPTION, resolve

COMMANDS = ["summary", "check", "records", "repair", "script", "folded", "report", "pprof",
            "flamegraph"]
JSON_COMMANDS = ["summary", "check", "report"]


def command_line(command, data, *options):
    folder = scratch()
    (folder / "input").write_bytes(data)
    as_json = ["--json"] if command in JSON_COMMANDS else []
    with open(folder / "input", "rb") as given:
        done = run(command, *as_json, *options, "-o", folder / "output", "-", stdin=given)
    # A client can pass no symbol files, so the service leaves out the advice to do so.
    output = re.sub(rb'\. Pass such files with --symbols[^"]*', b"", (folder / "output").read_bytes())
    return {0: "complete", 3: "damaged"}[done.returncode], output


class Routes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(serving())

    def assert_same_bytes(self, command, data, query="", *options):
        reply = self.server.post(f"/v1/{command}{query}", data)
        self.assertEqual(reply.status, 200, reply.body)
        self.assertEqual((reply.headers["Perfdecode-Status"], reply.body),
                         command_line(command, data, *options))

    def test_events_that_are_worked_out_and_their_keys(self):
        machine = Machine({101: "web", 102: "db"})
        machine.switch(0, 101, to=102, state="D")
        machine.wake(5, 101, by=102)
        machine.switch(7, 102, to=101)
        data = machine.bundle().read_bytes()
        for event, milliseconds in ("off-cpu", 7), ("runqueue", 2):
            reply = self.server.post(f"/v1/report?event={event}&sort=state&where=waker%3Ddb", data)
            self.assertEqual([(row["state"], row["max"]) for row in json.loads(reply.body)["rows"]],
                             [("uninterruptible", milliseconds * 10**6)])
        self.assert_same_bytes("script", data, "?event=timehist", "--event=timehist")

    def test_replies_of_about_the_size_that_stays_in_memory(self):
        """The file of a reply that stayed in memory serves a later upload, which must find it empty."""
        line = len(command_line("script", uploads.recording(1))[1])
        fitting = (16 << 10) // line
        for count in [fitting - 1, fitting, fitting + 1, 9 * fitting, 1] * 8:
            self.assert_same_bytes("script", uploads.recording(count))

    def test_every_command_gives_the_bytes_of_the_command_line(self):
        example = EXAMPLE.read_bytes()
        inputs = {"example": example, "cut": example[:len(example) // 2],
                  "pipe mode": uploads.recording(20000, b"</script>\x1b\xff\n")}
        for command in COMMANDS:
            for name, data in inputs.items():
                with self.subTest(command=command, input=name):
                    self.assert_same_bytes(command, data)

    def test_parameters_are_the_options_of_the_command_line(self):
        data = uploads.recording(7, b"two words")
        for command, query, options in [
                ("folded", "?weight=samples", ["--weight", "samples"]),
                ("folded", "?comm=two%20words&pid=77", ["--comm", "two words", "--pid", "77"]),
                ("report", "?sort=thread,module&children", ["--sort=thread,module", "--children"]),
                ("report", "?function=app", ["--function=app"]),
                ("script", "?json", ["--json"]),
                ("script", "?fields=+pid,-period&header", ["-F", "+pid,-period", "--header"]),
                ("script", "?show-mmap-events&fields=ip,brstack", ["--show-mmap-events", "-F", "ip,brstack"]),
                ("buildid-list", "", []),
                ("script", "?time=+0,+1", ["--time=+0,+1"]),
                ("script", "?tid=1", ["--tid", "1"]),
                ("records", "?type=COMM&type=MMAP2", ["--type", "COMM", "--type", "MMAP2"]),
                ("repair", "?scrub", ["--scrub"])]:
            with self.subTest(query):
                self.assert_same_bytes(command, data, query, *options)
        self.assertEqual(self.server.post("/v1/folded?weight=samples", data).body,
                         b"two words;[app] 7\n")

    def test_a_header_lists_the_problems(self):
        self.assertNotIn("Perfdecode-Problems",
                         self.server.post("/v1/check", uploads.recording()).headers)
        reply = self.server.post("/v1/folded?event=misspelt", uploads.damaged())
        self.assertEqual((reply.body, reply.headers["Perfdecode-Problems"]),
                         (b"", "truncated-record, nothing-matched"))

    def test_name_labels_the_input(self):
        reply = self.server.post(f"/v1/check?json=0&name={urllib.parse.quote(str(EXAMPLE))}",
                                 EXAMPLE.read_bytes())
        self.assertEqual(reply.body, run("check", EXAMPLE).stdout)
        self.assertEqual(self.server.post(f"/v1/check?name={urllib.parse.quote(str(EXAMPLE))}",
                                          b"").error, (415, "empty-input"))  # it opens nothing

    def test_put_chunks_and_expect(self):
        data = uploads.recording(9000)
        self.assertEqual(self.server.post("/v1/check", data, method="PUT").json()["samples"], 9000)
        self.assertEqual(self.server.post("/v1/check", uploads.pieces(data, 777)).json()["samples"],
                         9000)
        connection = self.server.begin("/v1/check", len(data), "Expect: 100-continue")
        self.assertEqual(connection.recv(100), b"HTTP/1.1 100 Continue\r\n\r\n")
        connection.sendall(data)
        self.assertEqual(self.server.finish(connection, "/v1/check").json()["samples"], 9000)

    def test_one_connection_takes_many_requests(self):
        client = http.client.HTTPConnection(*self.server.address)
        self.addCleanup(client.close)
        client.connect()
        first = client.sock
        for count in range(1, 4):
            client.request("GET", "/healthz")
            self.assertEqual(client.getresponse().read(), b"ok\n")
            client.request("POST", "/v1/check", uploads.recording(count))
            self.assertEqual(json.load(client.getresponse())["samples"], count)
        self.assertIs(client.sock, first)

    def test_pipelined_requests_are_answered_in_order(self):
        def request(data, more=b""):
            return b"PUT /v1/check HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n%b\r\n%b" % (len(data), more, data)

        with self.server.connect() as connection:
            connection.sendall(request(uploads.recording(11)) +
                               request(uploads.recording(22), b"Connection: close\r\n"))
            self.assertEqual(re.findall(rb'"samples": ?(\d+)', connection.makefile("rb").read())[::2],
                             [b"11", b"22"])

    def test_files_that_cannot_be_used(self):
        for target, data, error in [
                ("/v1/summary", b"just some text, and long enough", (415, "not-perf-data")),
                ("/v1/pprof", b"", (415, "empty-input")),
                ("/v1/summary", EXAMPLE.read_bytes()[:20], (422, "truncated-header")),
                ("/v1/script?strict", uploads.damaged(), (422, "truncated-record"))]:
            with self.subTest(error):
                reply = self.server.post(target, data)
                self.assertEqual(reply.error, error)
                self.assertEqual(reply.headers["Perfdecode-Status"], "invalid")
        form = self.server.post("/v1/summary", b"--x", "Content-Type: multipart/form-data")
        self.assertIn("not a form", form.json()["detail"])

    def test_bad_parameters(self):
        for query, words in [("weight=heavy", "'weight'"), ("scrub", "'scrub'"),
                             ("max-time=1h", "operator"), ("symbols=/", "unknown"),
                             ("local", "unknown"), ("kallsyms=x", "unknown"), ("o=x", "unknown"),
                             ("%22%ff%0a=1", "a parameter is unknown"), ("comm=a%00b", "NUL"),
                             ("pid=1&" * 700, "too long"), ("name=", "'name'")]:
            with self.subTest(query[:20]):
                reply = self.server.post(f"/v1/folded?{query}", uploads.recording())
                self.assertEqual(reply.error, (400, "bad-option"))
                self.assertIn(words, reply.json()["detail"])

    def test_wrong_routes_and_methods(self):
        for command in "serve", "pack":
            self.assertEqual(self.server.post(f"/v1/{command}", b"x").error, (404, "not-found"))
        self.assertEqual(self.server.get("/index.html").error, (404, "not-found"))
        self.assertEqual(self.server.get("/v1/summary").headers["Allow"], "POST, PUT")
        self.assertEqual(self.server.post("/healthz", b"").error, (405, "method-not-allowed"))
        self.assertEqual(self.server.post("/", b"x", method="GET").error, (400, "bad-request"))
        self.assertEqual(self.server.post("/", b"", method="HEAD").status, 200)

    def test_a_body_whose_end_is_ambiguous_is_refused(self):
        for header in ("Content-Length: 9", "Transfer-Encoding: chunked", "Transfer-Encoding: gzip"):
            with self.server.begin("/v1/check", 5, header) as connection:
                reply = http.client.HTTPResponse(connection)
                reply.begin()
                # libmicrohttpd 1.0 refuses some of these itself, with a page of its own.
                self.assertIn(reply.status, (400, 501) if "gzip" in header else (400,))
                self.assertTrue(reply.will_close)
                self.assertRegex(reply.read(), rb'"bad-request"|^<html>')

    def test_what_is_not_http_harms_nobody_else(self):
        for junk in (b"\x16\x03\x01\x02\x00\r\n\r\n", b"GET / HTTP/1.1\r\nno colon\r\n\r\n",
                     b"PUT /v1/check HTTP/1.1\r\nContent-Length: x\r\n\r\n",
                     b"PUT /v1/check HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n"):
            with self.server.connect() as connection:
                connection.sendall(junk)
                self.assertNotIn(b" 200 ", connection.recv(100))
        self.assertEqual(self.server.get("/readyz").status, 200)
        self.server.wait_for_metric("spool_bytes", 0)

    def test_a_flame_graph_has_an_origin_of_its_own(self):
        policy = self.server.post("/v1/flamegraph", uploads.recording()).headers[
            "Content-Security-Policy"]
        self.assertIn("sandbox allow-scripts", policy.split("; "))

    def test_the_log_has_the_request_id_and_nothing_of_the_client_s(self):
        data = uploads.recording(3, b"private")
        reply = self.server.post("/v1/folded?comm=private", data, "User-Agent: private")
        self.server.post("/private", b"private", method="private")
        entry = wait_for(lambda: [entry for entry in self.server.log()
                                    if entry["id"] == reply.headers["X-Request-Id"]])[0]
        expected = {"method": "POST", "route": "/v1/folded", "status": 200, "result": "complete",
                    "client": "127.0.0.1", "bytes_in": len(data), "bytes_out": len(reply.body)}
        self.assertEqual(entry, entry | expected)
        self.server.get("/healthz")
        self.assertNotIn("private", self.server.log_path.read_text())

    def test_metrics_count_requests(self):
        before = self.server.metrics()
        data = uploads.damaged()
        self.server.post("/v1/report", data)
        after = self.server.metrics()
        for name, growth in [
                ('requests_total{route="/v1/report",status="200",result="damaged"}', 1),
                ('request_duration_seconds_count{route="/v1/report"}', 1),
                ('request_duration_seconds_bucket{route="/v1/report",le="300"}', 1),
                ("received_bytes_total", len(data))]:
            self.assertEqual(after[name] - before.get(name, 0), growth, name)

    def test_prometheus_own_parser_reads_the_metrics(self):
        self.server.post("/v1/check", uploads.recording())
        script = ("import sys; from prometheus_client.parser import text_fd_to_metric_families\n"
                  "for each in text_fd_to_metric_families(sys.stdin): print(each.name, each.type)")
        families = subprocess.check_output(["/usr/bin/python3", "-c", script],  # Debian's has it
                                           input=self.server.get("/metrics").body)
        self.assertIn(b"perfdecode_request_duration_seconds histogram\n", families)
        self.assertNotIn(b"unknown", families)

    def test_the_description_is_served_and_names_what_the_server_takes(self):
        self.assertEqual(self.server.get("/openapi.json").json(), DESCRIPTION)
        self.assertIn(DESCRIPTION["info"]["version"], run_text("--version").split())
        self.assertEqual([path[4:] for path in DESCRIPTION["paths"] if path.startswith("/v1/")],
                         [*COMMANDS, "diff", "buildid-list"])
        usage = "".join(run_text(command, "--help") for command in COMMANDS)
        options = set(re.findall(r"--([a-z-]+)", usage)) | {"name"}
        self.assertLessEqual(set(DESCRIPTION["components"]["parameters"]), options)
        for command in [*COMMANDS, "diff", "buildid-list"]:
            described = {resolve(each)["name"]: resolve(each)["example"]
                         for each in DESCRIPTION["paths"][f"/v1/{command}"]["parameters"]}
            for name in options:
                examples = DESCRIPTION["components"]["parameters"].get(name, {"example": 1})
                target = f"/v1/{command}?{name}={str(examples['example'])}".replace("True", "true")
                target += {"before": "&after=new", "after": "&before=old"}.get(name, "")  # each needs the other
                with self.server.begin(target, 1, "Expect: 100-continue") as connection:
                    taken = connection.recv(12) == b"HTTP/1.1 100"
                self.assertEqual(taken, name in described, target)

    def test_the_http_process_is_confined(self):
        for pid in (self.server.process.pid, self.server.spawner):
            status = status_of(pid)
            self.assertNotIn("0", status["Uid"].split())
            self.assertEqual((int(status["CapEff"], 16), status["NoNewPrivs"]), (0, "1"))
        own = int(status_of(os.getpid())["Seccomp_filters"])
        status = status_of(self.server.process.pid)
        self.assertEqual((int(status["Seccomp_filters"]), status["Threads"]), (own + 1, "1"))

    def test_a_client_that_shuts_its_side_still_gets_a_page(self):
        with self.server.connect() as connection:
            connection.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
            connection.shutdown(socket.SHUT_WR)
            self.assertTrue(connection.makefile("rb").read().endswith(b"\r\n\r\nok\n"))


if __name__ == "__main__":
    unittest.main()
