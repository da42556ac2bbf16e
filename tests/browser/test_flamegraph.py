"""The flame graph page, used in Chromium. Shares are worked out by hand from STACKS."""
import random
import re
import struct
import unittest

from pages import (COPY, EMIT, HEAD, MAIN, PARSE, READ, ROW_HEIGHT, STACKS, PageTest, jit_map, jit_recording, saved,
                   seconds_in, share)
from support import EXAMPLE, ROOT, run, run_json, scratch
from support.drivers.browser import Browser
from support.inputs.flamegraph import Stack, encode, leb128, many_stacks, page_with
from support.inputs.probe import PID, file_offsets, functions, probe_file, tool
from support.inputs.scheduler import Machine
from support.inputs.stories import Program

MILLISECOND = 1_000_000
SYMBOLS = "--symbols", ROOT / "corpus" / "symbols"
HOSTILE = "</script><img src=x onerror=alert(1)>\n\x1b[2J\u202e;"
HOSTILE_SHOWN = r"</script><img src=x onerror=alert(1)>\x0a\x1b[2J\u202e;"

# The later recording has twice as many samples. Beyond that `emit` has grown and `parse` has shrunk.
# `copy` has changed by a few samples, `gone` is gone, and functions and events have other numbers.
NOISE = {"scale": 2, "scale_variance": 0.001, "period_ratio": 1, "threshold": 20, "drift": 1.1, "least_change": 5}
COMPARED = encode(HEAD | {"pairs": [{"before": 1, "after": 0, "period": NOISE}], "matches": list(range(6)), "before": {
    "matches": [COPY, EMIT, PARSE, MAIN, 6],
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
                                      ("#thread", "pool 10 in process 9", 5), ("#thread", "All", 20),
                                      ("#event", "page-faults", 7)]:
            self.browser.choose(menu, option)
            self.assertEqual(self.selection(), f"all: 100.0%, {samples} samples")
        self.show(encode(HEAD | {"event": 1}, STACKS))
        self.assertEqual(self.selection(), "all: 100.0%, 7 samples")

    def test_the_chosen_thread_stays_when_the_event_changes(self):
        self.show()
        self.browser.choose("#thread", "pool (")
        self.browser.choose("#event", "page-faults")
        self.assertEqual(self.browser.chosen("#thread"), "pool (0 samples)")
        self.assertIn("The chosen threads have no samples", self.browser.text("#message"))
        self.browser.choose("#event", "cycles")
        self.assertEqual(self.selection(), "all: 100.0%, 10 samples")

    def test_the_search_field_shows_only_a_query_that_is_in_effect(self):
        self.show()
        self.search("emit")
        self.tooltip(3, 0.1)
        self.browser.press("Enter", "s")
        self.assertEqual((self.browser.evaluate("search.value"), self.browser.text("#matched")), ("", "50.0% matched"))
        self.browser.click("#exactly")
        self.assertEqual((self.browser.evaluate("search.value"), self.browser.text("#matched")), ("emit", "20.0% matched"))

    def test_functions_of_one_name_are_told_apart(self):
        sources = [saved(f"{name}.c", b"\n" * lines + b"static void helper(void) {}\nvoid %s(void) { helper(); }" % name.encode())
                   for name, lines in [("main", 0), ("other", 4)]]
        program = sources[0].with_suffix("")
        for flags in (["-g"], []):
            tool("cc", *flags, "-o", program, *sources)
            starts = [int(start, 16) for start in re.findall(r"(\w+) t helper", tool("nm", "-n", program))]
            self.show_real("--symbols", program, saved("perf.data", probe_file(program, [starts[0], *starts]).file()))
            self.browser.press("f")
            facts = ["main.c:1", "other.c:5"] if flags else [f"at {start:#x}" for start in file_offsets(program, starts)]
            self.assertEqual([row[0] for row in self.browser.rows("#panel")], [f"helper main {fact}" for fact in facts])
        names = [f"std::map<{'long, ' * 12}{key}>::find" for key in ("char", "int")]
        self.show(encode(HEAD | {"frames": [[name, 0, 0] for name in names]}, [Stack(0, 0, [0], 2, 2), Stack(0, 0, [1], 1, 1)]))
        self.browser.press("f")
        self.assertEqual([row[0] for row in self.browser.rows("#panel")],
                         ["std::map<…>::find app …char>::find", "std::map<…>::find app …int>::find"])

    def test_a_damage_notice_says_how_much_is_gone_and_what_to_ask_for(self):
        whole = jit_recording({1: 1000})
        start, size = struct.unpack_from("<QQ", whole, 40)
        hole = whole[:start + size // 2] + bytes(size // 10) + whole[start + size // 2 + size // 10:]
        for content, gone, advice in [(whole[:start + size // 4], r"75\.\d% of the records are gone", "cut short. Ask for the file again"),
                                      (hole, r"10\.\d% of the records are gone", "compare its checksum"),
                                      (whole[:48] + bytes(8) + whole[56:start + size], "not show how much is gone; 1,000 samples", "Ctrl-C")]:
            page = scratch() / "graph.html"
            run("flamegraph", "-o", page, saved("perf.data", content), expect=3)
            self.browser.open(page.as_uri())
            self.assertRegex(self.browser.text("#problems"), gone)
            self.browser.click("#problems summary")
            self.assertIn(advice, self.browser.text("#problems"))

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
                   "module_names", "files", "filter", "before", "buckets", "bucket_ns", "lost", "start_ns", "definitions",
                   "pairs", "matches", "lost_bytes")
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

    def test_a_spike_of_100_ms_in_10_s_can_be_taken_alone(self):
        program = Program()
        for stack, count in [("main;steady", 5000), ("main;spike", 100), ("main;steady", 4900)]:
            program.run(stack, count)
        self.show_real(program.bundle())
        self.drag_time(0.5005, 0.509)
        self.assertEqual(self.browser.text("#range"), "Time: 5 s to 5.096 s of 10 s")
        self.assertEqual((self.selection(), self.search("spike")), ("all: 100.0%, 96 samples", "100.0% matched"))

    def test_a_range_gives_what_the_time_option_gives(self):
        program = Program(with_switches=True)
        for nap in (7, 1500, 3, 302, 40, 1, 1, 900):
            program.run("main;work", 20, step=1_000_003)
            program.wait("main;sleep" if nap > 100 else "main;lock", nap * 1_000_003)
        bundle = program.bundle()
        for event, options in [("off-cpu", []), ("cpu-clock", []), ("off-cpu", ["--time=+0.5,+2.5"])]:
            self.show_real(*options, bundle)
            self.browser.choose("#event", event)
            for ends in [(0.2, 0.3), (0.45, 0.66), (0.53, 0.99)] if event == "off-cpu" else [(0.45, 0.66)]:
                self.drag_time(*ends)
                report = run_json("report", "--json", f"--event={event}", self.time_option(), bundle)
                shown = self.tooltip(0, 0.5)[-1]
                self.assertEqual(int(shown.split()[0]), report["samples"])
                self.assertEqual(f"{seconds_in(shown)[0]:.4g}", f"{report['period'] / 1e9:.4g}")

    def test_a_wait_fills_the_bars_that_it_lasts_through(self):
        """It ends 100 ms into the last of four buckets, and began 1.25 s before that bucket."""
        head = HEAD | {"events": [{"name": "off-cpu", "unit": "ns"}], "start_ns": -500 * MILLISECOND}
        self.show(encode(head, [Stack(0, 0, [MAIN], 1, 100 * MILLISECOND, 3), Stack(0, 0, [MAIN], 0, 1250 * MILLISECOND, 3)]))
        self.assertEqual(self.browser.text("#range"), "Time: −500 ms to 1.5 s. Drag to choose a part")
        heights = self.browser.evaluate("[1, 3, 5, 7].map(eighth => activity.getContext('2d').getImageData("
                                        "activity.width * eighth / 8, 0, 1, 34).data.filter((byte, i) => i % 4 == 3 && byte).length)")
        self.assertEqual(heights, [16, 32, 32, 7])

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
        self.browser.press("Escape", "f")
        self.assertEqual(self.browser.rows("#panel")[1], ["lock perf-100.map", "400 ms 80.0%", "400 ms 80.0%"])
        self.drag_time(0.2002, 0.3992)
        self.assertEqual(self.browser.text("#range"), "Time: 101 ms to 202 ms of 505.5 ms")
        self.assertEqual(self.selection(), "all: 100.0%, 101 ms waiting")

    def test_waits_for_a_cpu_are_told_as_such(self):
        machine = Machine({101: "web", 102: "db"}, has_clock=False)
        machine.switch(0, 101, to=102, stack="main;poll")
        machine.wake(10, 101, by=102)
        machine.switch(14, 102, to=101, stack="main;scan")
        self.show_real(machine.bundle())
        self.browser.choose("#event", "runqueue")
        self.assertEqual(self.selection(), "all: 100.0%, 4 ms waiting for a CPU")

    def test_a_wait_that_had_not_ended_is_named_at_the_top(self):
        program = Program(with_switches=True)
        for pid, name in [(200, "lock"), (300, "read")]:
            program.leave_cpu(f"main;{name}", pid)
        program.run("main;work", 101)
        self.show_real(program.bundle())
        self.assertRegex(self.browser.text("#unfinished-waits"), r"^2 waits had not ended .* much longer\.$")
        self.browser.click("#unfinished-waits summary")
        self.assertEqual(self.browser.text("#unfinished-waits ul").splitlines(),
                         ["app (tid 200) for 100 ms in lock < main", "app (tid 300) for 100 ms in read < main"])

    def test_the_differential_view(self):
        self.show(COMPARED)
        self.assertEqual(self.tooltip(3, 0.1)[:3], ["emit", "/bin/app", "200 → 1,200 (+200%, grew) total"])
        self.assertEqual(self.tooltip(3, 0.95)[2], "100 → 210 (+5%, same) total")
        self.assertRegex(self.browser.text("#totals"), r"^Total: 1,000 before, 2,000 after, 2.00 times as much\. The scale is 2.00,")
        (red, _, blue, _), shrunk, same = (self.colour(3, across) for across in (0.3, 0.8, 0.97))
        self.assertGreater(red, blue + 60)
        self.assertGreater(shrunk[2], shrunk[0] + 60)
        self.assertEqual(same, self.colour(2, 0.5))
        self.browser.press("f")
        self.assertEqual(self.browser.rows("#panel")[:4], [
            ["emit app", "200 20.0%", "1,200 60.0%", "+200% grew"], ["parse app", "550 55.0%", "590 29.5%", "−46% shrank"],
            ["gone app", "150 15.0%", "0 0.0%", "gone shrank"], ["copy app", "100 10.0%", "210 10.5%", "+5% same"]])
        self.browser.screenshot("flamegraph-compared")
        self.browser.choose("#widths", "Widths: before")
        self.assertEqual(self.tooltip(3, 0.8)[0], "gone")

    def expect_the_trends_of_diff(self, *inputs):
        """Returns them by function."""
        changes = run_json("diff", "--json", "--rows=all", *inputs)
        self.show_real(*inputs)
        self.browser.press("f")
        shown = [(name.split()[0], change.split()[1]) for name, _, _, change in self.browser.rows("#panel")]
        trends = [(change["name"], change["trend"]) for change in changes["functions"]]
        self.assertEqual([row for row in shown if row[1] != "same"], [row for row in trends if row[1] != "same"])
        self.assertCountEqual(shown, trends)
        self.assertRegex(self.browser.text("#totals"),
                         f"The scale is {changes['scale']:.2f}" + ("|cannot be told" if changes["scale"] == 1 else ""))
        return dict(trends)

    def test_a_real_comparison_agrees_with_diff(self):
        """In the first pair one function of 96% triples. In the second the program also runs twice as long."""
        for counts, expected in [(({1: 2400, 2: 50, 3: 50}, {1: 7200, 2: 50, 3: 50}), {"a": "grew", "b": "same"}),
                                 (({1: 500, 2: 400, 3: 600, 4: 500, 5: 300}, {1: 1000, 2: 2400, 3: 1210, 4: 990, 5: 100}),
                                  {"a": "same", "b": "grew", "e": "shrank"}),
                                 (({1: 3, 2: 7}, {1: 20, 2: 80, 3: 1900}), {})]:
            trends = self.expect_the_trends_of_diff("--symbols", jit_map(["main", *"abcde"]),
                                                    *(saved("perf.data", jit_recording(each)) for each in counts))
            self.assertLessEqual(expected.items(), trends.items())

    def test_compared_waits_agree_with_diff_though_the_jit_has_another_pid(self):
        bundles = []
        for pid, lock, stall in [(100, 1, 2), (300, 50, 900)]:
            program = Program(with_switches=True)
            for _ in range(20):
                program.wait("main;read;schedule", 10 * MILLISECOND, pid)
                program.wait("main;lock;schedule", lock * MILLISECOND, pid)
            program.wait("main;sync;schedule", stall * MILLISECOND, pid)
            bundles.append(program.bundle())
        trends = self.expect_the_trends_of_diff("--event=off-cpu", *bundles)
        self.assertEqual([trends[name] for name in ("read", "lock", "sync")], ["same", "grew", "grew"])

    def test_the_trend_of_any_weights_is_that_of_diff(self):
        """Changes of every size, so that some lie close to each of the tests for noise."""
        chance = random.Random(1)
        for event, length in [("cpu-clock", 1), ("cpu-clock", 3), ("off-cpu", 1)]:
            programs = Program(with_switches=True), Program(with_switches=True)
            for function in range(45):
                count, factor = chance.choice([2, 10, 40, 160, 640]), 2 ** chance.uniform(-2.5, 2.5) if function % 5 < 2 else 1
                for program, size in zip(programs, (1, length * factor)):
                    if event == "cpu-clock":
                        program.run(f"f{function}", round(count * size) + 1)
                    for _ in range(count if event == "off-cpu" else 0):
                        program.wait(f"f{function}", round(size * MILLISECOND * chance.uniform(0.2, 2)))
            trends = self.expect_the_trends_of_diff(f"--event={event}", *(program.bundle() for program in programs))
            self.assertEqual(set(trends.values()), {"grew", "shrank", "same"})

    def test_an_event_that_one_recording_lacks_is_not_called_the_same(self):
        program = Program(with_switches=True)
        program.run("main;work", 50)
        before = program.bundle()
        program.wait("main;lock", MILLISECOND)
        self.show_real(before, program.bundle())
        self.browser.choose("#event", "off-cpu")
        self.assertIn("This event is not compared", self.browser.text("#totals"))
        self.assertEqual(self.selection(), "all: 0 s → 1 ms (new)")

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
        for scheme, width in [("light", 1200), ("dark", 320)]:
            self.browser.prefer(scheme)
            self.browser.resize(width, 800)
            for name, data, keys in [("table", encode(damaged, STACKS), "f"), ("compared", COMPARED, "f"),
                                     ("lines", WITH_LINES, ["ArrowDown"] * 3 + ["c"])]:
                self.show(data)
                self.browser.press(*keys)
                self.assertEqual(self.browser.barriers(), [])
                self.assertEqual(self.sideways_scroll(), 0)
                self.browser.screenshot(f"flamegraph-{name}-{scheme}-{width}")
        self.browser.evaluate("search.removeAttribute('aria-label'); search.placeholder = ''")
        self.assertRegex(self.browser.barriers()[0], "^label", "axe can find a fault")


if __name__ == "__main__":
    unittest.main()
