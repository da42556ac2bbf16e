"""A well-formed recording can still mislead. Each way in which it does gets a warning."""
import unittest

from support import run, run_json, run_text
from support.inputs.flamegraph import head_of
from support.inputs.recordings import saved
from support.inputs.stories import Program
from support.inputs.synthetic import (CALLCHAIN, PLAIN, SECOND, TEXT, USER_CONTEXT, Event, as_file, ints, name_field,
                                      words)

LIBC, NOWHERE, KERNEL_CONTEXT, KERNEL = 0x7F0000000000, 0x1234, -128 % 2**64, 0xFFFFFFFF81000000
WHOLE = [TEXT + 1, TEXT + 2, LIBC + 1]
FAULTS = {"broken-stacks", "stack-depth-limit", "throttled", "outlying-period", "weight-overflow"}
THROTTLE, UNTHROTTLE = 5, 6
WALKED = Event(fields=PLAIN | CALLCHAIN)


def recording(event, records):
    libc = event.side_band(1, ints(100, 100) + words(LIBC, 0x1000, 0) + name_field("/lib/libc.so.6"), pid=100, misc=2)
    return saved(as_file([event], [event.execs(100, "app"), libc, *records]))


def with_stacks(*stacks_and_counts, event=WALKED, before=()):
    stacks = [stack for stack, count in stacks_and_counts for _ in range(count)]
    return recording(event, [event.sample(SECOND + i, ip=[*before[1:], *stack][0],
                                          chain=[*before, USER_CONTEXT, *stack])
                             for i, stack in enumerate(stacks)])


def with_periods(periods, *more_records):
    return recording(WALKED, [*(WALKED.sample(SECOND + 10**6 * i, period=period, ip=WHOLE[0],
                                              chain=[USER_CONTEXT, *WHOLE])
                                for i, period in enumerate(periods)), *more_records])


class Warnings(unittest.TestCase):
    def faults(self, path, *options):
        """By code. summary, report and the page must agree on them."""
        answers = [run_json(command, "--json", *options, path, expect=0) for command in ("summary", "report")]
        answers.append(head_of(run("flamegraph", *options, path, expect=0).stdout))
        found = [{problem["code"]: problem["message"] for problem in answer["problems"] if problem["code"] in FAULTS}
                 for answer in answers]
        self.assertEqual(found[1:], found[:-1])
        return found[0]

    def test_whole_stacks_get_none(self):
        self.assertEqual(self.faults(with_stacks((WHOLE, 100))), {})

    def test_a_recording_without_stacks(self):
        plain = Event()
        path = recording(plain, [plain.sample(SECOND)])
        for command in "summary", "report":
            self.assertIn("`perf record -g`", run_text(command, path))
            self.assertIn("`perf record -g`", run_json(command, "--json", path)["no_stacks"])
            self.assertNotIn("no_stacks", run_json(command, "--json", with_stacks((WHOLE, 1))))
        self.assertIn("`perf record -g`", head_of(run("flamegraph", path).stdout)["no_stacks"])
        for needs_none in "--sort=thread", "--no-children":
            self.assertIn("shares are by period\n\n", run_text("report", needs_none, path))

    def test_stacks_that_stop_at_once_or_go_astray(self):
        for broken in [TEXT + 1], [TEXT + 1, NOWHERE], [LIBC + 1, TEXT + 1, NOWHERE, NOWHERE]:
            for before in (), (KERNEL_CONTEXT, KERNEL):
                with self.subTest(broken=broken, before=before):
                    message = self.faults(with_stacks((WHOLE, 60), (broken, 40), before=before))["broken-stacks"]
                    self.assertRegex(message, r"^40.0% of the stacks break off, most in app,.*--call-graph dwarf")

    def test_a_stray_word_after_the_start_of_a_thread_breaks_nothing(self):
        self.assertEqual(self.faults(with_stacks((WHOLE + [NOWHERE], 100))), {})

    def test_a_few_broken_stacks_are_usual(self):
        self.assertEqual(self.faults(with_stacks((WHOLE, 190), ([TEXT], 10))), {})
        self.assertEqual(self.faults(with_stacks(([TEXT], 9))), {})

    def test_stacks_at_the_kernels_limit(self):
        distinct = [TEXT + 1 + i for i in range(200)]
        self.assertRegex(self.faults(with_stacks((WHOLE, 75), (distinct[:127], 25)))["stack-depth-limit"],
                         r"^25.0% .* 127 frames.*perf_event_max_stack=1024")

    def test_a_limit_that_was_changed(self):
        recursion = [TEXT + 1] + [TEXT + 2] * 511
        self.assertRegex(self.faults(with_stacks((WHOLE, 50), (recursion, 50)))["stack-depth-limit"],
                         r"^50.0% .* 512 frames.*perf_event_max_stack=2048")
        self.assertEqual(self.faults(with_stacks((recursion[:125] + WHOLE[1:], 50), (recursion + WHOLE[1:], 50))), {})

    def test_a_lowered_limit_shows_only_where_stacks_pile_up(self):
        shallow, deep = ([TEXT + 1] + [TEXT + 2] * callers for callers in (15, 511))
        self.assertRegex(self.faults(with_stacks((WHOLE, 180), (shallow, 20)))["stack-depth-limit"],
                         r"^10.0% .* 16 frames")
        self.assertEqual(self.faults(with_stacks((WHOLE, 190), (shallow, 10))), {})
        self.assertEqual(self.faults(with_stacks((WHOLE, 3), (shallow, 3))), {})
        self.assertRegex(self.faults(with_stacks((WHOLE, 198), (deep, 2)))["stack-depth-limit"], r"^1.0% .* 512 frames")

    def test_throttling_counts_from_a_hundredth_of_the_time(self):
        def throttled(milliseconds):
            times = (THROTTLE, SECOND), (UNTHROTTLE, SECOND + milliseconds * 10**6)
            records = [WALKED.side_band(kind, words(time, 1, 1), time) for kind, time in times]
            return self.faults(with_periods([1000] * 1001, *records))
        self.assertEqual(throttled(9), {})
        self.assertRegex(throttled(10)["throttled"], "throttled the sampling 1 time,.*-F 999")

    def test_absurd_periods(self):
        one = with_periods([1000] * 500 + [4_500_000])
        self.assertRegex(self.faults(one)["outlying-period"],
                         r"^1 of the 501 samples of cpu-clock holds 90.0% ")
        self.assertEqual(self.faults(one, "--weight=samples"), {})
        self.assertIn("3 of the 503", self.faults(with_periods([1000] * 500 + [10**13] * 3))["outlying-period"])

    def test_the_periods_of_a_counter_that_starts_up_are_not_absurd(self):
        self.assertEqual(self.faults(with_periods([1] * 20 + [2_000_000] * 5)), {})
        self.assertEqual(self.faults(with_periods([1] * 10 + [30, 900, 27_000, 810_000])), {})


class Overflow(unittest.TestCase):
    def setUp(self):
        addresses = [TEXT] * 2 + [LIBC] * 6 + [NOWHERE] * 2
        self.path = recording(WALKED, [WALKED.sample(SECOND + i, period=2**63, ip=address)
                                       for i, address in enumerate(addresses)])

    def test_the_shares_stay_right(self):
        report = run_json("report", "--json", self.path, expect=0)
        self.assertEqual([row["self"] / report["period"] for row in report["functions"]], [0.6, 0.2, 0.2])
        self.assertEqual(report["period"] * 16, 10 * 2**63)
        [message] = [problem["message"] for problem in report["problems"] if problem["code"] == "weight-overflow"]
        self.assertIn("divided by 16;", message)

    def test_a_capped_total_is_named(self):
        for command in "check", "summary":
            answer = run_json(command, "--json", self.path, expect=0)
            self.assertEqual(answer["events"][0]["period"], 2**64 - 1)
            self.assertTrue(any("largest number" in problem["message"] for problem in answer["problems"]))


class Hints(unittest.TestCase):
    def setUp(self):
        program = Program(with_switches=True)
        program.run("main;work", 3)
        program.run("main;idle", 1, pid=200)
        program.wait("main;read", 1000)
        self.path = program.bundle()

    def test_under_a_filter_the_shares_are_of_the_chosen_samples(self):
        done = run("report", "--pid=200", self.path, expect=0)
        self.assertIn(b"\nThe shares are of the samples that the filters chose.\n", done.stdout)
        self.assertIn(b"shares are of the chosen samples", done.stderr)
        self.assertIn("shares are by period\n\n", run_text("report", "--event=cpu-clock", self.path))

    def test_none_asks_for_an_option_that_was_given(self):
        self.assertIn("--event", run_text("summary", self.path))
        self.assertNotIn("--event", run_text("summary", "--event=off-cpu", self.path))
        self.assertTrue(run_text("report", "--rows=1", self.path).endswith(" more\n"))
