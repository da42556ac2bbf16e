"""The flame graph page, used in Chromium. Shares are worked out by hand from STACKS."""
import unittest

from pages import COPY, EMIT, HEAD, MAIN, PARSE, READ, ROW_HEIGHT, STACKS, PageTest, jit_map, jit_recording, saved, share
from support import EXAMPLE, ROOT, run_json
from support.drivers.browser import Browser
from support.inputs.flamegraph import Stack, encode, leb128, many_stacks, page_with
from support.inputs.probe import PID, functions, probe_file, tool
from support.inputs.stories import Program

MILLISECOND = 1_000_000
SYMBOLS = "--symbols", ROOT / "corpus" / "symbols"
HOSTILE = "</script><img src=x onerror=alert(1)>\n\x1b[2J\u202e;"
HOSTILE_SHOWN = r"</script><img src=x onerror=alert(1)>\x0a\x1b[2J\u202e;"

# In the later recording `emit` has grown and `parse` has shrunk, though there are twice as many samples.
# `copy` has changed by a few samples, `gone` is gone, and functions and events have other numbers.
COMPARED = encode(HEAD | {"before": {
    "events": [{"name": "page-faults"}, {"name": "cycles"}], "event": 1, "threads": [{"name": "app"}],
    "modules": ["/old/app"], "frames": [[name, 0, 0] for name in ("copy", "emit", "parse", "main", "gone")],
}}, [Stack(0, 0, [MAIN, EMIT], 1200, 1200), Stack(0, 0, [MAIN, PARSE], 590, 590), Stack(0, 0, [MAIN, COPY], 210, 210),
     Stack(3, 0, [3, 1], 200, 200), Stack(3, 0, [3, 2], 550, 550), Stack(3, 0, [3, 0], 100, 100),
     Stack(3, 0, [3, 4], 150, 150)])

# parse at line 20, copy inlined there at lines 5 and 6, parse at line 22, and a guessed main.
PARSE_20, COPY_5, COPY_6, PARSE_22, GUESSED_MAIN = range(6, 11)
WITH_LINES = encode(HEAD | {
    "files": ["", "src/parse.c", "copy.h"],
    "lines": [[PARSE, 0, 1, 20], [COPY, 1, 2, 5], [COPY, 1, 2, 6], [PARSE, 0, 1, 22], [MAIN, 2, 0, 0]],
}, [Stack(0, 0, [MAIN, PARSE_20, COPY_5], 1, 400), Stack(0, 0, [MAIN, PARSE_20, COPY_6], 1, 100),
    Stack(0, 0, [MAIN, PARSE_22], 1, 150), Stack(0, 0, [MAIN, PARSE_22, COPY], 1, 250),
    Stack(0, 0, [GUESSED_MAIN], 1, 100)])

INLINING = b"""volatile int sink;
static inline __attribute__((always_inline)) void inner(void) { sink = 1; }
static inline __attribute__((always_inline)) void middle(void) {
    sink += 2;
    inner();
    sink ^= 3;
}
int main(void) { middle(); }
"""


class FlameGraph(PageTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        # Chromium keeps 50 steps of history, and beyond that drops those that a script made, however new.
        self.browser.call("Page.resetNavigationHistory")
        self.browser.prefer("light")
        self.browser.resize(1200, 700)

    def tearDown(self):
        self.assertEqual(self.browser.complaints, [])

    def test_a_real_recording_shows_all_its_samples_and_fetches_nothing(self):
        page = self.show_real(*SYMBOLS, EXAMPLE)
        samples = max(event["samples"] for event in run_json("--json", EXAMPLE)["events"])
        self.assertEqual(self.selection(), f"all: 100.0%, {samples:,} samples")
        self.assertEqual([url for url in self.browser.requests if url != "data:,"], [page.as_uri()])
        self.browser.screenshot("flamegraph-example")

    def test_a_browser_with_no_base64_decoder_for_bytes(self):
        script = self.browser.call("Page.addScriptToEvaluateOnNewDocument", source="delete Uint8Array.fromBase64")
        self.addCleanup(self.browser.call, "Page.removeScriptToEvaluateOnNewDocument", **script)
        self.show()
        self.assertEqual(self.tooltip(3, 0.1)[2], "50.0% of all, 10.0% self")

    def test_tooltips(self):
        self.show()
        self.assertEqual(self.tooltip(3, 0.49), ["parse", "/bin/app", "50.0% of all, 10.0% self",
                                                 "7 samples, period 500"])
        self.assertEqual(self.tooltip(3, 0.51)[0], "emit")
        self.assertEqual(self.tooltip(1, 0.9), ["pool", "2 threads in app 7, process 9", "30.0% of all",
                                                "10 samples, period 300"])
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
            self.assertEqual(self.search(query), shown)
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
        for menu, option, samples in [("#thread", "pool (", 10), ("#thread", "app 7 (", 15),
                                      ("#thread", "pool 10 in process 9", 5), ("#event", "page-faults", 7)]:
            self.browser.choose(menu, option)
            self.assertEqual(self.selection(), f"all: 100.0%, {samples} samples")
        self.show(encode(HEAD | {"event": 1}, STACKS))
        self.assertEqual(self.selection(), "all: 100.0%, 7 samples")

    def test_keyboard(self):
        self.show()
        self.browser.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "Enter")
        self.assertEqual(self.selection(), "emit: 20.0%, 3 samples")
        self.browser.press("ArrowDown", "s")
        self.assertEqual(self.browser.text("#matched"), "50.0% matched, 100.0% of the zoom")
        self.browser.press("Backspace")
        self.assertEqual(self.selection(), "main: 70.0%, 10 samples")
        self.browser.press("Escape", "Escape", "?")
        self.assertEqual(self.selection(), "all: 100.0%, 20 samples")
        self.assertEqual(self.browser.text("#matched"), "")
        self.assertIn("Invert", self.browser.text("#keys"))

    def test_kernel_is_blue_and_user_is_warm_in_both_themes(self):
        background = "getComputedStyle(document.body).backgroundColor"
        for scheme in ("light", "dark"):
            self.browser.prefer(scheme)
            self.show()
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
            "missing_symbols": [{"module": "/lib/libz.so", "build_id": "ab12", "samples": 5, "ask_for": "the file"},
                                *({"module": f"/lib/{number}.so"} for number in range(120))],
        }, STACKS))
        self.assertEqual(self.browser.text("#status"), "damaged")
        self.browser.click("#problems summary")
        self.browser.click("#missing summary")
        self.assertIn("cut short (truncated-data)", self.browser.text("#notices"))
        self.assertIn("/lib/libz.so, build id ab12, 5 samples. Ask for the file.", self.browser.text("#notices"))
        self.assertEqual(self.browser.text("#missing .more"), "Show 21 more")
        self.browser.click("#missing .more")
        self.assertIn("/lib/119.so", self.browser.text("#missing"))
        self.browser.screenshot("flamegraph-damaged")

    def test_names_stay_text(self):
        self.show(encode({
            "command": HOSTILE, "status": HOSTILE, "modules": [HOSTILE],
            "events": [{"name": HOSTILE}], "threads": [{"name": HOSTILE}],
            "frames": [[HOSTILE, 0, 0]], "problems": [{"code": HOSTILE, "message": HOSTILE}],
            "missing_symbols": [{"module": HOSTILE, "build_id": HOSTILE, "ask_for": HOSTILE}],
            "files": [HOSTILE], "lines": [[0, 0, 0, 1]], "filter": {"comm": HOSTILE},
        }, [Stack(0, 0, [1], 1, 1)]))
        self.assertEqual(self.tooltip(2, 0.5)[:2], [HOSTILE_SHOWN, HOSTILE_SHOWN])
        self.assertEqual(self.browser.text("#command"), HOSTILE_SHOWN)
        self.browser.press("c")
        self.assertEqual(self.browser.text("#panel h2"), HOSTILE_SHOWN)
        self.assertEqual(self.browser.rows("#lines")[0][0], f"{HOSTILE_SHOWN}:1")
        self.assertEqual(self.browser.evaluate("document.images.length"), 0)

    def test_the_policy_stops_other_scripts(self):
        page = page_with(encode(HEAD, STACKS))
        page.write_bytes(page.read_bytes() + b"<script>document.title = 'ran'</script>")
        self.browser.open(page.as_uri())
        self.assertEqual(self.browser.evaluate("document.title"), "Flame graph")
        self.assertIn("Content Security Policy", self.browser.complaints.pop())

    def test_bad_data_gives_a_message(self):
        head = encode(HEAD, [])
        deep = leb128(0, 0, 0, 20000, *[0] * 20000, 1, 0, 1, 1)
        for data, message in [
            (b"", "it has no head"), (b"null\n", "its schema is unknown"), (b"{\n", "JSON"),
            (head, "no samples"), (head + leb128(0, 0, 0, 1, 0, 1, 0, 1, 0), "no period"),
            (head + b"\0\0\0", "ends inside a stack"), (head + b"\xff" * 11, "too long"),
            (head + leb128(0, 0, 0, 2**63), "ends inside a stack"),
            (head + leb128(2, 0, 0, 0, 1, 0, 1, 1), "an event is out of range"),
            (head + leb128(0, 3, 0, 0, 1, 0, 1, 1), "a thread is out of range"),
            (head + leb128(0, 0, 1, 0, 1, 0, 1, 1), "a shared prefix is out of range"),
            (head + leb128(0, 0, 0, 1, 6, 1, 0, 1, 1), "a frame is out of range"),
            (head + leb128(0, 0, 0, 0, 1, 4, 1, 1), "a time is out of range"),
            (head + leb128(0, 0, 0, 0, 2**63), "ends inside a stack"),
            (encode(HEAD | {"lines": [[6, 0, 0, 1]]}, []), "a function is out of range"),
            (head + deep + leb128(0, 0, 20000, 0, 1, 0, 1, 1) * 7000, "over 134,217,728 frames"),
        ]:
            with self.subTest(message):
                self.show(data)
                self.assertIn(message, self.browser.text("#message"))

    def test_members_of_the_wrong_type_are_ignored(self):
        odd = [None, 5, {"name": {}}, [None, "length", "x"]]
        members = ("events", "threads", "frames", "modules", "problems", "missing_symbols", "event",
                   "module_names", "files", "filter", "before", "buckets", "bucket_ns", "lost")
        self.show(encode(dict.fromkeys(members, odd), [Stack(0, 0, [0, 1, 2, 3], 2, 2)]))
        self.assertEqual(self.selection(), "all: 100.0%, 2 samples")

    def test_a_deep_stack_scrolls(self):
        self.show(encode(HEAD, [Stack(0, 0, [MAIN] * 4000 + [READ], 1, 1)]))
        self.browser.evaluate("graph.scrollTop = graph.scrollHeight")
        last_row = self.browser.bounds("#canvas")["height"] / ROW_HEIGHT - 1
        self.assertEqual(self.tooltip(last_row, 0.5)[0], "sys_read")

    def test_200000_stacks(self):
        self.show(many_stacks(200_000))
        self.assertEqual(self.selection(), "all: 100.0%, 200,000 samples")
        self.assertEqual(self.search("/^f[0-3]$/"), "100.0% matched")
        self.browser.press("Escape", "f")
        self.drag_time(0.255, 0.495)
        self.assertEqual(self.selection(), "all: 100.0%, 50,000 samples")
        self.browser.screenshot("flamegraph-large")

    def test_the_time_range_by_mouse_and_by_keys(self):
        self.show()
        self.drag_time(0.7, 0.3)
        self.assertEqual(self.browser.text("#range"), "Time: 500 ms to 1.5 s of 2 s")
        self.assertEqual(self.selection(), "all: 100.0%, 9 samples")
        self.assertEqual(self.search("copy"), "50.0% matched")
        self.browser.evaluate("to.focus()")
        self.browser.press("ArrowLeft", "ArrowLeft")
        self.assertEqual(self.selection(), "all: 100.0%, 6 samples")
        self.drag_time(0.25, 0.1)  # by its handle
        self.assertEqual(self.selection(), "all: 100.0%, 7 samples")
        self.browser.click("#all-time")
        self.assertEqual(self.selection(), "all: 100.0%, 20 samples")

    def test_a_real_time_range_holds_the_samples_of_that_time(self):
        """127 samples a millisecond apart lie in 121 buckets of 2**20 ns. Buckets 0 to 60 end at 63.96 ms."""
        self.show_real("--symbols", jit_map(["main", "early", "late"]), saved("a.data", jit_recording({1: 48, 2: 79})))
        self.drag_time(60.5 / 121, 0.001)
        self.assertEqual(self.selection(), "all: 100.0%, 64 samples")
        self.assertEqual(self.search("early"), "75.0% matched")

    def test_the_table_agrees_with_report(self):
        for name in ("example.data", "dwarf.data"):
            path = EXAMPLE.with_name(name)
            report = run_json("report", "--json", "--inline", "--rows=all", *SYMBOLS, path)
            self.show_real(*SYMBOLS, path)
            self.browser.click("#functions")
            while self.browser.text("#panel .more"):
                self.browser.click("#panel .more")
            rows = self.browser.rows("#panel")
            self.assertEqual(len(rows), len(report["functions"]))
            for (name, own, total), function in zip(rows, report["functions"]):
                self.assertEqual(name.rpartition(" ")[0], function["name"])
                self.assert_share(own, share(function["self"], report["period"]))
                self.assert_share(total, share(function["total"], report["period"]))

    def test_callers_callees_and_lines_agree_with_report(self):
        source = saved("inlines.c", INLINING)
        program = source.with_suffix("")
        tool("cc", "-O1", "-g", "-o", program, source)
        inputs = "--symbols", program, saved("perf.data", probe_file(program, functions(program)["main"]).file())
        report = run_json("report", "--json", "--inline", "--function=middle", *inputs)
        self.show_real(*inputs)
        self.assertEqual(self.tooltip(3, 0.01)[0], "middle [inlined]")
        self.browser.press("c")
        for part in ("callers", "callees", "lines"):
            shown = {name.split()[0]: total for name, *_, total in self.browser.rows(f"#{part}")}
            expected = {row.get("name") or f"{row['file']}:{row['line']}": row["total"] for row in report[part]}
            self.assertTrue(expected, part)
            self.assertEqual(set(shown), set(expected))
            for name, total in expected.items():
                self.assert_share(shown[name], share(total, report["period"]))

    def test_long_names_keep_their_telling_end(self):
        arguments = "std::pair<int, long>, " * 4
        names = {f"std::map<{arguments}int>::find": "std::map<…>::find",
                 f"ns::Less<{arguments}int>::operator<": "ns::Less<…>::operator<",
                 f"<alloc::Vec<{arguments}u8> as Drop>::drop": "<alloc::Vec<…> as Drop>::drop",
                 f"{'outer' * 12}::Inner::run": "Inner::run", f"odd<{'x' * 80}": f"odd<{'x' * 55}…"}
        self.show(encode(HEAD | {"frames": [[name, 0, 0] for name in names]},
                         [Stack(0, 0, [frame], 1, 9 - frame) for frame in range(len(names))]))
        self.browser.press("f")
        self.assertEqual([row[0] for row in self.browser.rows("#panel")], [f"{short} app" for short in names.values()])
        self.browser.click("#panel td button")
        self.assertEqual(self.browser.text("#panel h2"), next(iter(names)))

    def test_callers_and_callees(self):
        self.show()
        self.browser.click("#functions")
        self.assertEqual(self.browser.rows("#panel")[0], ["copy app", "50.0%", "50.0%"])
        self.browser.click("#by-total")
        self.assertEqual(self.browser.rows("#panel")[0], ["main app", "0.0%", "70.0%"])
        self.search("cop")
        self.assertEqual(len(self.browser.rows("#panel")), 1)
        self.browser.click("#panel td button")
        self.assertEqual(self.browser.text("#function-share"), "cycles: total 50.0%, self 50.0%")
        self.assertEqual(self.browser.rows("#callers"), [["parse app", "30.0%"], ["copy app", "20.0%"], ["emit app", "20.0%"]])
        self.browser.click("#callers td button")
        self.assertEqual(self.browser.rows("#callees"), [["copy app", "30.0%"], ["sys_read [kernel.kallsyms]", "10.0%"]])
        self.assertIn("No source lines", self.browser.text("#lines"))

    def test_inlined_frames_are_marked_and_lines_add_up(self):
        self.show(WITH_LINES)
        self.assertEqual([self.tooltip(*place)[0] for place in [(4, 0.6), (2, 0.95), (4, 0.1)]],
                         ["copy", "main [guessed]", "copy [inlined]"])
        red, green, _, _ = self.colour(4, 0.2)
        self.assertGreater(green, red)
        self.assertIn("inlined", self.browser.text("#legend"))
        self.browser.press("c")
        self.assertEqual(self.browser.text("#matched"), "75.0% matched")
        self.assertEqual(self.browser.rows("#lines"), [["copy.h:5", "40.0%", "40.0%"], ["copy.h:6", "10.0%", "10.0%"]])
        self.browser.click("#callers td button")
        self.assertEqual(self.browser.rows("#lines"),
                         [["src/parse.c:22", "15.0%", "40.0%"], ["src/parse.c:20", "0.0%", "50.0%"]])

    def test_off_cpu_is_told_as_time_spent_waiting(self):
        head = HEAD | {"events": [{"name": "cycles"}, {"name": "off-cpu", "unit": "ns"}]}
        waits = [Stack(1, 0, [MAIN, READ], 1, 400_000_000), Stack(1, 0, [MAIN, EMIT], 9, 100_000_000)]
        self.show(encode(head, STACKS[:1] + waits))
        self.assertEqual(self.browser.text("#other-events"), "Not shown: off-cpu (10 samples)")
        self.browser.choose("#event", "off-cpu")
        self.assertEqual(self.tooltip(3, 0.1)[3], "1 sample, 400 ms waiting")
        self.assertEqual(self.selection(), "sys_read: 80.0%, 400 ms waiting")
        self.assertEqual(self.browser.text("#other-events"), "Not shown: cycles (1 sample)")
        self.assertEqual(self.browser.text("#timeline"), "", "these waits have no times")

    def test_recorded_waits(self):
        program = Program(with_switches=True)
        program.run("main;work", 5)
        program.wait("main;lock", 400 * MILLISECOND)
        program.wait("main;read", 100 * MILLISECOND)
        self.show_real(program.bundle())
        self.browser.choose("#event", "off-cpu")
        self.assertEqual(self.selection(), "all: 100.0%, 500 ms waiting")
        self.assertEqual(self.search("lock"), "80.0% matched")
        self.drag_time(0.9, 0.98)
        self.browser.evaluate("to.focus()")
        self.browser.press("End")
        self.assertEqual(self.selection(), "all: 100.0%, 100 ms waiting")
        self.assertIn("A wait counts where it ends", self.browser.text("#range"))

    def test_the_differential_view(self):
        self.show(COMPARED)
        self.assertEqual(self.tooltip(3, 0.1)[:3], ["emit", "/bin/app", "20.0% → 60.0% (+40.0 points) of all"])
        self.assertEqual(self.tooltip(3, 0.95)[2], "10.0% → 10.5% (+0.5 points, may be noise) of all")
        (red, _, blue, _), shrunk, same = (self.colour(3, across) for across in (0.3, 0.8, 0.97))
        self.assertGreater(red, blue + 60)
        self.assertGreater(shrunk[2], shrunk[0] + 60)
        self.assertEqual(same, self.colour(2, 0.5))
        self.browser.press("f")
        self.assertEqual(self.browser.rows("#panel")[:4], [
            ["emit app", "20.0%", "60.0%", "+40.0"], ["parse app", "55.0%", "29.5%", "−25.5"],
            ["gone app", "15.0%", "0.0%", "−15.0"], ["copy app", "10.0%", "10.5%", "(+0.5)"]])
        self.browser.screenshot("flamegraph-compared")
        self.browser.choose("#widths", "Widths: before")
        self.assertEqual(self.tooltip(3, 0.8)[0], "gone")

    def test_a_real_comparison_agrees_with_diff(self):
        """The second pair has a short recording, the third a slight change in many samples."""
        for counts in [({1: 500, 2: 300, 3: 150, 4: 50}, {1: 700, 2: 830, 3: 390, 4: 80}),
                       ({1: 3, 2: 7}, {1: 20, 2: 80, 3: 1900}),
                       ({1: 12000, 2: 4000, 3: 4000}, {1: 12540, 2: 4460, 3: 3000})]:
            inputs = ("--symbols", jit_map(["main", "a", "b", "c", "d"]),
                      *(saved("perf.data", jit_recording(each)) for each in counts))
            changes = run_json("diff", "--json", *inputs)["functions"]
            self.assertEqual({change["noise"] for change in changes}, {True, False})
            self.show_real(*inputs)
            self.browser.press("f")
            for (name, before, after, points), change in zip(self.browser.rows("#panel"), changes):
                self.assertEqual((name.split()[0], points.startswith("(")), (change["name"], change["noise"]))
                self.assert_share(before, change["before"])
                self.assert_share(after, change["after"])

    def state(self):
        menus = [self.browser.chosen(menu).split(" (")[0] for menu in ("#event", "#thread")]
        return *menus, self.selection(), self.browser.text("#matched")

    def test_back_reload_and_a_link_restore_the_view(self):
        self.show()
        steps = [lambda: self.browser.choose("#event", "page-faults"), lambda: self.browser.choose("#event", "cycles"),
                 lambda: self.browser.choose("#thread", "app ("), lambda: self.drag_time(0.1, 0.4),
                 lambda: self.browser.click_at(*self.point(3, 0.1)), lambda: self.browser.press("/", *"sys")]
        states = [self.state()]
        for step in steps:
            step()
            states.append(self.state())
        self.assertEqual(states[-1], ("cycles", "app", "parse: 100.0%, 7 samples", "20.0% matched, 20.0% of the zoom"))
        link = self.browser.evaluate("location.href")
        self.browser.leave_by("location.reload()")
        self.assertEqual(self.state(), states[-1])
        for state in reversed(states[:-1]):
            self.browser.go(-1)
            self.assertEqual(self.state(), state)
        self.browser.open("about:blank")
        self.browser.open(link)
        self.assertEqual(self.state(), states[-1])

    def test_back_from_another_page_keeps_the_menus_true(self):
        self.show()
        self.browser.choose("#event", "page-faults")
        self.browser.open("about:blank")
        self.browser.leave_by("history.back()")
        self.assertEqual(self.selection(), "all: 100.0%, 7 samples")
        self.assertEqual(self.browser.chosen("#event"), "page-faults (7 samples)")

    def test_a_link_with_nonsense_shows_the_whole_graph(self):
        page = page_with(encode(HEAD, STACKS)).as_uri()
        for value in ("99999.99999", "-1", "99999", "__proto__", "%"):
            keys = "event threads weight widths from to zoom more function table".split()
            self.browser.open("about:blank")
            self.browser.open(page + "#" + "&".join(f"{key}={value}" for key in keys))
            self.assertEqual(self.state(), ("cycles", "All threads", "all: 100.0%, 20 samples", ""))

    def test_search_skips_thread_names_and_can_be_exact(self):
        long = "x" * 2500
        names = ["fib", "fib", "fibonacci", f"{long}a", f"{long}b"]
        head = HEAD | {"threads": [{"name": "fib"}], "frames": [[name, 0, 0] for name in names]}
        self.show(encode(head, [Stack(0, 0, [frame], 1, weight) for frame, weight in enumerate([18, 2, 5, 45, 30])]))
        self.assertEqual(self.search("fib"), "25.0% matched")
        self.browser.press("Escape")
        self.assertEqual(self.search("xb"), "30.0% matched")
        self.browser.press("Escape")
        for across, matched in [(0.8, "18.0% matched"), (0.1, "45.0% matched")]:
            self.tooltip(2, across)
            self.browser.press("s")
            self.assertEqual(self.browser.text("#matched"), matched)
        self.browser.click("#exactly")
        self.assertEqual(self.browser.text("#matched"), "")

    def test_lost_samples_and_filters_are_disclosed(self):
        lost = (2, bytes(8) + (25).to_bytes(8, "little"))
        self.show_real(f"--pid={PID},200-210", "--comm=probe", "--time=+0.01,+0.5",
                       saved("lost.data", jit_recording({1: 75}, lost)))
        self.assertEqual(self.browser.text("#lost"), "25 of 100 samples (25.0%) were lost while recording.")
        self.assertEqual(self.browser.text("#filters"),
                         f"Filtered: thread name probe; pid {PID}, 200-210; from +0.01 s; until +0.5 s")
        self.browser.click("#missing summary")
        self.assertIn("Ask for the JIT's map file", self.browser.text("#missing"))

    def test_stacks_that_cannot_be_believed_are_named_at_the_top(self):
        self.show_real(saved("flat.data", jit_recording({0: 75})))
        self.assertRegex(self.browser.text("#broken-stacks"), r"^100.0% of the stacks break off, .* cannot be believed\.$")
        self.browser.click("#broken-stacks summary")
        self.assertIn("Have the JIT keep them", self.browser.text("#broken-stacks"))
        self.show(encode(HEAD | {"no_stacks": "record with -g"}, STACKS))
        self.assertEqual(self.browser.text("#no-stacks"), "The samples have no stacks.")

    def test_a_crowd_tells_its_share_and_opens_to_the_last_box(self):
        head = HEAD | {"frames": [[f"f{number}", 0, 0] for number in range(1001)]}
        self.show(encode(head, [Stack(0, 0, [0], 3000, 3000), *(Stack(0, 0, [i], 1, 1) for i in range(1, 1001))]))
        self.assertEqual(self.tooltip(2, 0.9)[::2], ["1,000 more", "25.0% of all"])
        self.browser.click_at(*self.point(2, 0.9))
        self.assertEqual(self.tooltip(2, 0.01)[0], "f1")
        self.assertRegex(self.tooltip(2, 0.99)[0], r"^9\d\d more$")
        self.browser.press("Enter", "ArrowDown")
        self.assertRegex(self.selection(), r"^f\d\d: 0.03%")
        self.browser.press("Backspace", "ArrowDown", "ArrowRight")
        self.assertEqual(self.selection(), "1,000 more: 25.0%, 1,000 samples")
        self.browser.evaluate("location.hash += '&more=2'")
        self.browser.wait_for_paint()
        self.assertEqual(self.tooltip(2, 0.99)[0], "f1000")

    def test_a_deep_zoom_shows_the_callees(self):
        self.show(encode(HEAD, [Stack(0, 0, [MAIN] * 20 + [PARSE] + [EMIT] * 18 + [READ] * 50, 1, 1)]))
        self.browser.click_at(*self.point(22, 0.5))
        self.assertEqual([self.tooltip(row, 0.5)[0] for row in (1, 2, 3, 21)], ["main", "parse", "emit", "sys_read"])

    def test_the_share_is_readable_on_a_narrow_screen_with_any_name(self):
        self.browser.resize(420, 700)
        self.show(encode(HEAD | {"frames": [["long" * 400, 0, 0]]}, [Stack(0, 0, [0], 1234567, 1)]))
        self.browser.press("ArrowDown", "ArrowDown", "ArrowDown", "s")
        for selector in ("#selected-share", "#matched", "#exactly", "#tooltip"):
            box = self.browser.bounds(selector)
            self.assertTrue(0 <= box["left"] < box["right"] <= 420 and 0 <= box["top"] < box["bottom"] <= 700, selector)
        self.assertEqual(self.browser.text("#selected-share"), ": 100.0%, 1,234,567 samples")
        self.assertLess(self.browser.bounds("#selected-share")["height"], 20)

    def test_a_right_to_left_name_does_not_move_the_numbers(self):
        self.show(encode(HEAD | {"frames": [["שלום", 0, 0]]}, [Stack(0, 0, [0], 1, 1)]))
        self.assertEqual(self.tooltip(2, 0.5)[0], "\u2067שלום\u2069")
        self.show(encode(HEAD | {"threads": [{"name": "שלום", "pid": 5, "tid": 5}]}, [Stack(0, 0, [0], 1, 1)]))
        self.tooltip(1, 0.5)
        name, pid = self.browser.evaluate("""[/[א-ת]/, /5/].map(pattern => {
            const text = tooltip.children[1].firstChild, at = text.data.search(pattern), range = new Range();
            range.setStart(text, at); range.setEnd(text, at + 1); return range.getBoundingClientRect().x })""")
        self.assertLess(name, pid)

    def test_the_keyboard_gets_a_visible_focus_and_all_that_the_mouse_shows(self):
        self.show()
        by_mouse = self.tooltip(3, 0.1)
        self.show()
        self.browser.hover(1, 1)
        self.browser.press(*["ArrowDown"] * 3)
        self.assertEqual(self.browser.text("#tooltip").splitlines(), by_mouse)
        self.assertEqual(self.browser.evaluate("spoken.textContent"), ". ".join(by_mouse))
        self.show()
        outlines = {}
        while "graph" not in outlines and len(outlines) < 20:
            self.browser.press("Tab")
            name, style = self.browser.evaluate("(e => [e.id || e.tagName, getComputedStyle(e).outlineStyle])(document.activeElement)")
            self.assertNotIn(name, outlines)
            outlines[name] = style
        self.assertLessEqual({"event", "functions", "search", "from", "to", "graph"}, set(outlines))
        self.assertEqual(set(outlines.values()), {"solid"})

    def test_axe_finds_nothing_serious(self):
        damaged = HEAD | {"status": "damaged", "lost": 3, "problems": [{"code": "a", "message": "b"}]}
        for scheme, width in [("light", 1200), ("dark", 420)]:
            self.browser.prefer(scheme)
            self.browser.resize(width, 800)
            for name, data, keys in [("table", encode(damaged, STACKS), "f"), ("compared", COMPARED, "f"),
                                     ("lines", WITH_LINES, ["ArrowDown"] * 3 + ["c"])]:
                self.show(data)
                self.browser.press(*keys)
                self.assertEqual(self.browser.barriers(), [])
                self.browser.screenshot(f"flamegraph-{name}-{scheme}-{width}")
        self.browser.evaluate("search.removeAttribute('aria-label'); search.placeholder = ''")
        self.assertRegex(self.browser.barriers()[0], "^label", "axe can find a fault")


if __name__ == "__main__":
    unittest.main()
