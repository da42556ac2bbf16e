"""Times inlined frames and source lines against llvm-symbolizer.

    PYTHONPATH=tests python3 -m bench.source_lines PROGRAM

The program may be a separate debug file.
"""
import pathlib
import random
import re
import resource
import shlex
import struct
import sys

from bench.measure import finish, measure, start
from support import PERFDECODE, scratch
from support.inputs.probe import BASE, Probe, functions, tool

ADDRESSES = 10_000
SECTIONS_IN_USE = "info|abbrev|str|str_offsets|line|line_str|addr|ranges|rnglists|aranges"


def cpu_seconds_of(command: str) -> float:
    """This varies far less than elapsed time does on a busy machine."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    finish(start(command))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(ours: list[object], peer: str, theirs: str) -> None:
    commands = shlex.join(map(str, [PERFDECODE, "folded", "--inline", "--lines", *ours])), theirs
    for name, command, figure in zip(("perfdecode", peer), commands, measure(*commands)):
        print(f"{name:16} {figure.seconds:7.3f} s {cpu_seconds_of(command):7.3f} s of CPU {figure.mebibytes:7.0f} MiB")


def debug_bytes(path: pathlib.Path) -> int:
    """Of the sections that are read, once they are decompressed."""
    rows = re.findall(rf"\.debug_(?:{SECTIONS_IN_USE}) +\w+ +\w+ (\w+) (\w+) \w+ +([A-Z]*)", tool("readelf", "-SW", path))
    total = 0
    with path.open("rb") as file:
        for offset, size, flags in rows:
            file.seek(int(offset, 16))
            total += struct.unpack("<8xQ", file.read(16))[0] if "C" in flags else int(size, 16)
    return total


def compare_on_program(path: pathlib.Path) -> None:
    """The addresses are spread over all functions, so nearly every unit is needed. In the program,
    addresses must equal offsets, as they do in most that are position-independent."""
    chance = random.Random(1)
    addresses = {chance.choice(code) for code in chance.choices(list(functions(path).values()), k=ADDRESSES)}
    probe, folder = Probe(), scratch()
    probe.map_file(path)
    for address in addresses:
        probe.sample(BASE + address)
    (folder / "perf.data").write_bytes(probe.file())
    (folder / "addresses").write_text("".join(f"{address:#x}\n" for address in addresses))
    print(f"{len(addresses)} addresses; {debug_bytes(path) / 2**20:.0f} MiB of debug sections in use")
    compare(["--symbols", path, "--local", folder / "perf.data"], "llvm-symbolizer",
            f"cat {folder}/addresses | llvm-symbolizer --inlines --obj={shlex.quote(str(path))}")


def main() -> None:
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    compare_on_program(pathlib.Path(sys.argv[1]))


if __name__ == "__main__":
    main()
