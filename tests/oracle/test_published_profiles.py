"""The published samples: samples by event, thread name and module, against `perf report`."""
import collections
import csv
import re
import subprocess
import unittest

from support import need_program, run_json, scratch, shared

# hiperf gives kernel modules bare names, which perf ignores and counts as the kernel.
BARE_MODULES = "openharmony-developtools_hiperf/perf.data.libreport"


def by_perf(path):
    """For each event that has samples, in the file's order: its counts by thread and module."""
    nowhere = scratch()
    done = subprocess.run(
        [need_program("perf"), "report", "-f", "-i", path, "--stdio", "-n", "-g", "none",
         "--no-children", "--no-group", "--no-branch-stack", "--sort", "comm,dso", "-t", "\1",
         "-w", "8,12,200,200", f"--symfs={nowhere}"], capture_output=True, env={"HOME": nowhere})
    events = []
    for line in done.stdout.decode().split("\n") if done.returncode == 0 else []:
        if line.startswith("# Samples:"):
            events.append(collections.Counter())
        elif "\1" in line and not line.startswith("#"):
            _, samples, thread, module = (cell.strip() for cell in line.split("\1"))
            events[-1][thread, module.replace("[kernel.vmlinux]", "[kernel.kallsyms]")] += int(samples)
    return [counts for counts in events if counts]


def as_perf_names(module, bare_modules):
    name = module.rsplit("/", 1)[-1]
    if module.startswith("["):
        return module
    if bare_modules and name == module:
        return "[kernel.kallsyms]"
    if match := re.fullmatch(r"perf-(\d+)\.map", name):
        return f"[JIT] tid {match[1]}"
    if match := re.match(r"([^.]*)\.ko\b", name):
        return f"[{match[1].replace('-', '_')}]"
    return name


def by_perfdecode(path, bare_modules):
    events = []
    for event in dict.fromkeys(event["name"] for event in run_json("--json", path)["events"]):
        counts = collections.Counter()
        names = collections.defaultdict(set)
        for thread in run_json("--json", "--event", event, path)["threads"]:
            # As in perf, --comm sees the name that a thread had at the time of the sample.
            names[thread["name"]] |= {thread["name"], f":{thread['tid']}"}
        for name, aliases in names.items():
            chosen = ",".join(sorted(aliases, key=name.__ne__)[:20])
            for module in run_json("--json", "--event", event, "--comm", chosen, path)["modules"]:
                counts[name, as_perf_names(module["module"], bare_modules)] += module["samples"]
        events.append(counts)
    return [counts for counts in events if counts]


class Published(unittest.TestCase):
    def test_threads_and_modules(self):
        with shared("perf-data-samples", "MANIFEST.tsv").open() as manifest:
            names = [row["file"] for row in csv.DictReader(manifest, delimiter="\t")]
        compared = 0
        for name in names:
            path = shared("perf-data-samples", name)
            theirs = by_perf(path)
            if not theirs:
                continue
            compared += 1
            with self.subTest(name):
                ours = by_perfdecode(path, name == BARE_MODULES)
                # perf makes up further events as it decodes a hardware trace.
                self.assertEqual(ours, theirs[:len(ours)] if "intel_pt" in name else theirs)
        self.assertGreaterEqual(compared, 55)
