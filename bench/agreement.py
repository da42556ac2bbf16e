"""How far perfdecode's answers agree with perf's: each function gives a share, from 0 to 1.

Where perf has no answer there is nothing to compare: it has no names for some PLT stubs or for the
vdso, and it prints no frame of a callchain that holds a stray context marker."""
import collections
import functools
import json
import pathlib
import re
import subprocess

FOLD = f"awk -f {pathlib.Path(__file__).resolve().with_name('fold.awk')}"
Weights = dict[str, float]


@functools.cache
def output_of(command: str) -> str:
    return subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL).stdout.decode(errors="replace")


def without_extra_names(text: str) -> str:
    return re.sub(r"__vdso_\w+", "[vdso]", re.sub(r"[^;\n]+@plt", "@plt", text))


def overlap(ours: Weights, theirs: Weights) -> float:
    shared = sum(min(weight, theirs.get(key, 0)) for key, weight in ours.items())
    return shared / max(sum(ours.values()), sum(theirs.values()))


def weights_of(rows: list[tuple[str, float]]) -> Weights:
    weights: Weights = collections.defaultdict(float)
    for key, weight in rows:
        weights[key] += weight
    return weights


def samples_in(file: str) -> int:
    verdict = subprocess.run(["perfdecode", "check", "--json", file], check=True, stdout=subprocess.PIPE)
    return int(json.loads(verdict.stdout)["samples"])


def counts(file: str, perf: str = "perf") -> float:
    theirs = re.findall(r"SAMPLE events: +(\d+)", output_of(f"{perf} report --stats -i {file}"))[0]
    return float(samples_in(file) == int(theirs))


def samply_samples(file: str) -> float:
    """Of its latest run. This and hotspot's parser exit with 0 even if they found no sample."""
    threads = json.loads(pathlib.Path("samply.json").read_text())["threads"]
    return int(sum(thread["samples"]["length"] for thread in threads)) / samples_in(file)


def hotspot_samples(file: str) -> float:
    statistics = output_of(f"hotspot-perfparser --print-stats --input {file}")
    return int(re.findall(r"^samples: (\d+)", statistics, re.MULTILINE)[0]) / samples_in(file)


def perf_totals(file: str, key: str) -> Weights:
    report = output_of(f"perf report --stdio --no-children -g none -F sample,{key} -i {file}")
    rows = re.findall(r"^ +(\d+) +(?:\[.\] )?(\S+)", report, re.MULTILINE)
    return weights_of([("" if name.startswith("0x") else without_extra_names(name), int(count))
                       for count, name in rows])


def modules(file: str) -> float:
    rows = json.loads(output_of(f"perfdecode summary --json {file}"))["modules"]
    ours = weights_of([(row["module"].rpartition("/")[2], row["samples"]) for row in rows])
    return overlap(ours, perf_totals(file, "dso"))


def functions(file: str) -> float:
    rows = json.loads(output_of(f"perfdecode report --local --json {file}"))["functions"]
    names = [without_extra_names(row["name"]) for row in rows]
    ours = weights_of([("" if name.startswith("[") else name, row["self_samples"]) for name, row in zip(names, rows)])
    return overlap(ours, perf_totals(file, "sym"))


def folded_by(command: str) -> Weights:
    lines = (line.rpartition(" ") for line in output_of(command).splitlines())
    return weights_of([(without_extra_names(stack) if "@plt" in stack or "__vdso_" in stack else stack, int(weight))
                       for stack, _, weight in lines])


def share_of_perfs_stacks(command: str, file: str) -> float:
    ours, theirs = folded_by(command), folded_by(f"perf script --no-inline -i {file} | {FOLD}")
    frameless = sum(weight for stack, weight in theirs.items() if ";" not in stack)
    return overlap(ours, theirs) / (1 - frameless / sum(theirs.values()))


def stacks(file: str) -> float:
    return share_of_perfs_stacks(f"perfdecode folded --local {file}", file)


def script(file: str) -> float:
    return share_of_perfs_stacks(f"perfdecode script --local {file} | {FOLD}", file)


def tracepoint_text(file: str) -> float:
    def texts(program: str) -> Weights:
        lines = output_of(f"{program} script -F time,trace -i {file}").splitlines()
        return weights_of([(line.strip(), 1) for line in lines])

    return overlap(texts("perfdecode"), texts("perf"))


def delays(file: str) -> float:
    """By how often each of the workload's threads waited for a CPU. perf 6.1 misses preemptions in the kernel."""
    rows = json.loads(output_of(f"perfdecode sched latency --json --comm sched-pipe --sort tid {file}"))["rows"]
    theirs = re.findall(r"sched-pipe:(\d+) +\|[^|]*\| *(\d+)", output_of(f"perf sched latency -p -i {file}"))
    return overlap({str(row["tid"]): row["self_samples"] for row in rows}, {tid: int(count) for tid, count in theirs})
