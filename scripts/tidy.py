"""Runs clang-tidy on the C files named, but not again on what has passed. lint.sh calls it."""
import concurrent.futures
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from scripts.passed import ROOT, Record, files_included_by

BUILD = ROOT / "build"
# These come after a file's own flags. They are all that a file gets which CMake does not build.
COMMON_FLAGS = ["-w", *(f"-I{ROOT / folder}" for folder in ("", "decoder", "decoder/include", "fuzzers", "tests"))]
UNBUILT_FLAGS = ["-std=gnu11", "-O2", "-D_GNU_SOURCE"]


def flags_by_source() -> dict[Path, list[list[str]]]:
    """A source has one list of flags for each target that it is in. The tiny build differs only in
    its constants, and is left out."""
    flags: dict[Path, list[list[str]]] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        if "-DPD_TINY_BUILD" not in words:
            flags.setdefault(Path(entry["file"]), []).append(words[1:words.index("-o")])
    return flags


def check(source: Path, flags: list[str], tool: Path) -> bool:
    command = [str(tool), "--quiet", str(source), "--", *flags]
    # The clang beside clang-tidy has the same built-in headers and macros.
    included = files_included_by([str(tool.with_name("clang")), "-D__clang_analyzer__", *flags], source, BUILD)
    configurations = [folder / ".clang-tidy" for folder in source.parents if (folder / ".clang-tidy").exists()]
    build_of_tool = f"{tool.stat().st_size} {tool.stat().st_mtime}"
    record = Record("clang-tidy", [build_of_tool, *command], included + configurations) if included else None
    if record and record.recall() is not None:
        return True
    done = subprocess.run(command, cwd=BUILD, text=True, errors="replace", stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, check=False)
    findings = re.sub(r"(?m)^.* generated\.\n", "", done.stdout)
    print(findings, end="", flush=True)
    if record and done.returncode == 0 and not findings:
        record.keep("")
    return done.returncode == 0


def main() -> bool:
    tool = Path(shutil.which("clang-tidy") or sys.exit("clang-tidy is not installed")).resolve()
    known = flags_by_source()
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        checks = [pool.submit(check, ROOT / name, flags + COMMON_FLAGS, tool)
                  for name in sys.argv[1:] for flags in known.get(ROOT / name, [UNBUILT_FLAGS])]
    return all(each.result() for each in checks)


if __name__ == "__main__":
    sys.exit(not main())
