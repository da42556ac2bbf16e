"""The fields of fresh recordings agree with `perf report -D` and `perf script`."""
import re
import subprocess
import unittest

from support import need_program, need_recording, perf, record, run_json, scratch, shared
from support.inputs.recordings import samples_of
from support.outputs.perf_dump import facts_from_perf, facts_from_us

WORK = ["--", "sh", "-c", "i=0; while [ $i -lt 40000 ]; do i=$((i + 1)); done; ls / >/dev/null"]
CLOCK = ["-N", "-e", "cpu-clock"]


class FreshFields(unittest.TestCase):
    def assert_dump_agrees(self, path, *kinds):
        ours = facts_from_us(path)
        self.assertEqual(ours, facts_from_perf(path))
        self.assertLessEqual(set(kinds), {fact[1] for fact in ours})

    def assert_script_agrees(self, path):
        lines = perf("script", "--ns", "-G", "-F", "pid,tid,time,period,event,ip", "-i", path).decode()
        ours = [f"{s['pid']}/{s['tid']} {s['time'] // 10**9}.{s['time'] % 10**9:09}: {s['period']} "
                f"{s['event']}: {s['ip'][2:]}" for s in samples_of(path)]
        self.assertCountEqual(ours, [" ".join(line.split()) for line in lines.splitlines()])

    def test_containers_and_callchains(self):
        for options, pipe in ((["-g"], False), (["-g", "-z"], False), (["-g"], True),
                              (["-g", "--threads"], False), (["-g", "--threads", "-z"], False)):
            with self.subTest(options=options, pipe=pipe):
                path = record(*CLOCK, *options, *WORK, pipe=pipe)
                self.assert_dump_agrees(path, "sample", "frame", "MMAP2", "COMM", "task")
                self.assert_script_agrees(path)

    def test_registers_and_stacks(self):
        path = record(*CLOCK, "-F", "999", "--call-graph", "dwarf,512", "--intr-regs", "-W", *WORK)
        self.assert_dump_agrees(path, "register", "stack", "data_src", "weight")

    def test_a_group_and_context_switches(self):
        path = record("-N", "-e", "{cpu-clock,page-faults}:S", "-d", "--switch-events", *WORK)
        self.assert_dump_agrees(path, "counter", "SWITCH")

    def test_perf_stat_record(self):
        need_recording()
        path = scratch() / "perf.data"
        perf("stat", "record", "-o", path, "-e", "task-clock,page-faults", *WORK)
        self.assert_dump_agrees(path, "STAT")

    def test_features(self):
        path = record(*CLOCK, *WORK)
        header = dict(re.findall(r"^# ([a-z ]+?) ?: (.*?) *$", perf("report", "--header-only", "-i", path).decode(), re.M))
        summary = run_json("summary", "--json", path)
        machine, features = summary["machine"], summary["features"]
        ours = {"hostname": machine["hostname"], "os release": machine["os_release"], "arch": machine["arch"],
                "perf version": summary["perf_version"], "cmdline": summary["command"],
                "nrcpus online": str(machine["cpus"]), "cpuid": features["CPUID"]["cpuid"],
                "total memory": f"{machine['memory_kib']} kB",
                "pmu mappings": ", ".join(f"{p['name']} = {p['type']}" for p in features["PMU_MAPPINGS"]["pmus"])}
        self.assertEqual(ours, {key: header[key] for key in ours})
        self.assertCountEqual([f"{file['build_id']} {file['filename']}" for file in features["BUILD_ID"]["files"]],
                              perf("buildid-list", "-i", path).decode().splitlines())

    def assert_tracepoints_agree(self, path, script):
        """Each `name=value` that perf prints as it is stored. States are printed as letters."""
        printed = [dict(re.findall(r"(\w+)=(\S+)", line)) for line in script.splitlines() if "=" in line]
        samples = sorted(samples_of(path), key=lambda sample: sample["time"])
        self.assertEqual(len(samples), len(printed))
        compared = 0
        for sample, theirs in zip(samples, printed):
            for name in theirs.keys() & sample["fields"].keys() - {"prev_state", "group_dead"}:
                self.assertEqual(str(sample["fields"][name]).split()[0], theirs[name], name)
                compared += 1
        self.assertGreater(compared, len(samples))

    def test_tracepoints(self):
        need_recording()
        for mode in ("file", "pipe"):
            path = scratch() / "perf.data"
            events = "sched:sched_switch,sched:sched_process_exec,sched:sched_process_fork"
            stream = subprocess.run([need_program("unshare"), "--mount", "perf", "record", "-q", "-N", "-e", events,
                                     "-o", "-" if mode == "pipe" else path, *WORK], capture_output=True, check=True)
            if mode == "pipe":
                path.write_bytes(stream.stdout)
            with self.subTest(mode):
                self.assert_tracepoints_agree(path, perf("script", "-i", path).decode())

    def test_big_endian_tracepoints(self):
        self.assert_tracepoints_agree(shared("recordings", "big-endian-tracepoint.data"),
                                      shared("recordings", "big-endian-tracepoint.script.txt").read_text())
