"""The main paths of both pages in Firefox. The other tests go into the details, in Chromium."""
import unittest

from pages import PageTest, jit_map, jit_recording, saved
from support.drivers.firefox import Firefox
from support.drivers.service import serving
from support.drivers.stand_in import wait_for


class InFirefox(PageTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Firefox()
        cls.addClassCleanup(cls.browser.close)

    def test_the_flame_graph(self):
        self.show()
        self.assertEqual(self.tooltip(3, 0.4), ["parse", "/bin/app", "50.0% of all, 10.0% self", "7 samples, period 500"])
        red, _, blue, _ = self.colour(4, 0.38)
        self.assertGreater(blue, red + 40)
        self.browser.click_at(*self.point(3, 0.4))
        self.assertEqual(self.search("copy"), "50.0% matched, 60.0% of the zoom")
        self.browser.press("Enter", "c")
        self.assertEqual(self.browser.rows("#callers"), [["main app", "50.0%"]])
        self.drag_time(0.3, 0.7)
        self.assertEqual(self.selection(), "parse: 50.0%, 6 samples")
        self.browser.screenshot("firefox-flamegraph")
        self.browser.choose("#event", "page-faults")
        self.browser.go(-1)
        self.browser.call("WebDriver:Refresh")
        self.assertEqual((self.browser.chosen("#event"), self.selection()), ("cycles (20 samples)", "parse: 50.0%, 6 samples"))

    def test_the_upload_page(self):
        with serving() as server:
            self.browser.open(server.url)
            self.browser.pick("#file", saved("notes.txt", b"hello, world"))
            self.assertEqual(self.outcome(), ["error"])
            self.assertIn("It is text", self.browser.text("#advice"))

            self.browser.pick("#file", saved("perf.data", jit_recording({1: 300, 2: 100})))
            self.browser.wait_for("missing.checkVisibility()")
            self.browser.pick("#more-files", jit_map(["main", "parse", "emit"]))
            self.browser.wait_for("result.checkVisibility() && !missing.checkVisibility()")
            self.assertEqual(self.browser.rows("#hottest")[0][::2], ["parse", "75.0%"])
            self.assertEqual(self.frame_selection(), "all: 100.0%, 400 samples")
            self.browser.screenshot("firefox-upload")
            self.browser.click("[data-command=folded]")
            folded = self.browser.downloads / "perf.cpu-clock.folded.txt"
            wait_for(lambda: folded.exists() and folded.read_text() == "probe;main;emit 100\nprobe;main;parse 300\n")

            self.browser.pick("#later", saved("perf.data", jit_recording({1: 300, 2: 400})))
            self.browser.wait_for("result.checkVisibility() && hottest.textContent.includes('Change')")
            self.assertEqual([(row[0], row[-1]) for row in self.browser.rows("#hottest")[:2]],
                             [("emit", "+300% grew"), ("parse", "0% same")])


if __name__ == "__main__":
    unittest.main()
