"""Uses a perfdecode program as its users do, and notes each answer under the name of its case."""
import gzip
import http.client
import io
import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support.drivers.service import Server

Answer = dict[str, Any]
Answers = dict[str, Answer]

COMMANDS = ["summary", "check", "records", "repair", "script", "folded", "report", "pprof", "flamegraph"]
RECORDINGS = ["example", "compressed", "pipe", "group", "stat", "tracepoint", "dwarf"]

# Each value changes the result of example.data, so that an option that is ignored shows.
QUERIES = {
    "json": "1", "strict": "1", "type": "COMM,MMAP2", "show-memory": "1", "scrub": "1",
    "weight": "samples", "rows": "1", "event": "cpu-clock", "pid": "1-5", "tid": "15784",
    "comm": "other", "cpu": "0-1", "time": "2953.5,2953.6"}
SWITCHES = {"json", "strict", "show-memory", "scrub"}
OTHER_FLAGS = ["--symbols symbols", "--kallsyms text", "--output /dev/null", "-o /dev/null",
               "--max-memory 100", "--max-time 10m", "--max-expansion 1G", "--max-output 100",
               "--max-spool none"]
# What the first release refused.
LATER_QUERIES = ["report?sort=thread,module", "report?sort=line&json=0", "report?function=compare", "script?fields=%2Bpid",
                 "folded?inline=1&lines=1", "summary?verbose=1"]
LATER_COMMAND_LINES = [
    *(f"report {form} --symbols symbols {flag}" for form in ("", "--json") for flag in (
        "--sort function,module", "-s comm,pid,cpu", "--sort srcline --inline", "--sort file", "--function sort_words",
        "--children", "--no-children --stdio -f", "--rows all", "--time +0.1,+0.5")),
    *(f"script --symfs symbols {flag}" for flag in ("--json", "-F +pid", "-F comm,ip,sym", "-G --ns", "--header", "--lines")),
    *(f"{command} --symbols symbols cut.data" for command in ("diff", "diff --json", "diff --rows all", "folded", "flamegraph")),
    "folded --inline --lines --symbols symbols", "pprof --no-inline", "summary --verbose", "summary -v --json", "check -i"]
SERVE_NUMBERS = ["max-upload", "max-spool", "max-time", "max-memory", "max-output", "max-expansion",
                 "workers", "queue", "max-connections", "header-timeout", "idle-timeout", "min-rate",
                 "drain-timeout"]
SERVE_PATHS = ["token-file", "symbols", "spool-dir"]
PPROF_SAMPLE = 2


def field_numbers(message: bytes) -> set[int]:
    """Of a protobuf message whose fields are varints or have a length."""
    stream, numbers = io.BytesIO(message), set()

    def varint() -> int:
        byte = stream.read(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * varint()

    while stream.tell() < len(message):
        number, wire_type = divmod(varint(), 8)
        size = varint()
        stream.read(size if wire_type == 2 else 0)
        numbers.add(number)
    return numbers


def content_of(output: bytes) -> Answer:
    """Binary results are known by their kind alone. The others are parsed, or split into lines."""
    if output.startswith(b"PERFILE2"):
        return {"kind": "recording"}
    if output.startswith(b"\x1f\x8b"):
        return {"kind": "pprof", "has samples": PPROF_SAMPLE in field_numbers(gzip.decompress(output))}
    if output[:15].lower() == b"<!doctype html>":
        return {"kind": "page"}
    lines = output.decode().splitlines()
    if output.startswith(b"{"):
        return {"kind": "json", "json": [json.loads(line) for line in lines]}
    return {"kind": "text", "lines": lines}


def run(program: Path, folder: Path, words: str, variables: dict[str, str] | None = None,
        **options: Any) -> subprocess.CompletedProcess[bytes]:
    options.setdefault("input", b"")
    return subprocess.run([program, *words.split()], cwd=folder, capture_output=True, timeout=30,
                          env=os.environ | (variables or {}), **options)


def command_lines() -> Iterator[str]:
    for command in COMMANDS:
        for name in [*RECORDINGS, "cut"]:
            yield f"{command} --symbols symbols {name}.data" if command in COMMANDS[4:] else f"{command} {name}.data"
        for rest in ("text", "absent", "--strict cut.data", "--max-expansion 1 compressed.data", "-"):
            yield f"{command} {rest}"
    for command in ("summary", "check", "report"):
        for name in [*RECORDINGS, "cut"]:
            yield f"{command} --json {name}.data"
        yield f"{command} --json text"
    yield from ("example.data", "check example.data cut.data", "records --show-memory dwarf.data",
                "--weight=samples folded -- example.data", "--no-such-flag example.data", "folded")


def observe_commands(program: Path, folder: Path) -> Answers:
    answers: Answers = {}
    for words in command_lines():
        done = run(program, folder, words, input=(folder / "pipe.data").read_bytes())
        answers[words] = {"exit": done.returncode} | content_of(done.stdout)
    return answers


def observe_flags(program: Path, folder: Path) -> Answers:
    """Every flag with every command. What was refused is no promise, and is left out."""
    flags = [f"--{name}" if name in SWITCHES else f"--{name} {value}" for name, value in QUERIES.items()]
    answers: Answers = {}
    lines = [f"{command} {flag}" for command in COMMANDS for flag in flags + OTHER_FLAGS] + LATER_COMMAND_LINES
    for words in (f"{line} example.data" for line in lines):
        done = run(program, folder, words)
        if done.returncode != 2:
            answers[words] = {"exit": done.returncode}
        if done.returncode in (0, 3):
            answers[words] |= content_of(done.stdout)
    for words in ("--help", "-h", "help", "help report", "serve --help", "--version", "-V"):
        done = run(program, folder, words)
        answers[words] = {"exit": done.returncode, "names itself": b"perfdecode" in done.stdout}
    # The missing token file stops the service after it has read its flags: 1, where a refusal is 2.
    for name in ["listen", *SERVE_NUMBERS, *SERVE_PATHS]:
        answers[f"serve --{name}"] = {"exit": run(program, folder, f"serve --{name} 1 --token-file absent").returncode}
    return answers


def observe_variables(program: Path, folder: Path) -> Answers:
    answers: Answers = {}
    for name in SERVE_NUMBERS + SERVE_PATHS:
        variable = "PERFDECODE_" + name.upper().replace("-", "_")
        stop = "" if name in SERVE_PATHS else "--token-file absent"
        done = run(program, folder, f"serve --listen 127.0.0.1:0 {stop}", {variable: "wrong"})
        answers[variable] = {"exit": done.returncode}
    done = run(program, folder, "folded --local example.data", {"PERF_BUILDID_DIR": str(folder / "cache")})
    answers["PERF_BUILDID_DIR"] = {"names main": b";main;" in done.stdout}
    return answers


def ask(server: Server, method: str, target: str, body: bytes | None = None) -> tuple[Answer, bytes]:
    connection = http.client.HTTPConnection(server.address[0], server.address[1], timeout=30)
    connection.request(method, target, body)
    reply = connection.getresponse()
    content = reply.read()
    connection.close()
    headers = {name.lower(): True for name in reply.headers} | {
        name: reply.headers[name] for name in ("content-type", "perfdecode-status")}
    return {"status": reply.status, "headers": {name: value for name, value in headers.items() if value}}, content


def uploads() -> Iterator[tuple[str, str, str]]:
    for command in COMMANDS:
        for name in ("example.data", "cut.data", "text"):
            yield "POST", f"/v1/{command}", name
        yield "PUT", f"/v1/{command}", "pipe.data"
        yield "POST", f"/v1/{command}?strict", "cut.data"
        for name, value in (QUERIES | {"json": "0", "name": "mine"}).items():
            yield "POST", f"/v1/{command}?{name}={value}", "example.data"
    for target in LATER_QUERIES:
        yield "POST", f"/v1/{target}", "example.data"


def observe_service(program: Path, folder: Path) -> Answers:
    answers: Answers = {}
    server = Server([], [program], {})
    try:
        server.wait_for_start()
        for method, target, name in uploads():
            answer, content = ask(server, method, target, (folder / name).read_bytes())
            if answer["status"] != 400:
                answers[f"{method} {target} {name}"] = answer | content_of(content)
        for target in ("/", "/healthz", "/readyz", "/metrics", "/openapi.json", "/absent", "/v1/check"):
            answers[f"GET {target}"] = ask(server, "GET", target)[0]
        answers["a limit in a query"] = ask(server, "POST", "/v1/check?max-time=1", b"")[0]
        metrics = ask(server, "GET", "/metrics")[1].decode()
        answers["metrics"] = dict(re.findall(r"(?m)^# TYPE (\w+) (\w+)", metrics))
    finally:
        server.process.terminate()
        server.process.wait()
    for answer in answers.values():
        for value in answer.get("json", []):
            if "request_id" in value:
                value["request_id"] = "differs each time"
    return answers


def observe_repaired(program: Path, folder: Path) -> Answers:
    """Reads the files that the release repaired."""
    answers: Answers = {}
    for path in sorted((folder / "repaired").iterdir()):
        for command in ("check --json", "script"):
            done = run(program, folder, f"{command} repaired/{path.name}")
            answers[f"{command} repaired/{path.name}"] = {"exit": done.returncode} | content_of(done.stdout)
    return answers


OBSERVERS = {"commands": observe_commands, "flags": observe_flags, "variables": observe_variables,
             "service": observe_service, "repaired": observe_repaired}
