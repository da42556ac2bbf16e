"""Waits from each kind of recording, at the recording's two ends, and by their keys. Times are in milliseconds."""
import collections
import unittest

from support import EXAMPLE, run, run_json, run_json_lines, run_text
from support.inputs.recordings import saved
from support.inputs.scheduler import EXIT, FORK, KERNEL_MODE, MILLISECOND, START, Machine
from support.inputs.simpleperf import META_INFO
from support.inputs.synthetic import CALLCHAIN, PLAIN, TEXT, USER_CONTEXT, Event, as_file

THREADS = {101: "web", 102: "db"}
HARD_INTERRUPT = 0x08


def report(machine, *options):
    return run_json("report", "--json", "--event=off-cpu", *options, machine.bundle(), expect=0)


def by(keys, machine, *options):
    rows = report(machine, "--sort", keys, *options)["rows"]
    return {" ".join(row[key] for key in keys.split(",")): row["self"] / MILLISECOND for row in rows}


def stacks(path, *options):
    lines = run_text("folded", "--event=off-cpu", *options, path).splitlines()
    return {line.split()[0]: int(line.split()[1]) / MILLISECOND for line in lines}


def warnings(machine, *options):
    """Those that are about waits, by their codes."""
    problems = report(machine, *options)["problems"]
    return {each["code"]: each["message"] for each in problems if each["code"] not in ("missing-symbols", "filtered")}


def ping_pong(**options):
    """web asks db and waits 30 for the answer; db reads a disk for 20 of those. Then db waits 7 until the end."""
    machine = Machine(THREADS, **options)
    machine.switch(0, 102, to=0, stack="main;accept", cpu=1)
    machine.wake(4, 102, by=101)
    machine.switch(5, 101, to=102, stack="main;ask")
    machine.switch(8, 102, to=0, stack="main;read", state="D")
    machine.wake(27, 102, by=0, flags=HARD_INTERRUPT)
    machine.switch(28, 0, to=102, state="R")
    machine.wake(34, 101, by=102)
    machine.switch(35, 102, to=101, stack="main;reply", state="R+")
    machine.tick(42, 101)
    return machine


class SchedSwitchAlone(unittest.TestCase):
    EXPECTED = {"db;main;accept": 5, "web;main;ask": 30, "db;main;read": 20, "db;main;reply": 7}

    def test_a_switch_begins_one_wait_and_ends_another(self):
        for pipe in False, True:
            self.assertEqual(stacks(ping_pong().bundle(pipe)), self.EXPECTED)
        self.assertEqual(set(warnings(ping_pong())), {"unfinished-waits"})

    def test_in_a_pid_namespace_the_fields_have_other_numbers_than_the_samples(self):
        for offset in 1, 5000:
            self.assertEqual(stacks(ping_pong(pid_offset=offset).bundle()), self.EXPECTED)

    def test_summary_and_the_flame_graph_have_the_event(self):
        self.assertIn("--event off-cpu", run_text("summary", ping_pong().bundle()))
        self.assertEqual(run_json("summary", "--json", ping_pong().bundle())["derived_events"], ["off-cpu", "runqueue"])
        self.assertEqual(run_json("summary", "--json", EXAMPLE)["derived_events"], [])

    def test_a_thread_that_leaves_to_die_does_not_wait(self):
        for kernel, state in ("3.2", "x"), ("4.4", "x"), ("6.1", "X"), ("6.1", "Z"):
            machine = Machine(THREADS, kernel)
            machine.switch(0, 101, state=state)
            machine.switch(1, 102)
            machine.switch(10, 0, to=102, state="R")
            self.assertEqual(by("thread", machine), {"db": 9})

    def test_switches_that_were_not_all_sampled_are_pointed_out(self):
        machine = ping_pong()
        machine.switch(50, 101, period=40)
        self.assertIn("period=1", warnings(machine)["estimated-waits"])

    def test_user_frames_that_come_after_the_wait_are_its_stack(self):
        machine = Machine(THREADS)
        for start, stack in (0, "main;first"), (20, "main;second"):
            machine.switch(start, 101, cookie=start + 1)
            machine.switch(start + 10, 0, to=101, state="R")
            machine.user_frames(start + 11, 101, start + 1, stack)
        self.assertEqual(stacks(machine.bundle()), {"web;main;first": 10, "web;main;second": 10})


class OneProgram(unittest.TestCase):
    """The samples of the threads that hand the CPU back are missing."""

    def setUp(self):
        self.machine = Machine(THREADS)
        self.machine.switch(0, 101, to=900, stack="main;sleep")

    def test_a_wait_lasts_until_its_thread_is_next_seen_and_the_result_says_so(self):
        self.machine.switch(61, 101, to=901, stack="main;poll")
        self.machine.tick(70, 101)
        self.machine.switch(75, 101, stack="main;flush")
        self.machine.task(EXIT, 80, 101)
        self.assertEqual(stacks(self.machine.bundle()), {"web;main;sleep": 61, "web;main;poll": 9, "web;main;flush": 5})
        self.assertRegex(warnings(self.machine)["estimated-waits"], "^3 of 3 waits .* --switch-events")

    def test_the_time_that_it_has_run_tells_when_it_came_back(self):
        self.machine.has_run(64, 101, runtime=4)
        self.assertEqual((by("thread", self.machine), warnings(self.machine)), ({"web": 60}, {}))

    def test_a_wake_up_is_nearer_than_the_next_switch_and_a_clock_is_nearer_still(self):
        self.machine.wake(10, 101, by=102)
        self.machine.switch(50, 101, stack="main;poll")
        self.machine.wake(60, 101, by=102)
        self.machine.tick(63, 101)
        self.assertEqual(stacks(self.machine.bundle()), {"web;main;sleep": 10, "web;main;poll": 13})

    def test_a_sample_in_the_tail_of_the_switch_does_not_end_the_wait(self):
        self.machine.tick(0.005, 101, KERNEL_MODE)
        self.machine.tick(30, 101, KERNEL_MODE)
        self.assertEqual(by("thread", self.machine), {"web": 30})

    def test_simpleperfs_trace_offcpu_without_switch_records(self):
        cycles = Event("cpu-cycles", 1, 0, 0, PLAIN | CALLCHAIN)
        switch = Event("sched:sched_switch", 2, 2, 91, PLAIN | CALLCHAIN)
        records, time = [cycles.execs(100, "app")], START
        for depth, wait in [(1, 200)] * 3 + [(2, 1)] * 30:
            records.append(switch.sample(time, period=1, chain=[USER_CONTEXT, *[TEXT] * depth]))
            records.append(cycles.sample(time + wait * MILLISECOND))
            time += wait * MILLISECOND + 250000
        path = saved(as_file([cycles, switch], records, {META_INFO: b"trace_offcpu\0true\0"}))
        self.assertEqual(stacks(path), {"app;[app]": 600, "app;[app];[app]": 30})


class Keys(unittest.TestCase):
    def test_the_state_in_each_kernels_encoding(self):
        usual = {"R": "preempted", "R+": "preempted", "S": "sleeping", "T": "sleeping", "D": "uninterruptible"}
        since_4_2 = {"DK": "uninterruptible", "DN": "sleeping", "P": "sleeping"}
        for kernel, long_size, states in (("3.2", 4, usual), ("4.4", 4, usual | since_4_2),
                                          ("4.9", 8, usual | since_4_2), ("6.1", 8, usual | {"I": "sleeping"})):
            machine, expected = Machine(THREADS, kernel, long_size), collections.Counter()
            for index, (letters, state) in enumerate(states.items()):
                machine.switch(1000 * index, 101, state=letters)
                machine.switch(1000 * index + 2**index, 0, to=101, state="R")
                expected[state] += 2**index
            self.assertEqual(by("state", machine), expected, kernel)

    def test_switch_records_give_the_times_and_tell_only_preemption_apart(self):
        machine = Machine(THREADS, switch_records=True)
        for start, is_preempted in (0, False), (10, True):
            machine.switch_out(start, 101, is_preempted)
            machine.switch_in(start + 1 + is_preempted, 101)
        machine.switch(20, 101, state="D")
        machine.switch_out(21, 101)
        machine.switch(24, 0, to=101, state="R")
        machine.switch_in(25, 101)
        self.assertEqual(by("state", machine), {"blocked": 1, "preempted": 2, "uninterruptible": 4})

    def test_the_waker(self):
        self.assertEqual(by("thread,waker", ping_pong()), {"web db": 30, "db [interrupt]": 20, "db web": 5, "db ": 7})

    def test_a_wake_up_counts_for_one_wait_even_if_it_just_outran_the_switch(self):
        machine = Machine(THREADS)
        for start, woken, length in (10, 9.99, 1), (20, None, 2), (30, 25, 4):
            if woken:
                machine.wake(woken, 101, by=102)
            machine.switch(start, 101)
            machine.switch(start + length, 0, to=101, state="R")
        self.assertEqual(by("waker", machine), {"db": 1, "": 6})

    def test_sched_wakeup_serves_only_where_sched_waking_is_missing(self):
        for events, waker in (["sched_waking", "sched_wakeup"], "db"), (["sched_wakeup"], "swapper"):
            machine = Machine(THREADS)
            machine.switch(0, 101)
            for event in events:
                machine.wake(1, 101, by=102 if event == "sched_waking" else 0, event=event)
            machine.switch(2, 0, to=101, state="R")
            self.assertEqual(by("waker", machine), {waker: 2})

    def test_every_command_chooses_by_them(self):
        path, options = ping_pong().bundle(), ("--event=off-cpu", "--where=state=sleeping", "--where=waker=db")
        self.assertEqual(stacks(path, *options[1:]), {"web;main;ask": 30})
        self.assertRegex(run_text("script", "-F", "comm,state,waker", *options, path), r"^ +web sleeping db \n$")
        self.assertEqual([(each["state"], each["waker"], each["ended"])
                          for each in run_json_lines("script", "--json", *options, path)], [("sleeping", "db", "yes")])
        for command in "report", "pprof", "flamegraph":
            self.assertIn(b"keep 1 of the 4 samples", run(command, *options, path, expect=0).stderr)

    def test_a_key_with_no_values_says_what_to_do(self):
        machine = Machine(THREADS)
        machine.switch(0, 101)
        machine.switch(1, 0, to=101, state="R")
        self.assertIn("-e sched:sched_waking", warnings(machine, "--sort=waker")["key-not-recorded"])
        self.assertRegex(run("report", "--sort=state", machine.bundle()).stderr, rb"off-cpu.*--event \[key-not")


class Tables(unittest.TestCase):
    def setUp(self):
        self.machine = Machine(THREADS)
        for start, length, tid, stack in ((0, 5, 101, "main;read;block"), (10, 1500, 101, "main;lock;block"),
                                          (20, 0.25, 102, "main;read;block"), (30, 0.25, 102, "main;read;block"),
                                          (2000, 40, 101, "main;read;block")):
            self.machine.switch(start, tid, stack=stack, cpu=tid)
            self.machine.switch(start + length, 0, to=tid, state="R", cpu=tid)

    def longest(self, key, *options):
        return {row[key]: (row["self_samples"], row["max"] / MILLISECOND, (row["max_at"] - START) / MILLISECOND)
                for row in report(self.machine, "--sort", key, *options)["rows"]}

    def test_a_row_has_its_longest_wait_and_when_that_began(self):
        self.assertEqual(self.longest("thread"), {"web": (3, 1500, 10), "db": (2, 0.25, 20)})
        self.assertEqual(self.longest("function"), {"block": (5, 1500, 10), "main": (0, 1500, 10),
                                                    "lock": (0, 1500, 10), "read": (0, 40, 2000)})

    def test_a_span_of_time_cuts_the_longest_too(self):
        self.assertEqual(self.longest("thread", "--time=+1.49,+2.015"), {"web": (2, 20, 1490)})

    def test_other_events_have_no_longest(self):
        rows = run_json("report", "--json", "--sort=thread", self.machine.bundle())["rows"]
        self.assertEqual(set(rows[0]), {"thread", "self", "total", "self_samples", "total_samples"})

    def test_text_has_durations_with_units(self):
        def table(*options):
            text = run_text("report", "--event=off-cpu", *options, self.machine.bundle())
            return [" ".join(line.split()) for line in text.splitlines() if line]

        self.assertEqual(table("--sort=thread"), ["off-cpu: 5 samples, 1.55 s in all; shares are by time",
                                                  "Self Total Self time Samples Longest Began at Thread",
                                                  "99.97% 99.97% 1.54 s 3 1.50 s 5000.010000 web",
                                                  "0.03% 0.03% 500 us 2 250 us 5000.020000 db"])
        self.assertIn("0.00% 2.94% 0 ns 45.5 ms 0 perf-100.map read", table())
        self.assertIn("2.94% 45.5 ms read (perf-100.map)", table("--function=block"))

    def test_stacks_that_break_off_are_pointed_out_as_for_any_event(self):
        machine = Machine(THREADS)
        for start in range(0, 20, 2):
            machine.switch(start, 101, stack="epoll_wait")
            machine.switch(start + 1, 0, to=101, state="R")
        self.assertIn("100.0% of the stacks break off", warnings(machine)["broken-stacks"])


class Ends(unittest.TestCase):
    def polling(self, **options):
        """web naps for 19 in every 20, from 0 to 1999."""
        machine = Machine(THREADS, switch_records=True, **options)
        for start in range(0, 2000, 20):
            machine.switch(start, 101, stack="main;nap")
            machine.switch_out(start, 101)
            machine.switch_in(start + 19, 101)
        return machine

    def test_a_thread_that_was_already_blocked_counts_from_the_first_record(self):
        machine = self.polling()
        machine.switch_in(2100, 102)
        self.assertEqual(stacks(machine.bundle()), {"web;main;nap": 1900, "db;[unknown]": 2100})
        self.assertEqual(by("state", machine, "--tid=102", "--time=+2,"), {"blocked": 100})
        self.assertEqual(set(warnings(machine)), {"earlier-waits"})

    def test_a_recording_that_starts_with_a_wake_up_says_so_unless_perf_noted_an_earlier_time(self):
        for setup, expected in (None, {}), (4500, {}), (0, {"db": 5000}):
            machine = Machine(THREADS, switch_records=True, attached=[102])
            if setup is not None:
                machine.note_setup(setup)
            machine.switch_in(5000, 102)
            machine.tick(5001, 102)
            self.assertEqual(by("thread", machine), expected)
            self.assertEqual("-p PID,$$" in warnings(machine)["earlier-waits"], not expected)

    def test_a_thread_that_only_its_switch_records_know_has_their_pid(self):
        machine = self.polling()
        machine.switch_in(2100, 103)
        self.assertEqual(by("thread", machine, "--pid=100"), {"web": 1900, ":103": 2100})

    def test_from_sched_switch_alone_the_thread_that_comes_was_blocked_unless_it_is_another_programs(self):
        for attached, expected in ((), {"db": 50}), ((101, 102), {"db": 50}), ((101,), {}):
            machine = Machine(THREADS, attached=attached)
            machine.tick(0, 101)
            machine.switch(50, 101, to=102)
            machine.switch(50, 0, to=900, state="R")
            self.assertEqual(by("thread", machine, "--tid=102,900"), expected)

    def test_a_thread_that_was_running_or_is_new_has_not_waited(self):
        machine = self.polling(attached=(101, 102))
        machine.tick(2000, 102)
        machine.task(FORK, 2001, 103)
        machine.switch_in(2005, 103)
        self.assertEqual(by("thread", machine), {"web": 1900})

    def test_an_attached_thread_with_no_record_waited_throughout_if_a_clock_did_not_see_it(self):
        self.assertEqual(by("thread,ended", self.polling(attached=(101, 102))), {"web yes": 1900, "db no": 1999})
        self.assertEqual(by("thread", self.polling()), {"web": 1900})
        machine = self.polling(attached=(101, 102), has_clock=False)
        self.assertEqual(by("thread", machine), {"web": 1900})
        self.assertIn("-e cpu-clock", warnings(machine)["silent-threads"])

    def test_a_process_in_which_nothing_ran_is_said_to_have_waited(self):
        said = warnings(Machine(THREADS, switch_records=True, attached=(101, 102)))
        self.assertRegex(said["silent-threads"], "^2 of .* waited throughout")

    def test_a_wait_that_had_not_ended_is_named_even_if_it_weighs_nothing(self):
        machine = self.polling()
        self.assertEqual(warnings(machine), {})
        machine.switch(2000, 101, stack="main;query;block")
        machine.switch_out(2000, 101)
        self.assertRegex(warnings(machine)["unfinished-waits"], r"web \(tid 101\) for 0 ns in block < query < main$")
        machine.tick(4100, 102)
        self.assertIn("for 2.10 s in block", warnings(machine)["unfinished-waits"])
        self.assertEqual(stacks(machine.bundle(), "--where=ended=no"), {"web;main;query;block": 2100})
        self.assertEqual(warnings(machine, "--where=ended=yes"), {})

    def test_the_longest_of_many_are_named(self):
        machine = Machine({tid: f"t{tid}" for tid in range(101, 106)})
        for tid, start in (103, 0), (101, 1), (105, 2), (102, 3), (104, 4):
            machine.switch(start, tid)
        self.assertRegex(warnings(machine)["unfinished-waits"], r"^5 waits .*: t103 [^;]*; t101 [^;]*; t105 [^;]*$")

    def test_a_lost_switch_in_does_not_make_a_wait_last_to_the_end(self):
        machine = Machine(THREADS, switch_records=True)
        machine.switch(0, 101)
        machine.switch_out(0, 101)
        for time in 10, 500:
            machine.tick(time, 101)
        self.assertEqual(by("thread", machine), {"web": 10})
        self.assertIn("lost", warnings(machine)["estimated-waits"])


class CorruptTimes(unittest.TestCase):
    def waits(self, corrupt_at=None, error=0):
        """From 0 to 100, thread 103 runs. web is blocked until 20, and db from 90 on."""
        machine = Machine(THREADS | {103: "busy"}, switch_records=True)
        for time in range(0, 101, 10):
            machine.tick(time, 103, cpu=1)
            if time == corrupt_at:
                machine.tick(time + error, 103, cpu=1)
        machine.switch_in(20, 101)
        machine.switch_out(90, 102)
        return by("thread", machine)

    def test_one_in_the_middle_moves_neither_end(self):
        for error in 0, 60, -60, 4000, -4000, 2**44 // MILLISECOND, -2**42 // MILLISECOND, 2**62 // MILLISECOND:
            self.assertEqual(self.waits(50, error), {"web": 20, "db": 10}, error)

    def test_a_last_record_counts_unless_it_is_far_off(self):
        self.assertEqual(self.waits(100, 5000), {"web": 20, "db": 5010})
        self.assertEqual(self.waits(100, 2**44 // MILLISECOND), {"web": 20, "db": 10})
        self.assertEqual(self.waits(100, -2**42 // MILLISECOND)["web"], 20)

    def test_a_corrupt_switch_does_not_stretch_the_wait_of_the_thread_that_comes(self):
        machine = Machine(THREADS)
        machine.switch(0, 101)
        machine.tick(5, 102)
        machine.switch(10 + 2**44 // MILLISECOND, 102, to=101)
        for time in 20, 30:
            machine.tick(time, 0)
        self.assertEqual(by("thread", machine), {"web": 30})
        self.assertIn("1 record lies far outside", warnings(machine)["out-of-order"])

    def test_a_true_wait_of_hours_is_kept(self):
        machine = Machine(THREADS)
        machine.switch(0, 102)
        machine.switch(1, 0, to=102, state="R")
        machine.switch(2, 101)
        machine.switch(10**7 + 2, 0, to=101, state="R")
        self.assertEqual(by("thread", machine), {"web": 10**7, "db": 1})
