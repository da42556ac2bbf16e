"""A number means what it seems to, and an output says what it leaves out."""
import os
import re
import subprocess
import unittest

from support import need_recording, perf, run, run_json, run_text, scratch
from support.inputs.recordings import saved
from support.inputs.synthetic import CPU, PLAIN, RAW, READ, SECOND, TEXT, USER_CONTEXT, Event, as_file, ints, words

PROFILES = "script", "folded", "report", "pprof", "flamegraph"
CLOCK = Event()


def samples(event, count):
    return [event.sample(SECOND + 1000 * i) for i in range(count)]


def recording(events, *records):
    return saved(as_file(events, [events[0].execs(100, "app"), *records]))


def said(*arguments):
    done = run(*arguments, expect=0)
    return done.stderr.decode() + (done.stdout.decode() if arguments[0] in ("summary", "check") else "")


class Losses(unittest.TestCase):
    def test_every_output_warns_from_one_percent(self):
        for lost, warns in (9, False), (10, True):
            path = recording([CLOCK], *samples(CLOCK, 990), CLOCK.side_band(2, words(1, lost), 2 * SECOND))
            for command in "check", "summary", *PROFILES:
                self.assertEqual("lost-samples" in said(command, path), warns, (lost, command))

    def test_what_perf_repeats_at_the_end_is_counted_once(self):
        path = recording([CLOCK], *samples(CLOCK, 900), CLOCK.side_band(2, words(1, 100), 2 * SECOND),
                         CLOCK.side_band(13, words(100)))
        self.assertIn("100 of 1,000 samples (10.0%)", said("folded", path))

    def test_what_a_bpf_filter_dropped_is_not_lost(self):
        path = recording([CLOCK], *samples(CLOCK, 900), CLOCK.side_band(13, words(3)),
                         CLOCK.side_band(13, words(800), misc=1 << 15))
        summary = run_json("summary", "--json", path, expect=0)
        self.assertEqual((summary["lost_samples"], summary["bpf_filtered_samples"]), (3, 800))
        self.assertNotIn("lost-samples", [problem["code"] for problem in summary["problems"]])


class Filters(unittest.TestCase):
    def setUp(self):
        events = [Event(fields=PLAIN & ~CPU), Event("page-faults", 2, config=2, fields=PLAIN & ~CPU)]
        self.path = recording(events, *samples(events[0], 30), *samples(events[1], 10))

    def test_an_unknown_event_gets_the_list_of_events(self):
        for command in PROFILES:
            self.assertRegex(said(command, "--event=cycles", self.path), '"cycles".*cpu-clock, page-faults')

    def test_a_filter_on_a_missing_field_names_the_field(self):
        for cpus in "0", "5-4294967295":
            self.assertIn("without a CPU field", said("folded", f"--cpu={cpus}", self.path))

    def test_a_filter_says_how_much_it_keeps(self):
        for command in PROFILES:
            self.assertIn("keep 10 of the 40 samples; events left out: cpu-clock",
                          said(command, "--event=page-faults", self.path))

    def test_an_output_of_one_event_names_the_others(self):
        for command in "folded", "report":
            self.assertRegex(said(command, self.path), "page-faults.*event-chosen")


class Events(unittest.TestCase):
    def test_the_default_event_is_time_or_cycles_and_else_the_one_with_most_samples(self):
        faults = Event("page-faults", 1, config=2)
        for name, kind, config, is_preferred in (
                ("cpu-clock", 1, 0, True), ("task-clock:u", 1, 1, True), ("renamed", 0, 0, True),
                ("armv8_pmuv3/cpu_cycles/", 8, 17, True), ("instructions", 0, 1, False), ("bus-cycles", 0, 6, False)):
            other = Event(name, 2, kind, config)
            path = saved(as_file([faults, other], [faults.sample(1), faults.sample(2), other.sample(3)]))
            expected = name if is_preferred else "page-faults"
            self.assertEqual(run_json("report", "--json", path)["event"], expected)
            self.assertEqual(run_json("summary", "--json", path)["busiest_event"], expected)

    def test_an_event_on_two_kinds_of_core_is_one_profile(self):
        events = [Event("cpu_core/cycles/", 1, 0, 4 << 32), Event("cpu_atom/cycles/", 2, 0, 8 << 32)]
        path = recording(events, *samples(events[0], 30), *samples(events[1], 12))
        for options, count in ([], 42), (["--event=cycles"], 42), (["--event=cpu_atom/cycles/"], 12):
            self.assertEqual(run_text("folded", "--weight=samples", *options, path), f"app;[app] {count}\n")
            self.assertEqual(run_json("report", "--json", *options, path)["samples"], count)

    def test_a_group_member_has_the_steps_of_its_counter(self):
        events = [Event(name, number, fields=PLAIN | READ, read_format=0xC)
                  for number, name in ((1, "cpu-clock"), (2, "page-faults"))]
        path = recording(events, *[events[0].sample(SECOND + i, read=words(2, 500 * i, 1, 61 * i, 2))
                                   for i in range(1, 21)])
        member = run_json("summary", "--json", path)["events"][1]
        self.assertEqual((member["samples"], member["count"], member["count_samples"]), (0, 1220, 20))
        self.assertRegex(run_text("summary", path), "20 +1,220 +page-faults")

    def test_the_counts_of_perf_stat_record(self):
        need_recording()
        path = scratch() / "stat.data"
        perf("stat", "record", "-o", path, "-e", "page-faults,minor-faults", "--", "ls", "/")
        report = subprocess.run(["perf", "stat", "report", "-i", path], capture_output=True, text=True, check=True,
                                env={"LC_ALL": "C", "PATH": os.environ["PATH"]})
        theirs = re.findall(r"^ *(\d+) +\w+-faults", report.stderr, re.M)
        counts = [event["count"] for event in run_json("summary", "--json", path)["events"]]
        self.assertEqual(counts, list(map(int, theirs)))
        self.assertGreater(counts[0], 0)

    def test_an_off_cpu_sample_is_read_from_its_raw_data(self):
        asleep = Event("offcpu-time", 2, config=10, fields=PLAIN | RAW)
        chain = words(3, USER_CONTEXT, TEXT + 8, 0x10)
        path = recording([CLOCK, asleep], CLOCK.sample(SECOND),
                         asleep.sample(3 * SECOND, 7, period=1, raw=ints(100, 100) + words(900) + chain),
                         asleep.sample(2**64 - 2**32, 0, period=0, raw=ints(100, 100) + words(55) + chain))
        self.assertEqual(run_text("folded", "--event=offcpu-time", path), "app;[unknown];[app] 955\n")
        summary = run_json("summary", "--json", path)
        self.assertEqual(summary["duration_ns"], 2 * SECOND)
        self.assertTrue(summary["off_cpu"])

    def test_pprof_says_so_when_it_leaves_out_events_past_1024(self):
        for count in 1024, 1025:
            events = [Event(f"event{number}", number) for number in range(1, count + 1)]
            result = run("pprof", "-o", scratch() / "profile", recording(events, *(each.sample(SECOND) for each in events)))
            self.assertEqual(b"left out: event1025" in result.stderr, count > 1024)


class ScriptHeads(unittest.TestCase):
    def test_they_suit_stackcollapse_at_any_width_of_thread_id(self):
        """That script takes a name of at least two characters, white space, and the id."""
        threads = [(name, tid) for name in ("x", "two words") for tid in (7, 12345, 4194303)]
        records = [CLOCK.execs(tid, name, SECOND + i) + CLOCK.sample(SECOND + i, tid)
                   for i, (name, tid) in enumerate(threads)]
        heads = re.findall(r"^(\S.+?)\s+(\d+)\s+\[", run_text("script", recording([CLOCK], *records)), re.M)
        self.assertEqual([(name.strip(), int(tid)) for name, tid in heads], threads)
