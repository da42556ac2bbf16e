"""Writes a C program that uses every public name in a release's headers, and prints its constants."""
import re


def members_of(body):
    body = re.sub(r"\{[^{}]*\}|\[[^]]*\]", "", body)
    for declaration in body.split(";")[:-1]:
        callback = re.search(r"\(\*(\w+)\)", declaration)
        yield from [callback[1]] if callback else re.findall(r"(\w+)\s*(?:,|$)", declaration)


def program_using(include):
    headers = sorted((include / "perfdecode").glob("*.h"))
    text = re.sub(r"(?s)/\*.*?\*/", "", "".join(header.read_text() for header in headers))
    lines = ["#include <stdio.h>", *(f"#include <perfdecode/{header.name}>" for header in headers)]
    for macro in re.findall(r"#define (PD_\w+)", text):
        lines += [f"#ifndef {macro}", f"#error {macro} is gone", "#endif"]
    # Declaring a function again fails if its type has changed, and taking its address if it is gone.
    for prototype, name in re.findall(r"(?m)^PD_API ([^;(]*?(\w+)\([^;]*;)", text):
        lines += [prototype, f"void (*use_{name})(void) = (void (*)(void)){name};"]
    for name in re.findall(r"(?m)^(?:\}|typedef [^{;]*) (pd_\w+);", text):
        lines.append(f"{name} *use_{name};")
    for body, name in re.findall(r"(?ms)^typedef struct \w+ \{(.*?)^\} (\w+);", text):
        lines += [f"size_t {member}_in_{name} = sizeof &use_{name}->{member};" for member in members_of(body)]
    lines.append("int main(void) {")
    for body in re.findall(r"enum(?: \w+)? \{(.*?)\}", text, re.S):
        for name in re.findall(r"(?:^|,)\s*(PD_\w+)", body):
            value = f"0 * {name}" if name.endswith("_COUNT") else name  # a count may grow
            lines.append(f'printf("{name} %lld\\n", (long long)({value}));')
    return "\n".join([*lines, "}", ""])
