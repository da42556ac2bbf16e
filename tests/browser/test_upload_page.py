"""The service's upload page, used in Chromium."""
import gzip
import io
import os
import tarfile
import unittest

from pages import PageTest, jit_map, jit_recording, saved, share
from support import EXAMPLE, ROOT, run, run_json, scratch
from support.drivers.browser import Browser
from support.drivers.service import serving
from support.drivers.stand_in import wait_for
from support.inputs import bundles, uploads
from support.inputs.synthetic import SECOND, TEXT, Event, as_directory, as_file

HOSTILE = "<img src=x onerror=alert(1)>"
DEMO = ROOT / "corpus" / "symbols" / "demo"
NAMES = ["main", "parse", "emit"]


def faults_and_time():
    """Most samples are page faults, in /bin/faulty. The time is spent in /bin/busy."""
    faults, clock = Event("page-faults", 1, config=2), Event("cpu-clock", 2)
    return as_file([faults, clock], [
        faults.execs(100, "faulty"), faults.execs(200, "busy"), *(faults.sample(SECOND + i) for i in range(30)),
        *(clock.sample(2 * SECOND + i, pid=200, ip=TEXT) for i in range(10))])


class UploadPage(PageTest):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(serving("--max-upload=8M"))
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        self.browser.prefer("light")
        self.browser.resize(1200, 1500)
        self.browser.open(self.server.url)
        self.folder = scratch()
        self.browser.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(self.folder))

    def tearDown(self):
        self.assertEqual(self.browser.complaints, [])
        for url in self.browser.requests:
            self.assertRegex(url, r"^(blob:)?http://127\.0\.0\.1:|^data:")

    def uploads(self):
        return [url.partition("/v1/")[2] for url in self.browser.requests if "/v1/" in url]

    def after(self, action):
        """The outcomes that show once the upload that `action` starts has ended."""
        before = len(self.uploads())
        action()
        wait_for(lambda: self.browser.evaluate("true") and len(self.uploads()) > before)
        return self.outcome()

    def give(self, *paths, on="h1", expect="result"):
        self.assertEqual(self.after(lambda: self.browser.drop(on, *paths)), [expect], self.browser.text("main"))

    def download(self, command, name):
        self.browser.click(f"[data-command={command}]")
        wait_for(lambda: (self.folder / name).exists() and not list(self.folder.glob("*.crdownload")))
        self.outcome()
        return (self.folder / name).read_bytes()

    def hottest(self):
        return [(name, *shares) for name, _, *shares in self.browser.rows("#hottest")]

    def throttle(self, rate):
        self.browser.call("Network.emulateNetworkConditions", offline=False, latency=0,
                          downloadThroughput=-1, uploadThroughput=rate)

    def test_one_upload_gives_all_and_agrees_with_report(self):
        self.give(EXAMPLE, DEMO)
        report = run_json("report", "--json", "--inline", "--rows=all", "--symbols", DEMO, EXAMPLE)
        self.assertEqual(self.browser.text("#status"), "complete")
        self.assertIn("record -q --no-bpf-event -N -o example.data -e cpu-clock:u -F 997 -g ./demo ...\n", self.browser.text("#facts"))
        self.assertEqual(self.browser.text("#hottest caption"), "Hottest code in cpu-clock:u")
        self.assertEqual(self.frame_selection(), f"all: 100.0%, {report['samples']:,} samples")
        self.assertEqual(len(self.hottest()), min(12, len(report["functions"])))
        for (name, own, total), function in zip(self.hottest(), report["functions"]):
            self.assertEqual(name, function["name"])
            self.assert_share(own, share(function["self"], report["period"]))
            self.assert_share(total, share(function["total"], report["period"]))
        self.assertEqual(self.download("folded", "example.cpu-clock_u.folded.txt"),
                         run("folded", "--symbols", DEMO, EXAMPLE).stdout)
        self.assertEqual(self.uploads(), ["flamegraph"])

    def test_a_damaged_file_and_its_downloads(self):
        path = saved("cut.data", EXAMPLE.read_bytes()[:EXAMPLE.stat().st_size // 2])
        self.give(path)
        self.assertEqual(self.browser.text("#status"), "damaged")
        damage = [problem for problem in run_json("--json", path)["problems"] if problem["severity"] == "damage"]
        self.assertIn(damage[0]["message"][1:], self.browser.text("#problems"))
        for command, name in [("pprof", "cut.cpu-clock_u.pb.gz"), ("folded", "cut.cpu-clock_u.folded.txt"),
                              ("flamegraph", "cut.cpu-clock_u.html"), ("repair", "cut.repaired.data")]:
            self.assertEqual(self.download(command, name), self.server.post(f"/v1/{command}", path.read_bytes()).body)
        self.assertEqual(self.uploads(), ["flamegraph", "pprof", "repair"])

    def test_time_is_shown_first_and_the_chosen_event_is_named_everywhere(self):
        path = saved("two.data", faults_and_time())
        self.give(path)
        self.assertEqual(self.browser.text("#hottest caption"), "Hottest code in cpu-clock")
        self.assertEqual(self.hottest(), [("[busy]", "100.0%", "100.0%")])
        self.assertEqual(self.frame_selection(), "all: 100.0%, 10 samples")
        page = self.download("flamegraph", "two.cpu-clock.html")

        self.browser.choose("#event", "page-faults")
        self.assertEqual(self.browser.text("#hottest caption"), "Hottest code in page-faults")
        self.assertEqual(self.hottest(), [("[faulty]", "100.0%", "100.0%")])
        self.assertEqual(self.frame_selection(), "all: 100.0%, 30 samples")
        self.assertEqual(self.download("folded", "two.page-faults.folded.txt"), b"faulty;[faulty] 30000\n")
        self.assertEqual(self.download("pprof", "two.page-faults.pb.gz"), run("pprof", "--event=page-faults", path).stdout)
        self.browser.open(saved("saved.html", page).as_uri())
        self.assertEqual(self.browser.chosen("#event"), "cpu-clock (10 samples)")
        self.browser.open(self.server.url)

    def test_missing_symbols_can_be_added_in_three_ways(self):
        path, names = saved("perf.data", jit_recording({1: 3, 2: 1})), jit_map(NAMES)
        packed = saved("names.zip", bundles.as_zip({names.name: names.read_bytes()}))
        for add in (lambda: self.browser.pick("#more-files", names), lambda: self.browser.drop("#missing", packed),
                    lambda: self.browser.drop("h1", names)):
            self.give(path)
            self.assertIn("Add the JIT's map file or jitdump, which most JITs write only when told to", self.browser.text("#missing"))
            self.assertEqual(self.after(add), ["result"])
            self.assertEqual(self.hottest()[0], ("parse", "75.0%", "75.0%"))
            self.assertEqual(self.browser.text("#missing"), "")

    def test_files_can_be_added_to_a_tar_that_holds_an_archive(self):
        inner = gzip.compress(bundles.as_tar({"perf.data": jit_recording({1: 3})}))
        self.give(saved("case.tar", bundles.as_tar({"inner.tar.gz": inner})))
        self.give(saved("notes.txt", b"hello"), on="#missing")
        self.assertRegex(self.browser.text("#unused"), r"named nothing:\s+added/notes.txt")
        self.give(jit_map(NAMES), on="#missing")
        self.assertEqual(self.hottest()[0][0], "parse")

    def test_a_folder_becomes_a_tar_that_another_reader_takes(self):
        members = {"case/perf.data": jit_recording({1: 3}), f"case/{'é' * 70}/perf-100.map": jit_map(NAMES).read_bytes(),
                   "case/empty": b"", **{f"case/many/{number}": bytes(512) for number in range(120)}}
        folder = bundles.as_folder(members) / "case"
        self.browser.evaluate("(send => XMLHttpRequest.prototype.send = function (body) { window.sent = body; "
                              "send.call(this, body) })(XMLHttpRequest.prototype.send)")
        self.give(folder)
        self.assertEqual((self.browser.text("#name"), self.hottest()[0][0]), ("case", "parse"))
        sent = bytes(self.browser.evaluate("sent.arrayBuffer().then(buffer => [...new Uint8Array(buffer)])"))
        with tarfile.open(fileobj=io.BytesIO(sent)) as archive:
            self.assertEqual({member.name: archive.extractfile(member).read() for member in archive}, members)

    def test_a_threads_directory_is_chosen_as_a_folder(self):
        clock = Event()
        folder = as_directory([clock], [clock.execs(100, "app")], [clock.sample(SECOND + i) * 2 for i in range(3)])
        self.assertEqual(self.after(lambda: self.browser.pick("#folder", folder)), ["result"])
        self.assertEqual(self.frame_selection(), "all: 100.0%, 6 samples")
        self.assertEqual(self.browser.text("#entry-choice"), "")

    def test_a_drop_on_the_flame_graph_reaches_the_page(self):
        self.give(saved("first.data", uploads.recording(3)))
        self.frame_selection()
        second = [saved("second.data", uploads.recording(4))]
        self.browser.carry("iframe", second, "dragEnter")
        wait_for(lambda: self.browser.carry("iframe", second, "dragOver") or self.browser.evaluate("!!document.querySelector('.landing')"))
        self.browser.wait_for_paint()
        self.after(lambda: self.browser.drop("iframe", *second))
        self.assertEqual(self.browser.text("#name"), "second.data")

    def test_two_recordings_are_compared(self):
        names = jit_map(NAMES)
        earlier, later = saved("z.data", jit_recording({1: 300, 2: 100})), saved("a.data", jit_recording({1: 200, 2: 600}))
        os.utime(earlier, (1000, 1000))
        changes = {("emit", "25.0%", "75.0%", "+50.0"), ("parse", "75.0%", "25.0%", "−50.0")}
        self.give(later, earlier, names)
        self.assertEqual(set(self.hottest()[:2]), changes)
        self.assertEqual(self.download("folded", "a.cpu-clock.folded.txt"),
                         run("folded", "--symbols", names, earlier, later).stdout)
        self.assertEqual(self.download("repair", "a.repaired.data"), self.server.post("/v1/repair", later.read_bytes()).body)
        self.after(lambda: self.browser.choose("#entry", "z.data"))
        self.assertEqual(self.hottest()[0], ("parse", "75.0%", "75.0%"))
        self.after(lambda: self.browser.choose("#entry", "Both"))
        self.assertEqual(set(self.hottest()[:2]), changes)

        self.give(earlier, names)
        self.after(lambda: self.browser.pick("#later", saved("z.data", later.read_bytes())))
        self.assertEqual(set(self.hottest()[:2]), changes)

    def test_one_of_several_recordings_is_chosen(self):
        members = {f"run {count}&/perf.data": uploads.recording(count) for count in (2, 3, 4)}
        self.give(saved("runs.zip", bundles.as_zip(members)), expect="error")
        self.assertEqual(self.browser.text("#entry-buttons").split("\n"), list(members))
        self.assertEqual(self.browser.barriers(), [])
        self.browser.screenshot("upload-several")
        self.browser.click("#entry-name")
        self.browser.type("nothing")
        self.assertEqual(self.after(lambda: self.browser.press("Enter")), ["error"])
        self.assertEqual(self.after(lambda: self.browser.click("#entry-buttons :nth-child(2)")), ["result"])
        self.assertEqual(self.frame_selection(), "all: 100.0%, 3 samples")

    def test_a_recording_with_no_samples(self):
        self.give(saved("none.data", uploads.recording(0)))
        self.assertIn("no samples", self.browser.text("#no-samples"))
        self.assertEqual(self.browser.text("#downloads"), "Repaired file, all events")
        self.assertEqual(self.browser.text("#hottest") + self.browser.text("#flames"), "")

    def test_wrong_files_get_advice_and_replace_the_last_result(self):
        self.give(EXAMPLE)
        for name, content, words in [
            ("holiday.png", b"\x89PNG\r\n\x1a\n" + bytes(500), "This is not a perf.data file."),
            ("out.perf", b"demo 100 1.5: 1000 cpu-clock:\n\t4005 main\n", "It is text, perhaps the output of perf script"),
            ("perf.data", b"", "Record again"), ("demo", DEMO.read_bytes(), "Drop it together with the recording"),
            ("large.data", bytes(30 << 20), "larger than 8"),
        ]:
            self.give(saved(name, content), expect="error")
            self.assertIn(words, self.browser.text("#error"))
            self.assertEqual(self.browser.text("#retry"), "")
        self.browser.drop("h1", scratch())
        self.browser.wait_for("detail.textContent == 'The folder is empty.'")
        self.browser.click("#back")
        self.assertEqual((self.outcome(), self.browser.text("#name")), (["result"], "example.data"))

    def test_a_cut_list_opens(self):
        names = [f"f{number}" for number in range(30)]
        self.give(saved("perf.data", jit_recording(dict.fromkeys(range(30), 1))), jit_map(names))
        self.assertEqual(self.browser.text("#hottest .more"), "Show 18 more")
        self.browser.click("#hottest .more")
        self.assertCountEqual([row[0] for row in self.hottest()], names)

    def test_hostile_names_stay_text(self):
        path = saved(f"{HOSTILE}\u202e.data", uploads.recording(3, b"</script>;\xff\n", f"/{HOSTILE}".encode()))
        self.give(path)
        self.assertEqual(self.browser.text("#name"), HOSTILE + r"\u202e.data")
        self.assertEqual(self.browser.rows("#hottest"), [[f"[{HOSTILE}]", HOSTILE, "100.0%", "100.0%"]])
        self.assertEqual(self.frame_selection(), "all: 100.0%, 3 samples")
        self.assertEqual(self.browser.evaluate("document.images.length"), 0)
        self.give(saved("odd.data", path.read_bytes()))
        self.assertEqual(self.download("folded", "odd.cpu-clock.folded.txt"), run("folded", path).stdout)

    def test_the_flame_graph_cannot_reach_the_page(self):
        self.give(EXAMPLE)
        with self.browser.in_frame():
            self.selection()
            self.assertEqual(self.browser.evaluate("origin"), "null")
            with self.assertRaisesRegex(AssertionError, "SecurityError"):
                self.browser.evaluate("parent.document.title")

    def test_progress_shows_and_a_cancelled_upload_can_be_tried_again(self):
        self.give(EXAMPLE)
        self.throttle(20_000)
        self.addCleanup(self.throttle, -1)
        self.browser.drop("#drop", saved("long.data", uploads.recording(250_000)))
        self.browser.wait_for("doing.textContent.startsWith('long.data') && progress.value > 0")
        self.assertRegex(self.browser.text("#doing"), r"uploading, \d+% of 7.6 MiB")
        self.assertEqual(self.browser.text("#result"), "")
        self.browser.click("#cancel")
        self.assertEqual((self.outcome(), self.browser.text("#headline")), (["error"], "Cancelled."))
        self.throttle(-1)
        self.assertEqual(self.after(lambda: self.browser.click("#retry")), ["result"])
        self.assertIn("250,000 samples", self.browser.text("#facts"))

    def test_a_stopped_service(self):
        with serving() as leaving:
            self.browser.open(leaving.url)
            self.give(EXAMPLE)
        self.after(lambda: self.browser.click("[data-command=pprof]"))
        self.assertRegex(self.browser.text("#download-error"), "^The pprof file could not be downloaded. The service does not")
        self.give(EXAMPLE, expect="error")
        self.assertEqual(self.browser.text("#headline"), "The file could not be sent.")
        self.assertEqual(self.browser.text("#retry"), "Try again")

    def test_it_asks_for_the_token(self):
        with serving("--token-file", saved("token", b"open-sesame")) as guarded:
            self.browser.open(guarded.url)
            self.give(EXAMPLE, expect="login")
            self.assertEqual(self.browser.barriers(), [])
            for words, offer in [("needs a token", "wrong"), ("not accepted", "open-sesame")]:
                self.assertIn(words, self.browser.text("#login"))
                self.browser.type(offer)
                self.after(lambda: self.browser.press("Enter"))
            self.assertEqual(self.browser.text("#status"), "complete")

    def test_it_fits_narrow_screens_and_axe_finds_nothing_serious(self):
        cut = saved("cut.data", EXAMPLE.read_bytes()[:EXAMPLE.stat().st_size // 2])
        for name, paths, outcome in [("empty", [], ""), ("good", [EXAMPLE, DEMO], "result"), ("damaged", [cut], "result"),
                                     ("wrong", [saved("notes.txt", b"hello, world")], "error")]:
            if paths:
                self.give(*paths, expect=outcome)
            for scheme, width in [("light", 1200), ("dark", 420)]:
                self.browser.prefer(scheme)
                self.browser.resize(width, 1900 if outcome == "result" else 600)
                self.assertEqual(self.browser.barriers(), [])
                self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), width)
                self.browser.screenshot(f"upload-{name}-{scheme}-{width}")


if __name__ == "__main__":
    unittest.main()
