"""The service's upload page, used in Chromium."""
import unittest

from support import EXAMPLE, run, run_json, scratch, uploads
from support.browser import Browser
from support.service import serving
from support.stand_in import wait_for

HOSTILE = "<img src=x onerror=alert(1)>"


def saved(name, data):
    path = scratch() / name
    path.write_bytes(data)
    return path


class UploadPage(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(serving("--max-upload=8M"))
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)
        cls.browser.resize(1200, 1300)

    def setUp(self):
        self.browser.prefer("light")
        self.browser.open(self.server.url)

    def tearDown(self):
        self.assertEqual(self.browser.complaints, [])
        for url in self.browser.requests:
            self.assertRegex(url, r"^(blob:)?http://127\.0\.0\.1:|^data:")

    def settle(self):
        self.browser.wait_for("document.body.matches('.has-file') && activity.hidden")

    def give(self, path):
        self.browser.drop("#drop", path)
        self.settle()

    def flame_graph_says(self):
        frame = self.browser.frame()
        words = self.browser.wait_for("document.querySelector('#selection')?.textContent", frame)
        self.browser.wait_for_paint(frame)
        return words

    def screenshots(self, name):
        for scheme in ("light", "dark"):
            self.browser.prefer(scheme)
            self.browser.screenshot(f"upload-{name}-{scheme}")

    def test_a_good_file(self):
        self.screenshots("empty")
        self.give(EXAMPLE)
        event = run_json("--json", EXAMPLE)["events"][0]
        hottest = run_json("report", "--json", EXAMPLE)["functions"][0]
        self.assertEqual(self.browser.text("#status"), "complete")
        self.assertIn(f"{event['name']}\t{event['samples']:,}", self.browser.text("#events"))
        self.assertEqual(self.browser.text("#hottest td"), hottest["name"])
        self.assertEqual(self.flame_graph_says(), f"all: 100.0%, {event['samples']:,} samples")
        self.screenshots("good")

    def test_a_damaged_file_and_its_downloads(self):
        path = saved("cut.data", EXAMPLE.read_bytes()[:EXAMPLE.stat().st_size // 2])
        self.give(path)
        self.assertEqual(self.browser.text("#status"), "damaged")
        for problem in run_json("--json", path)["problems"]:
            self.assertIn(problem["message"][1:], self.browser.text("#problems"))
        self.flame_graph_says()
        self.screenshots("damaged")

        folder = scratch()
        self.browser.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
        for command, name in [("pprof", "cut.pb.gz"), ("folded", "cut.folded.txt"),
                              ("flamegraph", "cut.html"), ("repair", "cut.repaired.data")]:
            self.browser.click(f"[data-command={command}]")
            run(command, "-o", folder / "expected", "-", input=path.read_bytes(), expect=3)
            expected = (folder / "expected").read_bytes()
            wait_for(lambda: (folder / name).exists() and (folder / name).read_bytes() == expected)
            self.settle()

    def test_a_wrong_file_replaces_the_last_result(self):
        self.give(EXAMPLE)
        self.give(saved("holiday.png", b"\x89PNG\r\n\x1a\n" + bytes(500)))
        self.assertIn("This is not a perf.data file.", self.browser.text("#error"))
        self.assertEqual(self.browser.text("#result"), "")
        self.screenshots("wrong")

    def test_a_file_that_is_too_large(self):
        self.give(saved("large.data", bytes(30 << 20)))
        self.assertIn("larger than 8", self.browser.text("#error"))

    def test_hostile_names_stay_text(self):
        self.give(saved(f"{HOSTILE}\u202e.data",
                        uploads.recording(3, b"</script>\xff\n", f"/{HOSTILE}".encode())))
        self.assertEqual(self.browser.text("#name"), HOSTILE + r"\u202e.data")
        self.assertEqual(self.browser.text("#hottest tr:nth-child(2)"),
                         f"[{HOSTILE}]\t{HOSTILE}\t100.0%\t100.0%")
        self.assertEqual(self.flame_graph_says(), "all: 100.0%, 3 samples")
        self.assertEqual(self.browser.evaluate("document.images.length"), 0)
        self.screenshots("hostile")

    def test_the_flame_graph_cannot_reach_the_page(self):
        self.give(EXAMPLE)
        self.flame_graph_says()
        frame = self.browser.frame()
        self.assertEqual(self.browser.evaluate("origin", frame), "null")
        with self.assertRaisesRegex(AssertionError, "SecurityError"):
            self.browser.evaluate("parent.document.title", frame)

    def test_progress_shows_and_can_be_cancelled(self):
        self.browser.call("Network.emulateNetworkConditions", offline=False, latency=0,
                          downloadThroughput=-1, uploadThroughput=200_000)
        self.addCleanup(self.browser.call, "Network.emulateNetworkConditions", offline=False,
                        latency=0, downloadThroughput=-1, uploadThroughput=-1)
        self.browser.drop("#drop", saved("long.data", uploads.recording(250_000)))
        self.browser.wait_for("progress.value > 0.01")
        self.assertRegex(self.browser.text("#doing"), r"uploading, \d+% of 7.6 MiB")
        self.screenshots("progress")
        self.browser.click("#cancel")
        self.assertEqual(self.browser.text("#activity") + self.browser.text("#error"), "")

    def test_it_asks_for_the_token(self):
        with serving("--token-file", saved("token", b"open-sesame")) as guarded:
            self.browser.open(guarded.url)
            self.give(EXAMPLE)
            for words, offer in [("needs a token", "wrong"), ("not accepted", "open-sesame")]:
                self.assertIn(words, self.browser.text("#login"))
                self.screenshots("token")
                self.browser.type(offer)
                self.browser.press("Enter")
                self.settle()
            self.assertEqual(self.browser.text("#status"), "complete")


if __name__ == "__main__":
    unittest.main()
