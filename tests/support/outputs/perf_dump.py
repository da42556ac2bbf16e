"""Reduces `perf report -D` and `perfdecode records` to the same facts, for comparison."""
import collections
import os
import re
import subprocess
from typing import Any, Iterator

from support import Argument, perf, run_json_lines

Fact = tuple[Any, ...]
HEX = r"(?:0x)?([0-9a-f]+)"
INT = r"(-?\d+)"
MAPPING = rf"{INT}/{INT}: \[{HEX}\({HEX}\) @ {HEX}"

# For each kind of line: its pattern, and the base of each group (0 for text).
LINES = {
    "sample": (rf"PERF_RECORD_SAMPLE\(IP, {HEX}\): {INT}/{INT}: {HEX} period: {INT} addr: {HEX}",
               (16, 10, 10, 16, 10, 16)),
    "frame": (rf"^\.{{5}} +(\d+): ([0-9a-f]{{16}})(?: \(PERF_CONTEXT_\w+\))?$", (10, 16)),
    "branch": (rf"^\.{{5}} +(\d+): {HEX} -> {HEX} (\d+) cycles (.)(.)(.)(.)", (10, 16, 16, 10, 0, 0, 0, 0)),
    "register": (r"^\.{4} \w+ +0x([0-9a-f]{16})$", (16,)),
    "stack": (r"^\.{3} ustack: size (\d+)", (10,)),
    "counter": (rf"^\.{{5}} id {HEX}, value {HEX}", (16, 16)),
    "data_src": (rf"^ \. data_src: {HEX}", (16,)),
    "weight": (r"^\.{3} weight: (\d+)", (10,)),
    "MMAP": (rf"PERF_RECORD_MMAP {MAPPING}\]: . (.*)", (10, 10, 16, 16, 16, 0)),
    "MMAP2": (rf"PERF_RECORD_MMAP2 {MAPPING} {HEX}:{HEX} (\d+) (\d+)\]: .... (.*)",
              (10, 10, 16, 16, 16, 16, 16, 10, 10, 0)),
    "COMM": (rf"PERF_RECORD_COMM( exec|): (.*):{INT}/{INT}$", (0, 0, 10, 10)),
    "task": (rf"PERF_RECORD_(FORK|EXIT)\({INT}:{INT}\):\({INT}:{INT}\)", (0, 10, 10, 10, 10)),
    "KSYMBOL": (rf"PERF_RECORD_KSYMBOL addr {HEX} len (\d+) type (\d+) flags {HEX} name (.*)",
                (16, 10, 10, 16, 0)),
    "BPF_EVENT": (r"PERF_RECORD_BPF_EVENT type (\d+), flags (\d+), id (\d+)", (10, 10, 10)),
    "LOST": (r"PERF_RECORD_LOST: id:(\d+): lost:(\d+)", (10, 10)),
    "SWITCH": (r"PERF_RECORD_SWITCH(?:_CPU_WIDE)? (IN|OUT)", (0,)),
    "STAT": (r"^\.{3} value (\d+), enabled (\d+), running (\d+)", (10, 10, 10)),
    "ID_INDEX": (rf"^ \.{{3}} id: (\d+) +idx: (\d+) +cpu: {INT} +tid: {INT}", (10, 10, 10, 10)),
}
PATTERNS = [(kind, re.compile(pattern), bases) for kind, (pattern, bases) in LINES.items()]
SAMPLE_TIME = re.compile(r"(\d+) \w+ \[\w+\]: PERF_RECORD_SAMPLE")


def lines_of_dump(path: Argument) -> list[str]:
    """Without the hex dumps, which are most of it."""
    dump = perf("report", "-D", "-f", "-i", path)
    kept = subprocess.run(["grep", "-avE", r"^(\.  |\. \.|\.?$| \.\.\. thread| \.{6})"], input=dump,
                          stdout=subprocess.PIPE, env=os.environ | {"LC_ALL": "C"}, check=True)
    return kept.stdout.decode(errors="replace").split("\n")


def facts_from_perf(path: Argument) -> "collections.Counter[Fact]":
    """Each fact of a sample is tied to that sample's time."""
    facts: collections.Counter[Fact] = collections.Counter()
    time, derived = None, False
    for line in lines_of_dump(path):
        if "PERF_RECORD_" in line:
            found = SAMPLE_TIME.search(line)
            time = int(found[1]) if found else None
        if not line.startswith("....."):
            derived = line.startswith(("... LBR call chain", "... branch callstack"))
        for kind, pattern, bases in [] if derived else PATTERNS:
            if found := pattern.search(line):
                values = (int(text, base) if base else text for text, base in zip(found.groups(), bases))
                facts[(time, kind, *values)] += 1
                break
    return facts


def number(value: Any) -> int:
    return int(value, 16) if isinstance(value, str) else int(value)


def sample_facts(sample: dict[str, Any]) -> Iterator[Fact]:
    yield ("sample", sample["misc"], sample["pid"], sample["tid"], number(sample["ip"]),
           sample["period"], number(sample.get("addr", 0)))
    for index, address in enumerate(sample.get("callchain", [])):
        yield "frame", index, number(address)
    for index, branch in enumerate(sample.get("branches", [])):
        flags = zip(("mispredicted", "predicted", "aborted", "in_transaction"), "MPAT")
        yield ("branch", index, number(branch["from"]), number(branch["to"]), branch["cycles"],
               *(letter if branch[key] else " " for key, letter in flags))
    for key in ("regs_user", "regs_intr"):
        for value in sample.get(key, {}).get("values", []):
            yield "register", number(value)
    for counter in sample.get("read", {}).get("values", []):
        yield "counter", counter["id"], counter["value"]
    for kind, key in (("stack", "stack_dyn_size"), ("data_src", "data_src"), ("weight", "weight")):
        if key in sample:
            yield kind, number(sample[key])


def other_facts(record: dict[str, Any]) -> Iterator[Fact]:
    def of(*keys: str) -> Fact:
        texts = ("filename", "comm", "name")
        return tuple(record[key] if key in texts else number(record[key]) for key in keys)

    kind, mapping = record["type"], ("pid", "tid", "start", "length", "pgoff")
    if kind == "MMAP":
        yield kind, *of(*mapping, "filename")
    elif kind == "MMAP2" and "inode" in record:
        yield kind, *of(*mapping, "major", "minor", "inode", "inode_generation", "filename")
    elif kind == "COMM":
        yield kind, " exec" if record["exec"] else "", *of("comm", "pid", "tid")
    elif kind in ("FORK", "EXIT"):
        yield "task", kind, *of("pid", "tid", "ppid", "ptid")
    elif kind == "KSYMBOL":
        yield kind, *of("addr", "length", "kind", "flags", "name")
    elif kind == "BPF_EVENT":
        yield kind, *of("kind", "flags", "id")
    elif kind == "LOST":
        yield kind, *of("id", "lost")
    elif kind.startswith("SWITCH"):
        yield "SWITCH", "OUT" if record["out"] else "IN"
    elif kind == "STAT":
        yield kind, *of("value", "enabled", "running")
    elif kind == "ID_INDEX":
        yield from ((kind, row["id"], row["index"], row["cpu"], row["tid"]) for row in record["ids"])


def facts_from_us(path: Argument) -> "collections.Counter[Fact]":
    facts: collections.Counter[Fact] = collections.Counter()
    for record in run_json_lines("records", path, expect=0):
        if record["type"] == "SAMPLE":
            facts.update((record.get("time"), *fact) for fact in sample_facts(record))
        else:
            facts.update((None, *fact) for fact in other_facts(record))
    return facts
