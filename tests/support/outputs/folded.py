"""Reads folded stacks."""
import re


def share(folded: str, pattern: str) -> float:
    """The part of the weight that is in lines with the pattern."""
    weights = [(int(line.rsplit(" ", 1)[1]), re.search(pattern, line)) for line in folded.splitlines()]
    return sum(weight for weight, found in weights if found) / sum(weight for weight, _ in weights)
