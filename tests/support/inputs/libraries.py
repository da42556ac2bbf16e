"""Small shared libraries, and recordings that hit their functions."""
import pathlib
from typing import Optional

from support import Argument, scratch
from support.inputs.probe import Probe, functions, probe_file, tool

SOURCE = "static int hidden(void) { return %d; }\nint shown(void) { return hidden(); }\n"
NAMED, EXPORTS_ONLY, NAMELESS = ["hidden+0", "shown+1"], [None, "shown+1"], [None, None]


def library(source: str, *flags: Argument, language: str = "c", compiler: str = "cc") -> pathlib.Path:
    path = scratch() / "lib.so"
    tool(compiler, "-shared", "-nostdlib", "-fPIC", "-Wl,--build-id", *flags, "-x", language, "-",
         "-o", path, text=source)
    return path


def probe_both(path: pathlib.Path, identity: Optional[bytes] = None) -> Probe:
    """For a library made from SOURCE. With all its symbols, the two samples are NAMED."""
    found = functions(path)
    return probe_file(path, [found["hidden"].start, found["shown"].start + 1], identity)
