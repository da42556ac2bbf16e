"""Writes a C program that uses every public name in a release's headers, and prints its constants."""
import pathlib
import re
import subprocess
from collections.abc import Iterator

# Names that a release had, and whose removal CHANGELOG.md gives the upgrade step for.
WITHDRAWN = {"abilities", "PD_FILES_PLACES", "PD_FILES_BUNDLES"}


def members_of(body: str) -> Iterator[str]:
    body = re.sub(r"\{[^{}]*\}|\[[^]]*\]", "", body)
    for declaration in body.split(";")[:-1]:
        callback = re.search(r"\(\*(\w+)\)", declaration)
        yield from [callback[1]] if callback else re.findall(r"(\w+)\s*(?:,|$)", declaration)


def headers_in(include: pathlib.Path) -> list[pathlib.Path]:
    return sorted((include / "perfdecode").glob("*.h"))


def declarations_in(include: pathlib.Path) -> str:
    return re.sub(r"(?s)/\*.*?\*/", "", "".join(header.read_text() for header in headers_in(include)))


def structs_in(include: pathlib.Path) -> Iterator[tuple[str, Iterator[str]]]:
    for body, name in re.findall(r"(?ms)^typedef struct \w+ \{(.*?)^\} (\w+);", declarations_in(include)):
        yield name, members_of(body)


def program_using(include: pathlib.Path) -> str:
    headers, text = headers_in(include), declarations_in(include)
    lines = ["#include <stdio.h>", *(f"#include <perfdecode/{header.name}>" for header in headers)]
    for macro in re.findall(r"(?s)#define (PD_\w+)\b(?!.*#undef \1\b)", text):
        lines += [f"#ifndef {macro}", f"#error {macro} is gone", "#endif"]
    # Declaring a function again fails if its type has changed, and taking its address if it is gone.
    for prototype, name in re.findall(r"(?m)^PD_API ([^;(]*?(\w+)\([^;]*;)", text):
        lines += [prototype, f"void (*use_{name})(void) = (void (*)(void)){name};"]
    for name in re.findall(r"(?m)^(?:\}|typedef [^{;]*) (pd_\w+);", text):
        lines.append(f"{name} *use_{name};")
    for name, members in structs_in(include):
        lines += [f"size_t {member}_in_{name} = sizeof &use_{name}->{member};"
                  for member in members if member not in WITHDRAWN]
    lines.append("int main(void) {")
    expanded = subprocess.check_output(["cc", "-E", "-P", f"-I{include}", *headers], text=True)  # a macro lists the commands
    for body in dict.fromkeys(re.findall(r"enum(?: \w+)? \{(.*?)\}", expanded, re.S)):
        for name in re.findall(r"(?:^|,)\s*(PD_\w+)", body):
            value = f"0 * {name}" if name.endswith("_COUNT") else name  # a count may grow
            if name not in WITHDRAWN:
                lines.append(f'printf("{name} %lld\\n", (long long)({value}));')
    return "\n".join([*lines, "}", ""])
