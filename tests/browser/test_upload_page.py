"""The service's upload page, used in Chromium."""
import bz2
import gzip
import io
import lzma
import os
import tarfile
import unittest

from pages import PageTest, jit_map, jit_recording, saved, share
from support import EXAMPLE, ROOT, run, run_json, scratch
from support.drivers.browser import Browser
from support.drivers.service import serving
from support.drivers.stand_in import wait_for
from support.inputs import bundles, uploads
from support.inputs.flamegraph import head_of
from support.inputs.stories import Program
from support.inputs.synthetic import SECOND, TEXT, Event, as_directory, as_file

HOSTILE = "<img src=x onerror=alert(1)>"
DEMO = ROOT / "corpus" / "symbols" / "demo"
NAMES = ["main", "parse", "emit", "scan"]
BEFORE, AFTER = {1: 500, 2: 200, 3: 300}, {1: 500, 2: 600, 3: 300}
GREW, SHRANK = [("emit", "+200% grew")], [("emit", "−67% shrank")]
VIEW = "[selection.textContent, search.value, invert.ariaPressed]"


def senders_bundle(samples):
    """As the manual has a sender make it, with the symbols in an archive of their own."""
    symbols = bz2.compress(bundles.as_tar({"perf-100.map": jit_map(NAMES).read_bytes()}))
    return bundles.as_tar({"perf.data": jit_recording(samples), "perf.data.tar.bz2": symbols})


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
        self.browser.new_tab()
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
            self.assertEqual(self.download(command, name).replace(b' data-name="cut.data" data-view=""', b""),
                             self.server.post(f"/v1/{command}", path.read_bytes()).body)
        self.assertRegex(self.browser.text("#damage"), r"^\d\d.\d% of the records are gone .* Ask for the file again")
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
            self.assertIn("perfdecode pack", self.browser.text("#pack-advice"))
            self.assertEqual(self.after(add), ["result"])
            self.assertEqual(self.hottest()[0], ("parse", "75.0%", "75.0%"))
            self.assertEqual(self.browser.text("#missing"), "")

    def in_graph(self, expression):
        with self.browser.in_frame():
            self.selection()
            return self.browser.evaluate(expression)

    def graph_view(self):
        return self.in_graph(VIEW)

    def graph_gets_keys(self):
        """The graph is in another process. The focus can be lost on its way there, and then has to leave first."""
        self.browser.evaluate("document.activeElement.blur(); window.focus()")
        self.browser.wait_for_paint()
        self.browser.evaluate("document.querySelector('iframe').focus()")
        self.in_graph("window.gotKey = false; addEventListener('keydown', () => gotKey = true, {once: true}); "
                      "graph.focus()")
        self.browser.press("Shift")
        return self.in_graph("gotKey")

    def use_graph(self, *keys):
        """Presses keys in the embedded graph, and waits until the page around it has heard of the new view."""
        before = self.browser.evaluate("history.state.view")
        wait_for(self.graph_gets_keys)
        self.browser.press(*keys)
        self.browser.wait_for(f"history.state.view != {before!r}")
        self.in_graph("new Promise(done => setTimeout(done, 200))")

    def test_an_added_file_gives_more_names_and_the_same_view(self):
        program = Program(with_switches=True)
        program.run("main;work", 50)
        program.wait("main;lock;futex", 400_000_000)
        program.wait("main;read", 100_000_000)
        program.start(200, "other")
        program.wait("main;poll", 500_000_000, pid=200)
        members = program.members()
        wanted = saved("perf-200.map", members.pop("perf-200.map"))
        inner = bz2.compress(bundles.as_tar({"perf-100.map": members.pop("perf-100.map"), "README": b"hello"}))
        self.give(saved("case.tar.gz", gzip.compress(bundles.as_tar(members | {"perf.data.tar.bz2": inner}))))
        self.browser.choose("#event", "off-cpu")
        self.use_graph(*["ArrowDown"] * 3, "Enter", "/", *"fut")
        view = self.graph_view()
        self.assertEqual(view, ["lock: 40.0%, 400 ms waiting", "fut", "false"])

        self.give(saved("notes.txt", b"hello"), on="#missing")
        self.assertEqual(self.browser.text("#unused").split("\n")[-2:], ["", "notes.txt"])
        self.give(wanted, on="#missing")
        self.assertLessEqual({"futex", "poll"}, {row[0] for row in self.hottest()})
        self.assertEqual((self.browser.text("#hottest caption"), self.graph_view()), ("Longest waits in off-cpu", view))

    def test_an_added_file_takes_the_place_of_the_bundles_own(self):
        self.give(saved("case.zip", bundles.as_zip({"run/perf.data": jit_recording({1: 3, 2: 1}),
                                                    "run/perf-100.map": jit_map(NAMES[:2]).read_bytes()})))
        self.give(jit_map(NAMES), on="#missing")
        self.assertEqual([row[0] for row in self.hottest()], ["parse", "emit", "main"])

    def test_a_copy_of_a_file_that_was_used_is_not_said_to_name_nothing(self):
        packed = bundles.as_tar({"perf.data": EXAMPLE.read_bytes(), "demo": DEMO.read_bytes()})
        self.give(saved("case.tar", packed), saved("other.tar", packed), saved("notes.txt", b"hello"))
        self.assertEqual(self.browser.text("#unused").split("\n")[-2:], ["", "notes.txt"])

    def test_the_downloaded_graph_has_the_view_and_the_name(self):
        name = 'a "$&" <b>.data'
        self.give(saved(name, jit_recording({1: 3, 2: 1})), jit_map(NAMES))
        self.use_graph("i", "ArrowDown", "ArrowRight", "Enter", "/", *'m"&')
        view = self.graph_view()
        self.assertEqual(view, ["emit: 25.0%, 1 sample", 'm"&', "true"])
        self.browser.click("[data-command=flamegraph]")
        wait_for(lambda: list(self.folder.glob("*.html")))
        self.browser.open(next(self.folder.glob("*.html")).as_uri())
        self.assertEqual((self.browser.evaluate(VIEW), self.browser.text("#name")), (view, f"{name} and perf-100.map"))
        self.browser.press("i", "Escape")
        self.browser.leave_by("location.reload()")
        self.assertEqual(self.browser.evaluate(VIEW), ["all: 100.0%, 4 samples", "", "false"])
        self.browser.open(self.server.url)

    def test_back_stays_on_the_page_and_a_reload_asks_first(self):
        asked = self.browser.times_asked_to_stay
        self.browser.click("h1")
        self.browser.leave_by("location.reload()")
        self.assertEqual(self.browser.times_asked_to_stay, asked, "there is nothing to lose yet")
        self.give(saved("first.data", uploads.recording(3)))
        self.give(saved("second.data", uploads.recording(4)))
        self.use_graph("i")
        self.browser.go(-1)
        wait_for(lambda: self.graph_view() == ["all: 100.0%, 4 samples", "", "false"])
        self.browser.go(-1)
        self.assertEqual((self.browser.text("#name"), self.frame_selection()), ("first.data", "all: 100.0%, 3 samples"))
        self.browser.go(-1)
        self.assertEqual((self.browser.text("#result"), self.browser.evaluate("location.href")), ("", self.server.url))
        self.browser.go(3)
        self.assertEqual(self.graph_view(), ["all: 100.0%, 4 samples", "", "true"])
        self.assertEqual(len(self.uploads()), 2)
        self.browser.click("h1")
        self.browser.leave_by("location.reload()")
        self.assertEqual(self.browser.times_asked_to_stay, asked + 1)

    def test_notes_have_no_syntax_of_the_api(self):
        packed = bundles.as_zip({"perf.data": uploads.recording(3), "perf.data.old": uploads.recording(2)})
        self.assertIn("?entry=", str(head_of(self.server.post("/v1/flamegraph", packed).body)["problems"]))
        self.give(saved("case.zip", packed))
        self.assertIn("Read perf.data, and not perf.data.old. (entry-chosen)", self.browser.text("#problems"))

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

    def test_a_drop_that_lands_in_the_flame_graph_itself_is_passed_on(self):
        self.give(saved("first.data", uploads.recording(3)))
        self.frame_selection()
        # As if the drop came before the page had heard of the drag.
        self.browser.evaluate("document.querySelector('iframe').style.pointerEvents = 'auto'")
        self.browser.middle("iframe")
        self.browser.wait_for_paint()
        self.give(saved("second.data", uploads.recording(4)), on="iframe")
        self.assertEqual((self.browser.text("#name"), self.frame_selection()), ("second.data", "all: 100.0%, 4 samples"))

    def changes(self):
        """The rows that are marked."""
        return [(name, change) for name, _, _, change in self.hottest() if "same" not in change]

    def compare_with(self, *paths):
        return self.after(lambda: self.browser.pick("#later", *paths))

    def test_two_recordings_are_compared(self):
        names = jit_map(NAMES)
        earlier, later = saved("z.data", jit_recording(BEFORE)), saved("a.data", jit_recording(AFTER))
        os.utime(earlier, (1000, 1000))
        self.give(later, earlier, names)
        self.assertEqual(self.changes(), GREW)
        self.assertRegex(self.browser.text("#totals"), r"^Total: \S+ \S*s before, \S+ \S*s after, 1.40 times as much")
        self.assertEqual(self.download("folded", "a.cpu-clock.folded.txt"),
                         run("folded", "--symbols", names, earlier, later).stdout)
        self.assertEqual(self.download("repair", "a.repaired.data"), self.server.post("/v1/repair", later.read_bytes()).body)
        self.after(lambda: self.browser.choose("#entry", "z.data"))
        self.assertEqual(self.hottest()[0], ("parse", "50.0%", "50.0%"))
        self.after(lambda: self.browser.choose("#entry", "Both, compared"))
        self.assertEqual(self.changes(), GREW)

        self.give(earlier, names)
        self.compare_with(saved("z.data", later.read_bytes()))
        self.assertEqual(self.changes(), GREW)

    def test_any_two_things_that_work_alone_are_compared_and_can_be_swapped(self):
        names = jit_map(NAMES)
        forms = {
            "case.tar": senders_bundle,
            "case.zip": lambda samples: bundles.as_zip({"case.tar.gz": gzip.compress(senders_bundle(samples))}),
            "run.tgz": lambda samples: gzip.compress(bundles.as_tar(
                {"perf.data": jit_recording(samples), "perf.data.old": uploads.recording(2), names.name: names.read_bytes()})),
            "perf.data.xz": lambda samples: lzma.compress(jit_recording(samples)),
        }
        for first, second in [("case.tar", "case.tar"), ("run.tgz", "case.zip"), ("case.zip", "perf.data.xz")]:
            with self.subTest(first=first, second=second):
                earlier, later = saved(first, forms[first](BEFORE)), saved(second, forms[second](AFTER))
                os.utime(earlier, (1000, 1000))
                self.give(later, earlier)
                self.assertEqual(self.changes(), GREW)
                self.give(earlier)
                self.assertEqual(self.compare_with(later), ["result"])
                self.assertEqual(self.changes(), GREW)
        self.after(lambda: self.browser.click("#swap"))
        self.assertEqual((self.changes(), self.browser.chosen("#before")), (SHRANK, "2/perf.data"))
        self.assertEqual(self.browser.evaluate("document.activeElement.id"), "swap")

    def test_perf_data_old_is_compared_with_perf_data(self):
        members = {"perf.data": jit_recording(AFTER), "perf.data.old": jit_recording(BEFORE),
                   "perf-100.map": jit_map(NAMES).read_bytes()}
        self.give(*bundles.as_folder(members).iterdir())
        self.assertEqual(self.changes(), GREW)
        self.give(saved("case.zip", bundles.as_zip(members)))
        self.after(lambda: self.browser.choose("#entry", "Both, compared"))
        self.assertEqual(self.changes(), GREW)

    def test_a_comparison_with_what_is_no_recording_is_an_error(self):
        self.give(EXAMPLE)
        for other, words in [(saved("out.perf", b"demo 100 1.5: 1000 cpu-clock:\n"), "It is text"),
                             (saved("none.data", uploads.recording(0)), "Nothing was compared")]:
            self.assertEqual(self.compare_with(other), ["error"])
            self.assertIn(words, self.browser.text("#error"))
            self.browser.click("#back")
            self.assertEqual(self.browser.text("#name"), "example.data")
        self.give(EXAMPLE, saved("out.perf", b"demo 100 1.5: 1000 cpu-clock:\n"))
        self.assertIn("“out.perf” is no recording", self.browser.text("#problems"))

    def test_several_recordings_are_added_up_or_any_two_compared(self):
        recordings = [saved(f"{name}.data", jit_recording(samples)) for name, samples in zip("abc", [BEFORE, BEFORE, AFTER])]
        files = *recordings, jit_map(NAMES)
        self.give(*files, expect="error")
        self.assertEqual(self.after(lambda: self.browser.click("#merge")), ["result"])
        self.assertEqual((self.frame_selection(), self.browser.chosen("#entry")), ("all: 100.0%, 3,400 samples", "All 3, added up"))
        self.assertEqual(self.download("pprof", "merged.cpu-clock.pb.gz"),
                         self.server.post("/v1/pprof?merge=true", bundles.as_tar({path.name: path.read_bytes() for path in files})).body)
        self.after(lambda: self.browser.choose("#entry", "Two, compared"))
        self.assertEqual(self.changes(), [])
        self.after(lambda: self.browser.choose("#after", "c.data"))
        self.assertEqual(self.changes(), GREW)
        self.browser.resize(320, 1900)
        self.assertEqual((self.sideways_scroll(), self.browser.barriers()), (0, []))

    def test_one_of_several_recordings_is_chosen(self):
        members = {name: uploads.recording(count) for count, name in enumerate(["run 2&/perf.data", 'a, "b".data', "c.data"], 2)}
        self.give(saved("runs.zip", bundles.as_zip(members)), expect="error")
        self.assertEqual(self.browser.text("#entry-buttons").split("\n"), list(members))
        self.assertNotIn("?entry", self.browser.text("#error"))
        self.browser.resize(320, 900)
        self.assertEqual(self.sideways_scroll(), 0)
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
            self.browser.resize(320, 600)
            self.give(EXAMPLE, expect="login")
            self.assertEqual(self.sideways_scroll(), 0)
            self.assertEqual(self.browser.barriers(), [])
            for words, offer in [("needs a token", "wrong"), ("not accepted", "open-sesame")]:
                self.assertIn(words, self.browser.text("#login"))
                self.browser.type(offer)
                self.after(lambda: self.browser.press("Enter"))
            self.assertEqual(self.browser.text("#status"), "complete")
            self.assertEqual(self.browser.evaluate("document.activeElement.id"), "result")

    def test_it_fits_narrow_screens_and_axe_finds_nothing_serious(self):
        cut = saved("cut.data", EXAMPLE.read_bytes()[:EXAMPLE.stat().st_size // 2])
        for name, paths, outcome in [("empty", [], ""), ("good", [EXAMPLE, DEMO], "result"), ("damaged", [cut], "result"),
                                     ("wrong", [saved("notes.txt", b"hello, world")], "error")]:
            if paths:
                self.give(*paths, expect=outcome)
            for scheme, width in [("light", 1200), ("dark", 320)]:
                self.browser.prefer(scheme)
                self.browser.resize(width, 1900 if outcome == "result" else 600)
                self.assertEqual(self.browser.barriers(), [])
                self.assertEqual(self.sideways_scroll(), 0)
                if outcome == "result":
                    with self.browser.in_frame():
                        self.selection()
                        self.assertEqual(self.sideways_scroll(), 0)
                self.browser.screenshot(f"upload-{name}-{scheme}-{width}")


if __name__ == "__main__":
    unittest.main()
