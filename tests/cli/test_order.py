"""Each sample gets the thread and module of its own time, however large the machine was."""
import gzip
import unittest

from support import run, run_json, run_text
from support.inputs.recordings import saved
from support.inputs.synthetic import (END_OF_ROUND, IP, PLAIN, READ, SECOND, STACK_USER, ZSTD_FEATURE, BusyMachine,
                                      Event, as_directory, as_file, record, stored_block, words, zeros_block,
                                      zstd_header)
from support.outputs.script_text import parse

LITTLE_MEMORY = "--max-memory=12M"


def attributions(done):
    return [(sample.comm, sample.tid, sample.frames[0].module) for sample in parse(done.stdout.decode())]


class Order(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.machine = BusyMachine(cpus=64, samples_each=100, depth=400)  # one round of 21 MB

    def assert_exact(self, machine, *arguments, **options):
        done = run("script", *arguments, expect=0, **options)
        self.assertNotIn(b"out-of-order", done.stderr)
        self.assertTrue(attributions(done) == machine.expected)

    def test_a_round_that_is_larger_than_the_memory_limit(self):
        plain = self.machine.file()
        for kind, content in ("plain", plain), ("-z", self.machine.compressed_file()), \
                             ("gzip", gzip.compress(plain, 1)), ("saved pipe", self.machine.pipe()):
            with self.subTest(kind):
                self.assert_exact(self.machine, LITTLE_MEMORY, saved(content))

    def test_reading_again_counts_nothing_twice(self):
        path = saved(self.machine.file()[:-1000])
        self.assertEqual(run_json("report", "--json", LITTLE_MEMORY, path, expect=3),
                         run_json("report", "--json", path, expect=3))

    def test_a_stream_is_sorted_in_memory_or_says_that_it_was_not(self):
        self.assert_exact(self.machine, "-", input=self.machine.pipe())
        done = run("script", LITTLE_MEMORY, "-", input=self.machine.pipe(), expect=0)
        self.assertIn(b"save it to a file", done.stderr)
        self.assertEqual(len(attributions(done)), len(self.machine.expected))

    def test_a_directory_of_1024_parts(self):
        machine = BusyMachine(cpus=1024, samples_each=6, depth=0)
        self.assert_exact(machine, machine.directory())
        self.assert_exact(machine, machine.compressed_directory(window_bits=23))

    def test_parts_whose_windows_do_not_fit_in_memory_together(self):
        self.assert_exact(self.machine, LITTLE_MEMORY, self.machine.compressed_directory(window_bits=20))

    def test_more_samples_of_one_time_than_the_queue_holds(self):
        event = Event()
        samples = [event.sample(2 * SECOND)] * 100000
        path = saved(as_file([event], [*samples, event.execs(100, "late", 3 * SECOND), *samples,
                                       event.execs(100, "early", SECOND)]))
        self.assertEqual(run_text("folded", "--weight=samples", LITTLE_MEMORY, path), "early;[early] 200000\n")

    def test_counters_keep_their_steps_over_several_passes(self):
        group_with_ids = 0xC
        events = [Event(name, number, fields=PLAIN | READ, read_format=group_with_ids)
                  for number, name in ((1, "cpu-clock"), (2, "faults"))]
        samples = [events[0].sample(SECOND + i % 50000, read=words(2, 10 * i, 1, 3 * i, 2)) for i in range(1, 100001)]
        path = saved(as_file(events, [events[0].execs(100, "app"), *samples]))
        self.assertEqual(run_text("folded", "--event=faults", LITTLE_MEMORY, path), "app;[app] 300000\n")
        summary = run_json("summary", "--json", LITTLE_MEMORY, path, expect=0)
        self.assertEqual([event["count"] for event in summary["events"]], [1000000, 300000])


class WildTimestamps(unittest.TestCase):
    """Each exec is recorded one round later than the samples that follow it."""

    def buffers(self, wild):
        event = Event()
        samples = [[event.sample(n * SECOND + 1000 * i, 100 + n) for i in range(1, 9)] for n in range(1, 30)]
        samples[2].insert(4, event.sample(wild, 50))
        execs = [event.execs(100 + n, "right", n * SECOND) for n in range(1, 30)]
        return event, [b"".join(each) for each in samples], execs

    def test_one_in_the_future_disturbs_no_other_sample(self):
        event, samples, execs = self.buffers(1 << 60)
        rounds = [late + now + END_OF_ROUND for late, now in zip([b"", *execs], [*samples, b""])]
        for path in saved(as_file([event], rounds)), as_directory([event], [END_OF_ROUND], map(b"".join, (samples, execs))):
            self.assertEqual(run_text("folded", "--weight=samples", path), ":50;[unknown] 1\nright;[right] 232\n")

    def test_one_in_the_past_is_reported(self):
        event = Event()
        rounds = [event.sample(n * SECOND) * 2 + END_OF_ROUND for n in (2, 3, 4, 5, 1)]
        self.assertIn(b"out-of-order", run("script", saved(as_file([event], rounds)), expect=0).stderr)


class Expansion(unittest.TestCase):
    def stream(self, event, kind):
        """30,000 records of 64 KB, which expand 1,600 times."""
        whole = record(kind, words(0x1000, 65000) + bytes(65000) + words(65000), misc=2)
        blocks = stored_block(whole[:24]) + zeros_block(65000) + stored_block(whole[-8:])
        return as_file([event], [record(81, zstd_header(19) + blocks), *[record(81, blocks * 1111)] * 27],
                       ZSTD_FEATURE)

    def test_stack_dumps_may_expand_further_than_other_records(self):
        event = Event(fields=IP | STACK_USER)
        samples = saved(self.stream(event, 9))
        self.assertEqual(run_json("check", "--json", samples, expect=0)["samples"], 1 + 27 * 1111)
        self.assertIn(b"expansion-limit", run("check", "--max-expansion=1G", samples, expect=4).stdout)
        self.assertIn(b"expansion-limit", run("check", saved(self.stream(event, 200)), expect=4).stdout)
