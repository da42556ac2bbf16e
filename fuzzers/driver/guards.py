"""Derives mutants from the guards in the decoder's source, by text alone."""
import dataclasses
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from .targets import ROOT

EQUIVALENT = ROOT / "fuzzers" / "mutants" / "equivalent"
COMPARISON = re.compile(r"\s(<=|>=|<|>)\s")
NEIGHBOUR = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
BINDS_LESS = re.compile(r"\s(&&|\|\||[!=]=|[?:&|^=]|[-+|&]=)\s|[,;]|\breturn\s")
GIVES_UP = re.compile(r"\s*\{?\s*(return|continue|break|pd_fail)\b")
UNCHECKED = {"pd_add_capped": "+", "pd_multiply_capped": "*"}

Edit = tuple[int, int, str]  # the text from one place to the other is replaced; # is the mutant's number


@dataclasses.dataclass(frozen=True)
class Mutant:
    source: Path
    line: int
    function: str
    change: str
    edits: tuple[Edit, ...]

    @property
    def name(self) -> str:
        """It has no line number, so it outlasts changes elsewhere in the file."""
        return f"{self.source.relative_to(ROOT / 'decoder')}, {self.function}: {self.change}"

    @property
    def drops_guard(self) -> bool:
        return self.edits[0][2].startswith("MUTANT_DROP")

    def __str__(self) -> str:
        return self.name.replace(",", f":{self.line},", 1)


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


def operand_end(code: str, at: int, step: int) -> int:
    """Walks from a comparison, to the left or to the right, until its operand ends."""
    depth = 0
    while True:
        depth += step * ((code[at] in "([{") - (code[at] in ")]}"))
        if depth < 0:
            return at + (step < 0)
        if depth == 0 and (operator := BINDS_LESS.match(code, at)):
            return operator.end() if step < 0 else at
        at += step


def comparison_change(text: str, found: re.Match[str]) -> tuple[str, tuple[Edit, ...]]:
    left, right = operand_end(found.string, found.start(), -1), operand_end(found.string, found.end(), 1)
    return f"`{text[left:right].strip()}` has {NEIGHBOUR[found[1]]}", (
        (left, left, "MUTANT_COMPARE(#, ("), (right, right, "))"),
        (*found.span(1), f"), {found[1]}, {NEIGHBOUR[found[1]]}, ("))


def other_comparisons(code: str) -> Iterator[re.Match[str]]:
    """Those in a function that are neither in an `if` nor in an assertion: mostly in loops and results."""
    left_out = [range(found.end(), argument_ends(code, found.end())[-1])
                for found in re.finditer(r"\b(if |_Static_assert|PD_ASSERT)\(", code)]
    for body in re.finditer(r"^\w[^;{=]*\) \{$.*?^\}", code, re.MULTILINE | re.DOTALL):
        yield from (found for found in COMPARISON.finditer(code, *body.span())
                    if not any(found.start() in span for span in left_out))


def changes_in(text: str) -> Iterator[tuple[str, tuple[Edit, ...]]]:
    """Where two start at the same place, the outer one comes first."""
    code = without_comments_and_strings(text)
    for guard in re.finditer(r"\bif \(", code):
        start, end = guard.end(), argument_ends(code, guard.end())[-1]
        if GIVES_UP.match(code, end + 1):
            yield f"`{text[start:end]}` is dropped", ((start, start, "MUTANT_DROP(#, ("), (end, end, "))"))
        for found in COMPARISON.finditer(code, start, end):
            yield comparison_change(text, found)
    for call in re.finditer(r"\b(pd_add_capped|pd_multiply_capped|pd_clamp|pd_min)\(", code):
        comma, end = argument_ends(code, call.end())
        if call[1] in UNCHECKED:
            change, macro = "is unchecked", f"MUTANT_UNCHECKED(#, {call[1]}, {UNCHECKED[call[1]]}, ("
        else:
            change, macro = "allows one more", f"MUTANT_BOUND(#, {call[1]}, ("
        yield f"`{text[call.start():end + 1]}` {change}", (
            (*call.span(), macro), (comma, comma + 1, "), ("), (end, end, ")"))
    for found in other_comparisons(code):
        yield comparison_change(text, found)


def mutants_of(source: Path) -> Iterator[Mutant]:
    text, seen = source.read_text(), []
    for change, edits in changes_in(text):
        before = text[:edits[0][0]]
        function = re.findall(r"^(?=\w)[^(\n]*?(\w+)\(", before, re.MULTILINE)[-1]
        change = " ".join(change.split())
        seen.append((function, change))
        if (count := seen.count(seen[-1])) > 1:
            change += f" ({count})"
        yield Mutant(source, before.count("\n") + 1, function, change, edits)


def all_mutants() -> list[Mutant]:
    return [mutant for source in sorted((ROOT / "decoder").rglob("*.c")) for mutant in mutants_of(source)]


def equivalent_names() -> set[str]:
    """Each stage has a list. Its indented lines give the reason for the names above them."""
    return {line for path in EQUIVALENT.glob("*.txt") for line in path.read_text().splitlines()
            if line[:1].isalpha()}


def shuffled(mutants: list[Mutant], seed: int) -> list[Mutant]:
    """By a hash of each name, so that a new guard does not change the order of the others."""
    return sorted(mutants, key=lambda mutant: hashlib.sha1(f"{seed} {mutant.name}".encode()).digest())


def with_switches(source: Path, mutants: list[Mutant]) -> str:
    """The source with each of its mutants behind a switch, which is numbered by its place in the list."""
    edits = [(start, end, -mutant.edits[1][0], new.replace("#", str(number)))
             for number, mutant in enumerate(mutants) if mutant.source == source
             for start, end, new in mutant.edits]
    text = source.read_text()
    for start, end, _, new in sorted(edits, key=lambda edit: (*edit[:3], "DROP" not in edit[3]), reverse=True):
        text = text[:start] + new + text[end:]
    return text
