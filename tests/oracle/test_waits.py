"""Waits in real recordings, against perf sched timehist and against the clock of the program that waited."""
import collections
import re
import subprocess
import unittest

from support import need_recording, perf, record_tracepoints, run_json, run_json_lines, scratch
from support.inputs.workloads import program

SCHEDULER = "-e", "sched:sched_switch", "-e", "sched:sched_waking"


def nanoseconds(seconds):
    whole, _, fraction = seconds.partition(".")
    return int(whole + fraction.ljust(9, "0"))


class Waits(unittest.TestCase):
    def start_server(self):
        server = self.enterContext(subprocess.Popen([program("stuck_server.c")], stdin=subprocess.PIPE,
                                                    stdout=subprocess.PIPE, text=True))
        self.assertEqual(server.stdout.readline(), "ready\n")
        return server

    def assert_within_2_percent(self, ours, theirs):
        self.assertAlmostEqual(ours / theirs, 1, delta=0.02)

    def test_a_system_wide_recording_agrees_with_timehist(self):
        """timehist lists a wait once its thread has left the CPU again, and not if it began before the recording."""
        server = self.start_server()
        path = record_tracepoints("record", "-a", *SCHEDULER, "--", "sleep", "2")
        theirs, last_switch = collections.Counter(), {}
        rows = re.findall(r"(?m)^ *([\d.]+) \[\d+\] +.*\[(\d+)(?:/\d+)?\] +([\d.]+) +[\d.]+ +[\d.]+ *$",
                          perf("sched", "timehist", "-i", path).decode(errors="replace"))
        for time, tid, milliseconds in rows:
            theirs[int(tid)] += float(milliseconds) * 1e6
            last_switch[int(tid)] = nanoseconds(time)
        ours, servers = collections.Counter(), set()
        for wait in run_json_lines("script", "--json", "--event=off-cpu", "--where=ended=yes", path, expect=0):
            if wait["state"] != "blocked" and wait["time"] <= last_switch.get(wait["tid"], 0) + 1000:
                ours[wait["tid"]] += wait["period"]
                servers |= {wait["tid"]} if wait["pid"] == server.pid else set()
        self.assertGreaterEqual(len(servers), 2)
        for tid in servers:
            self.assert_within_2_percent(ours[tid], theirs[tid])
        self.assert_within_2_percent(sum(ours.values()), sum(theirs.values()))

    def attach(self, *events):
        server = self.start_server()
        path = record_tracepoints("record", "-g", *events, "-e", "cpu-clock", "-p", str(server.pid), "--",
                                  "sh", "-c", f"sleep 1; kill -USR1 {server.pid}; sleep 2")
        woke, hung = map(int, server.stdout.readline().split())
        times = perf("script", "-i", path, "--ns", "-F", "time", "--show-switch-events").decode()
        first, *_, last = sorted(map(nanoseconds, re.findall(r"(?m)^ *(\d+\.\d{9}):", times)))
        header = perf("report", "--header-only", "-i", path).decode()
        setup = nanoseconds(re.search(r"([\d.]+) \(monotonic\)", header)[1])
        first = setup if first - setup > 2 * 10**9 else first  # perf can be that slow on a busy machine

        def report(*options):
            return run_json("report", "--json", "--local", "--event=off-cpu", *options, path, expect=0)

        until_woken = "--time=,%d.%09d" % divmod(woke, 10**9)
        self.assert_within_2_percent(report("--comm=request", until_woken)["period"], woke - first)
        self.assert_within_2_percent(report("--function=wait_for_database")["total"], hung - woke)
        self.assert_within_2_percent(report("--function=hang")["total"], last - hung)
        self.assert_within_2_percent(report("--comm=idle")["period"], last - first)
        said = {problem["code"]: problem["message"] for problem in report()["problems"]}
        self.assertRegex(said["unfinished-waits"], r"request \(tid \d+\) for [^;]* < hang < request")
        return report

    def test_attaching_with_the_manuals_recipe(self):
        self.attach("--switch-events", "-e", "context-switches/period=1/")

    def test_perf_marks_both_ends_if_it_records_itself_too(self):
        """No thread of this program runs at all."""
        sleeper = self.enterContext(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        path, times = scratch() / "perf.data", scratch() / "times"
        need_recording()
        subprocess.run(["sh", "-c", f"exec perf record -q -N -o {path} -g --switch-events -e context-switches/period=1/"
                        f" -e cpu-clock -p {sleeper.pid},$$ -- sh -c 'date +%s%N; sleep 1; date +%s%N' >{times}"],
                       check=True)
        start, end = map(int, times.read_text().split())
        report = run_json("report", "--json", "--event=off-cpu", f"--pid={sleeper.pid}", path, expect=0)
        self.assertGreater(report["period"], end - start)

    def test_attaching_with_the_schedulers_tracepoints(self):
        heaviest = self.attach(*SCHEDULER)("--comm=worker", "--sort=state,waker")["rows"][0]
        self.assertEqual((heaviest["state"], heaviest["waker"]), ("sleeping", "poller"))
