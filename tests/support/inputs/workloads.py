"""Small programs to record."""
import functools
import pathlib
import subprocess

from support import need_program, scratch

SOURCES = pathlib.Path(__file__).parent / "workloads"


@functools.lru_cache(maxsize=None)
def program(source: str) -> pathlib.Path:
    """Built with frame pointers, and without inlining."""
    path = scratch() / pathlib.Path(source).stem
    compiler = need_program("c++" if source.endswith(".cc") else "cc")
    subprocess.run([compiler, "-g", "-O0", "-fno-omit-frame-pointer", "-pthread", SOURCES / source,
                    "-o", path], check=True)
    return path
