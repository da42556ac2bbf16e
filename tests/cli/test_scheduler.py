"""Waits for a CPU, the line for each switch, and system calls. Times are in milliseconds."""
import unittest

from support import EXAMPLE, run, run_json, run_json_lines, run_text
from support.inputs.scheduler import EXIT, FORK, MILLISECOND, NAMED_CALLS, RAW_CALLS, START, Machine

THREADS = {101: "web", 102: "db"}
READ, WRITE, SIGRETURN, EXIT_GROUP = 0, 1, 15, 231  # on x86-64


def table(event, keys, machine, *options):
    """Each row's count and total, the longest, and when that began."""
    rows = run_json("report", "--json", "--event", event, "--sort", keys, *options, machine.bundle(), expect=0)["rows"]
    return {" ".join(str(row[key]) for key in keys.split(",")).strip():
            (row["self_samples"], *(each / MILLISECOND for each in (row["self"], row["max"], row["max_at"] - START)))
            for row in rows}


def warnings(event, machine):
    problems = run_json("report", "--json", "--event", event, "--sort=thread", machine.bundle(), expect=0)["problems"]
    return {each["code"]: each["message"] for each in problems}


def contention(**options):
    """web is woken at 10, and gets the CPU at 14 by preempting db, which has it back at 15."""
    machine = Machine(THREADS, has_clock=False, **options)
    machine.switch(0, 101, to=102, stack="main;poll")
    machine.wake(10, 101, by=102)
    machine.switch(14, 102, to=101, stack="main;scan", state="R+")
    machine.switch(15, 101, to=102, stack="main;poll")
    machine.wake(20, 101, by=102)
    machine.switch(22, 102, to=101, stack="main;read", state="D")
    return machine


class RunQueue(unittest.TestCase):
    def test_a_delay_begins_at_a_wake_up_or_a_preemption(self):
        self.assertEqual(table("runqueue", "thread,state,waker", contention()),
                         {"web sleeping db": (2, 6, 4, 10), "db preempted": (1, 1, 1, 14)})
        self.assertEqual(warnings("runqueue", contention()), {})
        for pipe in False, True:
            self.assertEqual(run_text("folded", "--event=runqueue", contention().bundle(pipe)),
                             "db;main;scan 1000000\nweb;main;poll 6000000\n")

    def test_a_wake_up_of_a_thread_that_runs_or_is_ready_begins_nothing(self):
        machine = contention()
        machine.wake(23, 101, by=0)
        machine.switch(30, 101, state="R")
        machine.wake(31, 101, by=0)
        machine.switch(38, 0, to=101, state="R", cpu=3)
        self.assertEqual(table("runqueue", "thread,cpu", machine, "--time=+0.023,"), {"web 3": (1, 8, 8, 30)})

    def test_one_program_lacks_its_switches_in_unless_it_has_switch_records(self):
        for has_records in False, True:
            machine = Machine(THREADS, attached=[101], switch_records=has_records)
            machine.wake(0, 900, by=101)
            machine.switch(1, 101, to=900)
            machine.wake(5, 101, by=900)
            if has_records:
                machine.switch_in(7, 101)
            machine.switch(9, 101)
            self.assertEqual(table("runqueue", "tid", machine), {"101": (1, 2, 2, 5)} if has_records else {})
            self.assertEqual("one program" in warnings("runqueue", machine).get("unpaired-events", ""), not has_records)

    def test_a_delay_across_lost_records_is_left_out_and_counted(self):
        machine = contention()
        machine.wake(30, 102, by=101)
        machine.lose(500)
        machine.switch(510, 101, to=102)
        self.assertEqual(table("runqueue", "thread", machine)["db"], (1, 1, 1, 14))
        self.assertRegex(warnings("runqueue", machine)["unpaired-events"], "^1 of 4 .* lost")
        self.assertIn("lost", warnings("off-cpu", machine)["estimated-waits"])

    def test_a_thread_that_never_gets_a_cpu_is_named(self):
        machine = contention()
        machine.wake(30, 102, by=101)
        machine.has_run(930, 101, runtime=900)
        self.assertIn("db (tid 102) for 900 ms", warnings("runqueue", machine)["unfinished-waits"])

    def test_a_recording_without_the_events_is_told_what_to_record(self):
        for event, command in ("runqueue", b"sched"), ("timehist", b"sched"), ("syscalls", b"trace"):
            self.assertIn(command + b" record", run("folded", "--event", event, EXAMPLE, expect=0).stderr)


class EachSwitch(unittest.TestCase):
    def test_perfs_columns(self):
        machine = contention()
        machine.switch(25, 101)
        machine.switch(27.0019, 0, to=102, state="R")
        self.assertEqual(run_text("sched", "timehist", machine.bundle()).splitlines()[3:], [
            "    5000.000000 [0000]  web[101/100]                        0.000      0.000      0.000 ",
            "    5000.014000 [0000]  db[102/100]                         0.000      0.000     14.000 ",
            "    5000.015000 [0000]  web[101/100]                       14.000      4.000      1.000 ",
            "    5000.022000 [0000]  db[102/100]                         1.000      0.000      7.000 ",
            "    5000.025000 [0000]  web[101/100]                        7.000      2.000      3.000 ",
            "    5000.027001 [0000]  <idle>                              0.000      0.000      2.001 "])

    def test_a_choice_of_fields_is_not_ignored_in_silence(self):
        bundle = contention().bundle()
        usual = run("sched", "timehist", bundle)
        self.assertEqual(usual.stderr, b"")
        for option in "-Fcomm,tid", "-F-cpu", "-F+cgroup", "--show-task-events":
            result = run("script", "--event=timehist", option, bundle, expect=0)
            self.assertEqual(result.stdout, usual.stdout)
            self.assertIn(b"[field-not-recorded]", result.stderr)

    def test_filters_choose_lines_and_change_no_number(self):
        lines = run_json_lines("sched", "timehist", "--json", "--comm=web", "--time=+0.015,", contention().bundle())
        times = [[each[key] / MILLISECOND for key in ("wait", "delay", "run")] for each in lines]
        self.assertEqual(times, [[14, 4, 1]])

    def test_missing_switches_are_pointed_out(self):
        machine = contention()
        self.assertEqual(warnings("timehist", machine), {})
        machine.switch(30, 102)
        self.assertIn("1 of the 5 switches", warnings("timehist", machine)["unpaired-events"])


def calls(*steps, **options):
    """Each step is a start, a length, a call's number and its result."""
    machine = Machine(THREADS, **{"tracepoints": RAW_CALLS, "has_clock": False} | options)
    for start, length, number, result in steps:
        machine.enter(start, 101, number)
        machine.leave(start + length, 101, number, result)
    return machine


class SystemCalls(unittest.TestCase):
    def test_counts_totals_and_the_longest_by_call_and_error(self):
        for long_size in 4, 8:
            machine = calls((0, 1, READ, 5), (2, 30, READ, 0), (40, 2, READ, -11), (50, 3, WRITE, -512),
                            (60, 4, WRITE, -4096), (70, 5, 9999, -300), long_size=long_size)
            self.assertEqual(table("syscalls", "syscall,error", machine),
                             {"read": (2, 31, 30, 2), "read EAGAIN": (1, 2, 2, 40), "write ERESTARTSYS": (1, 3, 3, 50),
                              "write": (1, 4, 4, 60), "9999 300": (1, 5, 5, 70)})
            self.assertEqual(table("syscalls", "thread", machine, "--where=error=EAGAIN"), {"web": (1, 2, 2, 40)})

    def test_names_are_those_of_the_recordings_architecture(self):
        for architecture, number, expected in (
                ("x86_64", 257, "openat ENOSYS"), ("i686", 295, "openat ENOSYS"), ("aarch64", 56, "openat ENOSYS"),
                ("armv7l", 322, "openat ENOSYS"), ("riscv64", 56, "openat ENOSYS"), ("ppc64le", 286, "openat ENOSYS"),
                ("s390x", 288, "openat ENOSYS"), ("mips64", 5247, "openat 38"), ("vax", 1, "1 ENOSYS")):
            machine = calls((0, 1, number, -38), architecture=architecture)
            self.assertEqual(list(table("syscalls", "syscall,error", machine)), [expected], architecture)

    def test_the_tracepoints_of_single_calls_serve_too_but_never_count_twice(self):
        for tracepoints, length in (NAMED_CALLS, 2), (NAMED_CALLS + RAW_CALLS, 4):
            machine = calls(tracepoints=tracepoints, architecture="vax")
            machine.sample("sys_enter_read", 1, 101, [], machine.raw("sys_enter_read", READ))
            machine.sample("sys_exit_read", 3, 101, [], machine.raw("sys_exit_read", READ, -9))
            if length == 4:
                machine.enter(0, 101, READ)
                machine.leave(4, 101, READ, -9)
            self.assertEqual(table("syscalls", "syscall,error", machine),
                             {"read EBADF": (1, 2, 2, 1)} if length == 2 else {"0 EBADF": (1, 4, 4, 0)})

    def test_calls_that_do_not_return_as_they_entered_are_no_fault(self):
        machine = calls((0, 1, READ, 0))
        machine.enter(2, 101, SIGRETURN)
        machine.leave(3, 101, -1, -4)
        machine.task(FORK, 4, 103)
        machine.leave(5, 103, 56, 0)
        machine.enter(6, 103, EXIT_GROUP)
        machine.task(EXIT, 7, 103)
        self.assertEqual(set(table("syscalls", "syscall,error", machine)), {"read", "rt_sigreturn"})
        self.assertEqual(warnings("syscalls", machine), {})

    def test_each_call_that_lacks_an_end_is_left_out_and_counted(self):
        machine = calls((0, 1, READ, 0))
        machine.leave(2, 102, READ, 0)
        machine.enter(3, 101, READ)
        machine.leave(4, 101, WRITE, 0)
        machine.enter(5, 101, READ)
        machine.lose(50)
        machine.leave(60, 101, READ, 0)
        machine.enter(70, 102, WRITE)
        machine.enter(2070, 101, READ)
        self.assertEqual(table("syscalls", "syscall", machine), {"read": (1, 1, 1, 0)})
        said = warnings("syscalls", machine)
        self.assertRegex(said["unpaired-events"], "^2 of 6 system calls .* lost")
        self.assertRegex(said["earlier-waits"], "^1 of 6 ")
        self.assertRegex(said["unfinished-waits"], r"^2 of 6 .* db \(tid 102\) for 2.00 s, write$")


class Entrances(unittest.TestCase):
    def test_perfs_spellings_are_reports(self):
        for machine, spelled, event, keys in ((contention(), "sched latency", "runqueue", "thread"),
                                              (calls((0, 1, READ, 0)), "trace -s", "syscalls", "thread,syscall")):
            path = machine.bundle()
            theirs, ours = [*spelled.split(), "-i", path], ["report", "--event", event, path]
            self.assertEqual(run_text(*theirs), run_text(*ours, "--sort", keys, "--no-children"))
            self.assertEqual(run_text(*theirs, "--sort=tid"), run_text(*ours, "--sort=tid"))
        self.assertIn(b"sched latency", run("sched", "map", EXAMPLE, expect=2).stderr)

    def test_summary_shows_the_worst_delays_in_place_of_the_modules(self):
        for pipe in False, True:
            text = run_text("summary", contention().bundle(pipe))
            self.assertIn("--event runqueue", text)
            self.assertIn("\nLongest waits for a CPU, of 3\n 4.00 ms  at 5000.010000  web  (tid 101)  sleeping\n", text)
            self.assertNotIn("Busiest modules", text)
        self.assertIn("Busiest modules", run_text("summary", EXAMPLE))

    def test_summary_lists_the_five_slowest_calls(self):
        machine = calls(*((100 * index, length, WRITE, 0) for index, length in enumerate([3, 9, 1, 7, 8, 2, 5])))
        summary = run_json("summary", "--json", machine.bundle())
        self.assertEqual(summary["derived_events"], ["syscalls"])
        self.assertEqual([each["duration_ns"] / MILLISECOND for each in summary["longest"]], [9, 8, 7, 5, 3])
        self.assertEqual(summary["longest"][0],
                         {"event": "syscalls", "start_time": START + 100 * MILLISECOND, "tid": 101,
                          "duration_ns": 9 * MILLISECOND, "thread": "web", "detail": "write"})
