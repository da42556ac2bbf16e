"""What the Python tests share: running the product, and finding or making recordings."""
import atexit
import json
import os
import pathlib
import shutil
import subprocess
import tempfile
import unittest
from typing import Any, Optional, Union

Argument = Union[str, bytes, pathlib.Path]

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("PERFDECODE_BUILD", ROOT / "build"))
PERFDECODE = pathlib.Path(os.environ.get("PERFDECODE", BUILD / "perfdecode")).absolute()
EXAMPLE = ROOT / "corpus" / "recordings" / "example.data"


def run(*arguments: Argument, expect: Optional[int] = None,
        **options: Any) -> "subprocess.CompletedProcess[bytes]":
    """Runs perfdecode and captures its bytes. `expect` is the exit code that it must give.

    Other keywords go to subprocess.run: `input=` feeds standard input through a pipe."""
    defaults: dict[str, Any]
    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120}
    if "input" not in options:
        defaults["stdin"] = subprocess.DEVNULL
    done = subprocess.run([PERFDECODE, *arguments], **(defaults | options))
    if expect is not None and done.returncode != expect:
        raise AssertionError(f"perfdecode {' '.join(map(str, arguments))} gave {done.returncode}, "
                             f"not {expect}:\n{(done.stderr or b'').decode(errors='replace')}")
    return done


def run_text(*arguments: Argument, expect: Optional[int] = 0, **options: Any) -> str:
    return run(*arguments, expect=expect, **options).stdout.decode()


def run_json(*arguments: Argument, expect: Optional[int] = None, **options: Any) -> Any:
    """The one object that a command prints; the caller passes --json."""
    return json.loads(run(*arguments, expect=expect, **options).stdout)


def run_json_lines(*arguments: Argument, expect: Optional[int] = None, **options: Any) -> list[Any]:
    output = run(*arguments, expect=expect, **options).stdout
    return [json.loads(line) for line in output.splitlines()]


def scratch() -> pathlib.Path:
    """A new empty directory, removed when the test file ends."""
    directory = tempfile.mkdtemp(prefix="perfdecode-test-")
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return pathlib.Path(directory)


def shared(*names: str) -> pathlib.Path:
    """A path in the collection of outside samples. Skips the test where there is none."""
    path = pathlib.Path(os.environ.get("PERFDECODE_SHARED", ROOT.parent / "shared"), *names)
    if not path.exists():
        raise unittest.SkipTest(f"needs the outside sample {path}")
    return path


def need_program(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise unittest.SkipTest(f"needs the program {name}")
    return path


def perf(*arguments: Argument, **options: Any) -> bytes:
    """What perf prints. It must succeed, and it keeps its build-id cache out of the real home."""
    options.setdefault("env", os.environ | {"HOME": str(_PERF_HOME)})
    done = subprocess.run([need_program("perf"), *arguments], capture_output=True, **options)
    if done.returncode != 0:
        raise AssertionError(f"perf {arguments} failed:\n{done.stderr.decode(errors='replace')}")
    return bytes(done.stdout)


def need_recording() -> None:
    """Skips the test where perf may not record, as in most containers."""
    try:
        perf("stat", "-e", "cpu-clock", "true")
    except AssertionError as error:
        raise unittest.SkipTest("perf may not record here") from error


def record(*arguments: Argument, pipe: bool = False) -> pathlib.Path:
    """A fresh recording: `record("-g", "-e", "cpu-clock", "--", program)`. `pipe` is `-o -`."""
    need_recording()
    path = scratch() / "perf.data"
    stream = perf("record", "-q", "-o", "-" if pipe else path, *arguments)
    if pipe:
        path.write_bytes(stream)
    return path


def record_tracepoints(command: str, *arguments: Argument) -> pathlib.Path:
    """`command` is such as "sched record". perf mounts tracefs if it is missing, so it gets a mount namespace."""
    need_recording()
    if os.geteuid() != 0:
        raise unittest.SkipTest("needs root, to record tracepoints")
    path = scratch() / "perf.data"
    subprocess.run([need_program("unshare"), "--mount", "perf", *command.split(), "-q", "-N", "--no-bpf-event",
                    "-k", "mono", "-m", "8M", "-o", path, *arguments], check=True, capture_output=True)
    return path


_PERF_HOME = scratch()
