"""Tells a break from an addition.

An answer may gain JSON keys, problems, and lines of text for people. All that it had must stay, with
its value and in its order, but for the wording of messages and the corrections below."""
import re
from collections.abc import Callable, Iterator
from typing import Any

# Wrong results of a release that were put right: (case, difference, reason). The first two are
# patterns, and should be as narrow as they can be.
CORRECTIONS = [
    (r"^summary group", r"(cpu-clock|page-faults)' is gone", "A group's events show their counters' steps."),
    (r"^summary stat", r"(Event|task-clock|page-faults)' is gone", "perf stat record has counts, not samples."),
    (r"^POST /v1/summary", r"pass --local.' is gone", "An uploader cannot pass flags."),
    (r"--rows 1|rows=1", r"list them with --rows' is gone", "No hint asks for an option that was given."),
    (r"^summary --(symbols|kallsyms)", r"Files that come apart .* is gone", "No hint asks for an option that was given."),
    (r"^script .*tracepoint", r"^\.lines\[\]: ('.* sched:sched_process_(fork|exit): ).*' became \1",
     "A tracepoint prints by its print fmt."),
    (r"^diff (?!--json)", r"^\.lines: .* is gone", "diff compares weights; shares blamed functions that had not changed."),
]

WORDING = {"message", "detail", "ask_for"}
READ_BY_PROGRAMS = re.compile(r"\b(script|folded|check)\b")  # their text may gain no line


def missing_in_order(old: list[str], new: list[str], same: Callable[[str, str], bool]) -> Iterator[str]:
    """The items of `old` that `new` does not have in the same order."""
    start = 0
    for item in old:
        place = next((at for at in range(start, len(new)) if same(item, new[at])), None)
        if place is None:
            yield item
        else:
            start = place + 1


def without_wording(line: str) -> str:
    """A problem's line in a summary, such as `  damage: ... [truncated]`, is known by its ends."""
    line = re.sub(r"^(  Ask the sender for) .*", r"\1", line)
    return re.sub(r"^(  (?:warning|damage|fatal))\b.*( \[[a-z-]+\])$", r"\1\2", line)


def differences(old: Any, new: Any, path: str = "", lines_may_grow: bool = False) -> Iterator[str]:
    key = path.rpartition(".")[2]
    if type(old) is not type(new):
        yield f"{path}: {old!r:.200} became {new!r:.200}"
    elif isinstance(old, dict):
        for name, value in old.items():
            if name in new:
                yield from differences(value, new[name], f"{path}.{name}", lines_may_grow)
            else:
                yield f"{path}.{name} is gone"
    elif key == "problems" and isinstance(old, list):
        for problem in old:
            if all(any(differences(problem, other)) for other in new):
                yield f"{path}: {problem} is gone from {new}"
    elif key == "lines" and lines_may_grow:
        for line in missing_in_order(old, new, lambda a, b: without_wording(a) == without_wording(b)):
            yield f"{path}: {line!r} is gone"
    elif isinstance(old, list):
        if key == "missing_symbols" and all(gap["samples"] for gap in old):  # the first release left out the callers
            new = [gap for gap in new if gap["samples"]]
        if len(old) != len(new):
            yield f"{path}: {len(old)} items became {len(new)}"
        else:
            for before, after in zip(old, new):
                yield from differences(before, after, f"{path}[]")
    elif old != new and key not in WORDING:
        yield f"{path}: {old!r} became {new!r}"


def breaks(released: dict[str, Any], current: dict[str, Any]) -> Iterator[str]:
    """Each takes the name of a case to its answer."""
    for case, old in released.items():
        found = differences(old, current.get(case), lines_may_grow=not READ_BY_PROGRAMS.search(case))
        for difference in dict.fromkeys(found):
            if not any(re.search(cases, case) and re.search(pattern, difference)
                       for cases, pattern, _ in CORRECTIONS):
                yield f"{case}: {difference}"
