"""Derives mutants from the guards in the decoder's source, by text alone."""
import dataclasses
import re
from collections.abc import Iterator
from pathlib import Path

from .targets import ROOT

COMPARISON = re.compile(r" (<=|>=|<|>) ")
NEIGHBOUR = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
GIVES_UP = re.compile(r"\s*\{?\s*(return|continue|break|pd_fail)\b")
UNCHECKED = {"pd_add_capped": "({0}) + (uint64_t)({1})", "pd_multiply_capped": "({0}) * (uint64_t)({1})"}


@dataclasses.dataclass(frozen=True)
class Mutant:
    source: Path
    start: int
    end: int
    replacement: str
    change: str

    def text(self) -> str:
        original = self.source.read_text()
        return original[:self.start] + self.replacement + original[self.end:]

    def __str__(self) -> str:
        text = self.source.read_text()
        line = text.count("\n", 0, self.start)
        return f"{self.source.relative_to(ROOT)}:{line + 1}: `{text.splitlines()[line].strip()}`: {self.change}"


def without_comments_and_strings(text: str) -> str:
    """Every other character keeps its place."""
    return re.sub(r"/\*.*?\*/|\"(\\.|[^\"\\])*\"|'(\\.|[^'\\])'", lambda found: " " * len(found[0]), text,
                  flags=re.DOTALL)


def argument_ends(code: str, start: int) -> list[int]:
    """For the parenthesis that opens before `start`: where its commas are, and where it closes."""
    depth, ends = 0, []
    for at in range(start, len(code)):
        if depth == 0 and code[at] in ",)":
            ends.append(at)
            if code[at] == ")":
                break
        depth += (code[at] in "([{") - (code[at] in ")]}")
    return ends


def mutants_of(source: Path) -> Iterator[Mutant]:
    text = source.read_text()
    code = without_comments_and_strings(text)
    for guard in re.finditer(r"\bif \(", code):
        start, end = guard.end(), argument_ends(code, guard.end())[-1]
        if GIVES_UP.match(code, end + 1):
            yield Mutant(source, start, end, f"({text[start:end]}) && 0", "the check is dropped")
        for found in COMPARISON.finditer(code, start, end):
            yield Mutant(source, *found.span(1), NEIGHBOUR[found[1]], f"{NEIGHBOUR[found[1]]} for {found[1]}")
    for call in re.finditer(r"\b(pd_add_capped|pd_multiply_capped|pd_clamp|pd_min)\(", code):
        comma, end = argument_ends(code, call.end())
        first, second = text[call.end():comma], text[comma + 1:end]
        if call[1] in UNCHECKED:
            yield Mutant(source, call.start(), end + 1, f"({UNCHECKED[call[1]].format(first, second)})",
                         f"{call[1]} is unchecked")
        else:
            yield Mutant(source, comma + 1, end, f"({second}) + 1", f"the bound of {call[1]} is one higher")


def all_mutants() -> list[Mutant]:
    return [mutant for source in sorted((ROOT / "decoder").rglob("*.c")) for mutant in mutants_of(source)]
