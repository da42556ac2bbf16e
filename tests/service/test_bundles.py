"""An archive as the body of a request."""
import unittest

from support.drivers.service import serving
from support.inputs import uploads
from support.inputs.bundles import PACKERS, as_tar, as_zip
from support.inputs.libraries import SOURCE, library, probe_both
from support.inputs.probe import Probe

LIBRARY = library(SOURCE % 1)
RECORDING = probe_both(LIBRARY).file()
SENT = {"perf.data": RECORDING, "bin/lib.so": LIBRARY.read_bytes()}


def many_modules():
    probe = Probe()
    for number in range(1, 200):
        probe.map(f"/lib{number}.so", number << 20, 4096)
        probe.sample(number << 20)
    return probe.file()


class Bundles(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(serving("--max-unpacked=1M"))

    def test_each_format_gives_names(self):
        for name, pack in PACKERS.items():
            with self.subTest(name):
                self.assertEqual(self.server.post("/v1/folded", pack(SENT)).body, b"probe;hidden 1\nprobe;shown 1\n")
                self.assertEqual(self.server.post("/v1/summary", pack(SENT)).json()["bundle"]["format"], name)

    def test_a_bundles_symbols_serve_no_other_upload(self):
        self.server.post("/v1/folded", as_zip(SENT))
        self.assertEqual(self.server.post("/v1/folded", RECORDING).body, b"probe;[lib.so] 2\n")

    def test_no_advice_names_a_flag(self):
        summary = self.server.post("/v1/summary", RECORDING)
        self.assertIn("in one tar or zip with the recording", summary.json()["missing_symbols"][0]["ask_for"])
        for reply in summary, self.server.post("/v1/report", RECORDING), self.server.post("/v1/check", as_zip({"a": b""})):
            self.assertNotRegex(reply.body, b"--(symbols|kallsyms|local)")

    def test_advice_names_the_parameter(self):
        self.assertIn(b"list them with ?rows=all", self.server.post("/v1/report?json=0", many_modules()).body)

    def test_a_parameter_chooses_among_recordings(self):
        two = as_tar({"a/perf.data": uploads.recording(1), "b/perf.data": uploads.recording(2)})
        self.assertIn(b"?entry=NAME", self.server.post("/v1/check", two).body)
        self.assertEqual(self.server.post("/v1/check?entry=b/perf.data", two).json()["samples"], 2)

    def test_two_recordings_are_compared(self):
        two = as_tar({"a/perf.data": uploads.recording(1), "b/perf.data": uploads.recording(2)})
        self.assertEqual(self.server.post("/v1/folded?weight=samples", two).body, b"app;[app] 1 2\n")
        self.assertEqual(self.server.post("/v1/diff", two).json()["after"]["samples"], 2)
        self.assertEqual(self.server.post("/v1/diff", RECORDING).error, (422, "nothing-to-compare"))

    def test_a_regression_is_a_result_and_no_error(self):
        two = as_tar({"a/perf.data": uploads.recording(100), "b/perf.data": uploads.recording(200)})
        for limit, regressed in (99, True), (101, False):
            reply = self.server.post(f"/v1/diff?max-growth={limit}&sort=thread&children", two)
            self.assertEqual((reply.status, reply.headers["Perfdecode-Status"]), (200, "complete"))
            self.assertEqual((reply.json()["regressed"], reply.json()["rows"][0]["growth"]), (regressed, 100))
        self.assertEqual(self.server.post("/v1/diff?event=cycels", two).error, (422, "nothing-to-compare"))

    def test_all_recordings_are_merged_with_their_own_names(self):
        upload = as_zip({"a.tar": as_tar(SENT), "b.zip": as_zip(SENT), "c.data": b"no recording"})
        reply = self.server.post("/v1/folded?merge", upload)
        self.assertEqual((reply.status, reply.body), (200, b"probe;hidden 2\nprobe;shown 2\n"))
        self.assertEqual(reply.headers["Perfdecode-Status"], "damaged")
        self.assertIn("input-left-out", reply.headers["Perfdecode-Problems"])
        report = self.server.post("/v1/report?merge=true&sort=recording&where=recording=b.zip/perf.data", upload).json()
        self.assertEqual([(row["recording"], row["self_samples"]) for row in report["rows"]], [("b.zip/perf.data", 2)])
        self.assertEqual(self.server.post("/v1/report?merge", b"no recording").error, (422, "nothing-to-merge"))
        for target in "diff?merge", "folded?merge&before=a.tar&after=b.zip", "diff?before=a.tar":
            self.assertEqual(self.server.post(f"/v1/{target}", upload).error, (400, "bad-option"))

    def test_what_it_unpacks_to_is_limited(self):
        reply = self.server.post("/v1/folded", as_zip(SENT | {"zeros": bytes(2 << 20)}))
        self.assertEqual(reply.status, 422)
        self.assertIn(b"--max-unpacked", reply.body)

    def test_a_client_cannot_make_it_ask_a_server(self):
        self.assertEqual(self.server.post("/v1/folded?debuginfod", RECORDING).status, 400)
