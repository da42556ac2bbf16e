"""Reads the counts out of each command's output, so that two builds can be shown to do the same work.

Frames are left out, because a later build may name more of them."""
import base64
import collections
import json
import re
from typing import Iterator

Counts = dict[str, int]


def of_check(output: bytes) -> Counts:
    return dict(json.loads(output)["records"])


def of_summary(output: bytes) -> Counts:
    return {row["module"]: row["samples"] for row in json.loads(output)["modules"]}


def of_report(output: bytes) -> Counts:
    counts: Counts = collections.Counter()
    for row in json.loads(output)["functions"]:
        counts[str(row["module"])] += row["self_samples"]
    return counts


def of_folded(output: bytes) -> Counts:
    """The weight of each thread name."""
    counts: Counts = collections.Counter()
    for line in output.decode(errors="replace").splitlines():
        stack, _, weight = line.rpartition(" ")
        counts[stack.partition(";")[0]] += int(weight)
    return counts


def of_script(output: bytes) -> Counts:
    """An empty line ends each sample's stack."""
    return {"samples": output.count(b"\n\n"), "frames": output.count(b"\n\t")}


def leb128_numbers(data: bytes) -> Iterator[int]:
    number = shift = 0
    for byte in data:
        number |= (byte & 0x7f) << shift
        shift += 7
        if byte < 0x80:
            yield number
            number = shift = 0


def of_flamegraph(output: bytes) -> Counts:
    """The samples of each thread name. docs/flamegraph.md describes the page's data."""
    head, _, stacks = base64.b64decode(re.findall(rb'<script id="data"[^>]*>([^<]*)', output)[0]).partition(b"\n")
    threads = json.loads(head)["threads"]
    counts: Counts = collections.Counter()
    numbers = leb128_numbers(stacks)
    for _event, thread, _shared, fresh in zip(numbers, numbers, numbers, numbers):
        for _frame in range(fresh):
            next(numbers)
        for _span, _bucket, samples, _period in zip(range(next(numbers)), numbers, numbers, numbers):
            counts[threads[thread]["name"]] += samples
    return counts
