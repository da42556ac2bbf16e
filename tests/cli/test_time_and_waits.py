"""When the samples were taken, and how long threads waited."""
import unittest

from support import EXAMPLE, run, run_json, run_json_lines, run_text
from support.inputs.stories import Program
from support.inputs.synthetic import SECOND

MILLISECOND = 1_000_000


def folded(program, *options):
    return dict(line.rsplit(" ", 1) for line in run_text("folded", *options, program.bundle()).splitlines())


class When(unittest.TestCase):
    program = Program()
    program.run("start", 1000)
    program.time += 2 * SECOND
    program.run("end", 250, step=4 * MILLISECOND)

    def test_summary_draws_the_activity(self):
        self.assertRegex(run_text("summary", self.program.bundle()), r"\nActivity  [▇█]{14}.? {29}.?[▂▃]{13,15}.?  \(0.0671 s each\)\n")

    def test_its_json_puts_each_sample_in_its_bucket(self):
        activity = run_json("summary", "--json", self.program.bundle())["activity"]
        times = [number * MILLISECOND for number in (*range(1000), *range(3000, 4000, 4))]
        buckets = [time // activity["bucket_ns"] for time in times]
        self.assertEqual(activity["start_time"], 100 * SECOND)
        self.assertEqual(activity["samples"], [buckets.count(bucket) for bucket in range(buckets[-1] + 1)])

    def test_a_plus_counts_from_the_first_sample(self):
        for span, counts in (("+0.5,+3.1", {"app;start": "500", "app;end": "26"}), ("+3,", {"app;end": "250"}),
                             (",+0.009", {"app;start": "10"}), ("100.99,+1", {"app;start": "10"})):
            self.assertEqual(folded(self.program, "--weight=samples", "--time", span), counts)
        for span in "+2,+1", "+,", "1,+", "+1":
            run("folded", "--time", span, EXAMPLE, expect=2)


class Waits(unittest.TestCase):
    def setUp(self):
        self.program = Program(with_switches=True)
        self.program.run("main;work", 5)
        self.program.wait("main;lock", 400 * MILLISECOND)
        for _ in range(3):
            self.program.wait("main;read", 10 * MILLISECOND)

    def waits(self, *options):
        return {stack: int(weight) / MILLISECOND for stack, weight in folded(self.program, "--event=off-cpu", *options).items()}

    def test_a_wait_weighs_its_nanoseconds(self):
        self.assertEqual(self.waits(), {"app;main;lock": 400, "app;main;read": 30})
        self.assertEqual(run("folded", "--event=off-cpu", self.program.bundle()).stderr, b"")
        self.assertEqual(folded(self.program), {"app;main;work": "5000"})

    def test_every_command_calls_it_off_cpu(self):
        options = "--event=off-cpu", self.program.bundle()
        self.assertEqual([(each["event"], each["period"] // MILLISECOND) for each in run_json_lines("script", "--json", *options)],
                         [("off-cpu", 400), *[("off-cpu", 10)] * 3])
        self.assertIn(" 400000000 off-cpu: \n", run_text("script", *options))
        self.assertEqual(run_json("report", "--json", *options)["event"], "off-cpu")
        self.assertEqual(run_json("summary", "--json", *options)["busiest_event"], "off-cpu")

    def test_a_span_of_time_takes_its_part_of_a_wait(self):
        self.assertEqual(self.waits("--time=+0.305,+0.410"), {"app;main;lock": 100, "app;main;read": 5})

    def test_a_wait_that_never_ends_lasts_to_the_end_unless_its_thread_has_exited(self):
        self.program.leave_cpu("main;deadlock", pid=101)
        self.program.exit(102)
        self.program.leave_cpu("main;exit", pid=102)
        self.program.run("main;work", 51)
        self.assertEqual(self.waits("--pid=101,102"), {"app;main;deadlock": 50})

    def test_a_wait_with_no_sample_does_not_borrow_an_earlier_stack(self):
        self.program.wait(None, 7 * MILLISECOND)
        self.assertEqual(self.waits(), {"app;main;lock": 400, "app;main;read": 30, "app;[unknown]": 7})
        self.assertIn(b"1 of 5 waits", run("folded", "--event=off-cpu", self.program.bundle()).stderr)

    def test_a_repeated_switch_out_does_not_restart_the_wait(self):
        self.program.leave_cpu("main;poll")
        self.program.time += 3 * MILLISECOND
        self.program.wait(None, 4 * MILLISECOND)
        self.assertEqual(self.waits()["app;main;poll"], 7)

    def test_summary_says_whether_there_are_waits_to_see(self):
        self.assertIn("--event off-cpu", run_text("summary", self.program.bundle()))
        self.assertNotIn("off-cpu", run_text("summary", EXAMPLE))
        self.assertIn(b"--switch-events", run("folded", "--event=off-cpu", EXAMPLE).stderr)
