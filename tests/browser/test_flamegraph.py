"""The flame graph page, used in Chromium. Shares are worked out by hand from STACKS."""
import unittest

from support import EXAMPLE, run, run_json, scratch
from support.browser import Browser
from support.flamegraph import encode, leb128, many_stacks, page_with

MAIN, PARSE, EMIT, COPY, READ, LIBZ = range(6)
HEAD = {
    "events": [{"name": "cycles"}, {"name": "page-faults"}],
    "threads": [{"name": "app", "tid": 7}, {"name": "pool", "tid": 8}, {"name": "pool", "tid": 9}],
    "modules": ["/bin/app", "[kernel.kallsyms]", "/lib/libz.so"],
    "frames": [["main", 0, 0], ["parse", 0, 0], ["emit", 0, 0], ["copy", 0, 0], ["sys_read", 1, 1],
               ["[libz.so]", 2, 2]],
}
STACKS = [
    (0, 0, [MAIN, PARSE, COPY], 1, 300),
    (0, 0, [MAIN, PARSE, READ], 2, 100),
    (0, 0, [MAIN, EMIT, COPY, COPY], 3, 200),
    (0, 0, [MAIN, PARSE], 4, 100),
    (0, 1, [LIBZ], 5, 200),
    (0, 2, [], 5, 100),
    (1, 0, [MAIN, EMIT], 7, 7),
]
HOSTILE = "</script><img src=x onerror=alert(1)>\n\x1b[2J\u202e;"
HOSTILE_SHOWN = r"</script><img src=x onerror=alert(1)>\x0a\x1b[2J\u202e;"
ROW_HEIGHT = 20


class FlameGraph(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.assertEqual(self.browser.complaints, [])

    def show(self, data=encode(HEAD, STACKS), scheme="light"):
        self.browser.prefer(scheme)
        self.browser.open(page_with(data).as_uri())

    def point(self, row, across):
        canvas = self.browser.bounds("#canvas")
        return canvas["x"] + canvas["width"] * across, canvas["y"] + (row + 0.5) * ROW_HEIGHT

    def tooltip(self, row, across):
        self.browser.hover(*self.point(row, across))
        return self.browser.text("#tooltip").splitlines()

    def colour(self, row, across):
        return self.browser.evaluate(
            f"[...canvas.getContext('2d').getImageData(canvas.width * {across}, "
            f"{row * ROW_HEIGHT + 3}, 1, 1).data]")

    def test_a_real_recording_shows_all_its_samples_and_fetches_nothing(self):
        page = scratch() / "example.html"
        run("flamegraph", "-o", page, EXAMPLE, expect=0)
        self.browser.open(page.as_uri())
        samples = max(event["samples"] for event in run_json("--json", EXAMPLE)["events"])
        self.assertEqual(self.browser.text("#selection"), f"all: 100.0%, {samples:,} samples")
        self.assertEqual([url for url in self.browser.requests if url != "data:,"], [page.as_uri()])
        self.browser.screenshot("flamegraph-example")

    def test_tooltips(self):
        self.show()
        self.assertEqual(self.tooltip(3, 0.49), ["parse", "/bin/app", "50.0% of all, 10.0% self",
                                                 "7 samples, period 500"])
        self.assertEqual(self.tooltip(3, 0.51)[0], "emit")
        self.assertEqual(self.tooltip(1, 0.9), ["pool", "30.0% of all", "10 samples, period 300"])
        self.assertEqual(self.tooltip(2, 0.95), [])

    def test_zoom(self):
        self.show()
        self.browser.click_at(*self.point(3, 0.1))
        self.assertEqual(self.tooltip(4, 0.7)[::2],
                         ["sys_read", "10.0% of all, 20.0% of the zoom, 10.0% self"])
        self.browser.choose("#weight", "By samples")
        self.assertEqual(self.tooltip(3, 0.99)[::2], ["parse", "35.0% of all, 20.0% self"])
        self.browser.click("#reset")
        self.assertEqual(self.tooltip(1, 0.9)[0], "pool")

    def test_search_counts_a_recursive_stack_once(self):
        self.show()
        before = self.colour(4, 0.2)
        for query, shown in [("COPY", "50.0% matched"), ("/^(emit|sys_.*)$/", "30.0% matched"),
                             ("[libz", "20.0% matched"), ("nothing", "0.0% matched"),
                             ("/(/", "Not a valid regular expression")]:
            self.browser.press("/")
            self.browser.type(query)
            self.assertEqual(self.browser.text("#matched"), shown)
            if query == "COPY":
                self.assertNotEqual(self.colour(4, 0.2), before)
            self.browser.press("Escape")
        self.assertEqual(self.colour(4, 0.2), before)

    def test_inverted_view(self):
        self.show()
        self.browser.click("#invert")
        self.assertEqual(self.tooltip(1, 0.1)[::2], ["copy", "50.0% of all"])
        self.assertEqual([self.tooltip(row, 0.1)[0] for row in (2, 3, 4)], ["parse", "main", "app"])

    def test_event_and_thread_choice(self):
        self.show()
        for menu, option, samples in [("#thread", "pool (", 10), ("#thread", "pool 9", 5),
                                      ("#event", "page-faults", 7)]:
            self.browser.choose(menu, option)
            self.assertEqual(self.browser.text("#selection"), f"all: 100.0%, {samples} samples")
        self.show(encode(HEAD | {"event": 1}, STACKS))
        self.assertEqual(self.browser.text("#selection"), "all: 100.0%, 7 samples")

    def test_keyboard(self):
        self.show()
        self.browser.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "Enter")
        self.assertEqual(self.browser.text("#selection"), "emit: 20.0%, 3 samples")
        self.browser.press("ArrowDown", "s")
        self.assertEqual(self.browser.text("#matched"), "50.0% matched, 100.0% of the zoom")
        self.browser.press("Backspace")
        self.assertEqual(self.browser.text("#selection"), "main: 70.0%, 10 samples")
        self.browser.press("Escape", "Escape", "?")
        self.assertEqual(self.browser.text("#selection"), "all: 100.0%, 20 samples")
        self.assertEqual(self.browser.text("#matched"), "")
        self.assertIn("Invert", self.browser.text("#keys"))

    def test_kernel_is_blue_and_user_is_warm_in_both_themes(self):
        background = "getComputedStyle(document.body).backgroundColor"
        for scheme in ("light", "dark"):
            self.show(scheme=scheme)
            red, _, blue, _ = self.colour(4, 0.38)
            self.assertGreater(blue, red + 40)
            red, _, blue, _ = self.colour(4, 0.2)
            self.assertGreater(red, blue + 40)
            self.browser.screenshot(f"flamegraph-{scheme}")
        self.assertEqual(self.browser.evaluate(background), "rgb(22, 24, 29)")
        self.browser.press("t")
        self.assertEqual(self.browser.evaluate(background), "rgb(255, 255, 255)")

    def test_damage_and_missing_symbols_show(self):
        self.show(encode(HEAD | {
            "status": "damaged", "problems": [{"code": "truncated-data", "message": "cut short"}],
            "missing_symbols": [{"module": "/lib/libz.so", "build_id": "ab12", "samples": 5}],
        }, STACKS))
        self.assertEqual(self.browser.text("#status"), "damaged")
        self.browser.click("details:nth-child(1) summary")
        self.browser.click("details:nth-child(2) summary")
        self.assertIn("cut short (truncated-data)", self.browser.text("#notices"))
        self.assertIn("/lib/libz.so, build id ab12, 5 samples", self.browser.text("#notices"))
        self.browser.screenshot("flamegraph-damaged")

    def test_names_stay_text(self):
        self.show(encode({
            "command": HOSTILE, "status": HOSTILE, "modules": [HOSTILE],
            "events": [{"name": HOSTILE}], "threads": [{"name": HOSTILE}],
            "frames": [[HOSTILE, 0, 0]], "problems": [{"code": HOSTILE, "message": HOSTILE}],
            "missing_symbols": [{"module": HOSTILE, "build_id": HOSTILE}],
        }, [(0, 0, [0], 1, 1)]))
        self.assertEqual(self.tooltip(2, 0.5)[:2], [HOSTILE_SHOWN, HOSTILE_SHOWN])
        self.assertEqual(self.browser.text("#command"), HOSTILE_SHOWN)
        self.assertEqual(self.browser.evaluate("document.images.length"), 0)

    def test_the_policy_stops_other_scripts(self):
        page = page_with(encode(HEAD, STACKS))
        page.write_bytes(page.read_bytes() + b"<script>document.title = 'ran'</script>")
        self.browser.open(page.as_uri())
        self.assertEqual(self.browser.evaluate("document.title"), "Flame graph")
        self.assertIn("Content Security Policy", self.browser.complaints.pop())

    def test_bad_data_gives_a_message(self):
        head = encode(HEAD, [])
        deep = leb128(0, 0, 0, 20000, *[0] * 20000, 1, 1)
        for data, message in [
            (b"", "it has no head"), (b"null\n", "its schema is unknown"), (b"{\n", "JSON"),
            (head, "no samples"), (head + leb128(0, 0, 0, 1, 0, 1, 0), "no period"),
            (head + b"\0\0\0", "ends inside a stack"), (head + b"\xff" * 11, "too long"),
            (head + leb128(0, 0, 0, 2**63), "ends inside a stack"),
            (head + leb128(2, 0, 0, 0, 1, 1), "an event is out of range"),
            (head + leb128(0, 3, 0, 0, 1, 1), "a thread is out of range"),
            (head + leb128(0, 0, 1, 0, 1, 1), "a shared prefix is out of range"),
            (head + leb128(0, 0, 0, 1, 6, 1, 1), "a frame is out of range"),
            (head + deep + leb128(0, 0, 20000, 0, 1, 1) * 7000, "over 134,217,728 frames"),
        ]:
            with self.subTest(message):
                self.show(data)
                self.assertIn(message, self.browser.text("#message"))

    def test_members_of_the_wrong_type_are_ignored(self):
        odd = [None, 5, {"name": {}}, [None, "length", "x"]]
        members = ("events", "threads", "frames", "modules", "problems", "missing_symbols", "event")
        self.show(encode(dict.fromkeys(members, odd), [(0, 0, [0, 1, 2, 3], 2, 2)]))
        self.assertEqual(self.browser.text("#selection"), "all: 100.0%, 2 samples")

    def test_a_deep_stack_scrolls(self):
        self.show(encode(HEAD, [(0, 0, [MAIN] * 4000 + [READ], 1, 1)]))
        self.browser.evaluate("graph.scrollTop = graph.scrollHeight")
        last_row = self.browser.bounds("#canvas")["height"] / ROW_HEIGHT - 1
        self.assertEqual(self.tooltip(last_row, 0.5)[0], "sys_read")

    def test_200000_stacks(self):
        self.show(many_stacks(200_000))
        self.assertEqual(self.browser.text("#selection"), "all: 100.0%, 200,000 samples")
        self.browser.press("/")
        self.browser.type("/^f[0-3]$/")
        self.assertEqual(self.browser.text("#matched"), "100.0% matched")
        self.browser.press("Escape")
        self.browser.screenshot("flamegraph-large")


if __name__ == "__main__":
    unittest.main()
