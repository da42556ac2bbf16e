"""pprof profiles and flame graph pages go to other people and other programs."""
import gzip
import unittest

from support import run
from support.inputs.flamegraph import head_of
from support.inputs.recordings import saved
from support.inputs.stories import Program
from support.inputs.synthetic import SECOND, Event, as_file, ints, sized_name

CMDLINE = 11
SAMPLE_TYPE, SAMPLE, STRING, PERIOD_TYPE, COMMENT, DEFAULT_TYPE = 1, 2, 6, 11, 13, 14


def fields(message):
    """A protobuf message's values, by their field."""
    found, rest = {}, iter(message)

    def varint(byte):
        return byte if byte < 128 else byte - 128 | varint(next(rest)) << 7
    for byte in rest:
        key, value = varint(byte), varint(next(rest))
        found.setdefault(key >> 3, []).append(bytes(next(rest) for _ in range(value)) if key & 7 == 2 else value)
    return found


def profile_of(*arguments):
    profile = fields(gzip.decompress(run("pprof", *arguments, expect=0).stdout))
    return profile, [string.decode() for string in profile[STRING]]


class Arguments(unittest.TestCase):
    def assert_kept(self, feature, kept):
        event = Event()
        path = saved(as_file([event], [event.sample(SECOND)], {CMDLINE: feature}))
        profile, strings = profile_of(path)
        self.assertEqual(strings[profile[COMMENT][0]], kept)
        self.assertEqual([string for string in strings if "secret" in string], [])
        self.assertEqual(head_of(run("flamegraph", path, expect=0).stdout)["command"], kept)

    def test_the_recorders_options_and_the_programs_name_stay(self):
        for kept, dropped in [("perf record -e cycles -o out -F 99 ./app", "--password=secret"),
                              ("perf record -g -- ./app", "secret -- secret"),
                              ("perf record -age cycles --call-graph dwarf,512 -m 16M env", "KEY=secret ./app"),
                              ("perf record -ecycles -z 7z", "-psecret"),
                              ("perf record -z -- -app", "secret"),
                              ("perf record -D -1 app", "secret"),
                              ("perf record -g 7", "secret"),
                              ("perf record -Se app", "-e secret"),
                              ("perf record --an-unknown-option value", "app secret"),
                              ("perf sched record -a sh", "-c secret"),
                              ("perf c2c record -k app", "-u secret"),
                              ("simpleperf record --app com.example --duration 0.5 sleep", "secret"),
                              ("perf", "trace ./app secret"),
                              ("perf record -k mono -p 812,900", ""),
                              ("perf record ./app", "")]:
            with self.subTest(kept):
                line = f"{kept} {dropped}".split()
                self.assert_kept(ints(len(line)) + b"".join(map(sized_name, line)), kept + " ..." * bool(dropped))

    def test_a_command_line_in_one_string(self):
        self.assert_kept(sized_name("hiperf --verbose record -f 100 app secret"),
                         "hiperf --verbose record -f 100 app ...")


class SampleTypes(unittest.TestCase):
    def types(self, profile, strings):
        return [tuple(strings[fields(each)[part][0]] for part in (1, 2))
                for each in profile[SAMPLE_TYPE] + profile[PERIOD_TYPE]]

    def test_they_hold_no_colon(self):
        program = Program(event="cpu-clock:u")
        program.run("main")
        profile, strings = profile_of(program.bundle())
        self.assertEqual(self.types(profile, strings), [("cpu-clock_u", "nanoseconds")] * 2)
        self.assertEqual(strings[profile[DEFAULT_TYPE][0]], "cpu-clock_u")

    def test_waits(self):
        program = Program(with_switches=True)
        program.wait("main;wait_for_disk", 100)
        profile, strings = profile_of("--event=off-cpu", program.bundle())
        self.assertEqual(self.types(profile, strings), [("off-cpu", "nanoseconds")] * 2)
        self.assertEqual([fields(sample)[2] for sample in profile[SAMPLE]], [[bytes([100])]])
        self.assertIn("wait_for_disk", strings)
