"""Finds a suite's test programs, runs one, and reads its cases from what it printed."""
import contextlib
import dataclasses
import json
import os
import pathlib
import re
import signal
import subprocess
import sys
import tempfile

TESTS = pathlib.Path(__file__).resolve().parent.parent
BUILD = TESTS.parent / "build"
TIMEOUT_SECONDS = 3600

_running: set[int] = set()


@dataclasses.dataclass
class Case:
    name: str
    outcome: str  # passed, failed or skipped
    detail: str = ""


def stop(group: int) -> None:
    _running.discard(group)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)


def stop_all(number: int, _frame: object) -> None:
    """A signal handler: the terminal's Ctrl-C does not reach the tests' process groups."""
    for group in list(_running):
        stop(group)
    os._exit(128 + number)


def lower_priority(session: int) -> None:
    """Linux may share the cores equally among sessions, whatever the niceness of their processes."""
    if niceness := os.nice(0):
        with contextlib.suppress(OSError):
            pathlib.Path(f"/proc/{session}/autogroup").write_text(str(niceness))


def execute(command: list[str], environment: dict[str, str]) -> tuple[int, str]:
    """Runs a command in a process group of its own, of which nothing outlives it.

    The command has the niceness of the thread that calls this."""
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, cwd=TESTS.parent, env=os.environ | environment,
                                   stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                   start_new_session=True)
        _running.add(process.pid)
        lower_priority(process.pid)
        try:
            process.wait(TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            output.write(b"\ntimed out\n")
        finally:
            stop(process.pid)
        status = process.wait()
        output.seek(0)
        return status, output.read().decode(errors="replace")


@dataclasses.dataclass
class Program:
    source: pathlib.Path
    build: pathlib.Path

    @property
    def name(self) -> str:
        return f"{self.source.parent.name}/{self.source.stem}"

    def run(self) -> list[Case]:
        cases, status, output = self.run_c() if self.source.suffix == ".c" else self.run_python()
        failed = any(case.outcome == "failed" for case in cases)
        # A crash, a leak report or a program with no test must not pass for want of a failed case.
        if not cases or (status != 0 and not failed):
            cases.append(Case(self.name, "failed", f"{output}\nexit status {status}"))
        return cases

    def run_c(self) -> tuple[list[Case], int, str]:
        status, output = execute([str(self.build / "tests" / self.source.stem)],
                                 {"CMOCKA_MESSAGE_OUTPUT": "STDOUT"})
        outcomes = {"OK": "passed", "FAILED": "failed", "SKIPPED": "skipped"}
        cases = []
        for run in output.split("[ RUN      ] ")[1:]:
            name, _, rest = run.partition("\n")
            end = re.search(r"\[ +(OK|FAILED|SKIPPED) +\] " + re.escape(name), rest)
            outcome = outcomes[end[1]] if end else "failed"
            detail = "" if outcome == "passed" else rest[:end.start()] if end else rest
            cases.append(Case(f"{self.name}: {name}", outcome, detail))
        return cases, status, output

    def run_python(self) -> tuple[list[Case], int, str]:
        product = str(self.build / "perfdecode")
        if self.build == BUILD:
            product = os.environ.get("PERFDECODE", product)
        with tempfile.NamedTemporaryFile("r") as results:
            status, output = execute(
                [sys.executable, "-m", "runner.one_file", str(self.source), results.name],
                {"PERFDECODE": product, "PERFDECODE_BUILD": str(self.build)})
            cases = [Case(f"{self.name}: {name}", outcome, detail)
                     for name, outcome, detail in map(json.loads, results)]
        return cases, status, output


def programs_of(suite: str) -> list[Program]:
    if suite == "sanitize":
        return [Program(program.source, BUILD / "sanitize")
                for program in programs_of("cli") + programs_of("unit")]
    pattern = "test_*.c" if suite == "unit" else "test_*.py"
    return [Program(source, BUILD) for source in sorted((TESTS / suite).glob(pattern))]


def run_setup(suite: str) -> list[Case]:
    """Gives one failed case if the suite has a `setup` and it fails."""
    setup = TESTS / suite / "setup"
    status, output = execute([str(setup)], {}) if setup.exists() else (0, "")
    return [Case(f"{suite}/setup", "failed", output)] if status else []
