"""The chain of functions, files and lines at code addresses, against `llvm-symbolizer --inlines`.

Run as a program, it compares the files that it is given, and lists what differs."""
import os
import pathlib
import random
import re
import shutil
import sys
import unittest

from support import ROOT, need_program, scratch
from support.probe import BASE, build_id, file_offsets, probe_file, tool
from support.source_frames import Profile
from support.workloads import SOURCES

ADDRESSES = 10_000
C_SOURCES = [ROOT / "common" / "cursor.c", ROOT / "decoder" / "base" / "vector.c",
             *(ROOT / "decoder" / "symbols" / "dwarf").glob("cfi_*.c")]
C_FLAGS = ["-O2", "-g", "-shared", "-fPIC", f"-I{ROOT}", f"-I{ROOT}/decoder", f"-I{ROOT}/decoder/include"]
CPLUSPLUS = SOURCES / "containers.cc"


def symbols_of(path):
    """The names of each range that is a function. Assembly and Go have some that are named twice."""
    found = {}
    for start, size, name in re.findall(r": (\w+) +(\w+) I?FUNC .* \d+ (\S.*)", tool("readelf", "-sW", path)):
        found.setdefault(range(int(start, 16), int(start, 16) + int(size, 0)), set()).add(name)
    return found


def llvm_chains(path, addresses):
    text = tool(need_program("llvm-symbolizer"), "--inlines", "--no-demangle", f"--obj={path}",
                text="".join(f"{address:#x}\n" for address in addresses))
    return [[(name, "" if file == "??" else file, int(line))
             for name, file, line in re.findall(r"(.*)\n(.*):(\d+):\d+\n", block + "\n")]
            for block in text.split("\n\n")[:-1]]


def without_arguments(name):
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    return name


def is_same_function(ours, theirs, demangled):
    """gcc gives a local function no linkage name, and LLVM then has its name without qualifiers. An
    inlined function also takes the symbol of its out-of-line copy, which may be a variant."""
    return (theirs == ours.mangled_name or demangled[theirs] == ours.name or
            f"::{without_arguments(ours.name)}".endswith(f"::{without_arguments(theirs)}"))


def is_same_file(ours, theirs):
    """LLVM 14 doubles a relative directory 0 of DWARF 5, and adds it to the absolute paths of Go."""
    return ours == theirs or theirs == f"{os.path.dirname(ours)}/{ours}"


def differences(program, described, *options, count=ADDRESSES):
    """Compares addresses from all over the functions. `described` has the symbols and the DWARF."""
    symbols = symbols_of(described)
    ranges = random.Random(1).choices(list(symbols), [len(code) for code in symbols], k=4 * count)
    choose = random.Random(2).choice
    function_at = dict(list({choose(code): code for code in ranges}.items())[:count])
    profile = Profile(probe_file(program, function_at).file(), *options)
    expected = llvm_chains(described, function_at)
    names = list({name for chain in expected for name, _, _ in chain})
    demangled = dict(zip(names, tool("c++filt", "-p", "-i", text="\n".join(names) + "\n").splitlines()))
    found = []
    for (address, code), offset, theirs in zip(function_at.items(), file_offsets(program, function_at),
                                               expected, strict=True):
        ours = profile.at[BASE + offset]
        agrees = (len(ours) == len(theirs) and
                  (ours[-1].mangled_name in symbols[code] or ours[-1].mangled_name == theirs[-1][0]) and
                  all(is_same_function(a, b[0], demangled) for a, b in zip(ours[:-1], theirs)) and
                  # With no line, LLVM gives the file that the symbol table names.
                  all(a.line == b[2] and (is_same_file(a.file, b[1]) or not a.line) for a, b in zip(ours, theirs)))
        if not agrees:
            found.append(f"{address:#x}\n  ours:   {[frame[:3] for frame in ours]}\n  theirs: {theirs}")
    inlined = sum(len(chain) > 1 for chain in expected)
    print(f"{program.name}: {len(found)} of {len(expected)} differ; {inlined} are inlined", file=sys.stderr)
    return found, len(expected), inlined, profile.warnings


def build(name, compiler, *arguments):
    path = scratch() / name
    tool(need_program(compiler), *arguments, "-o", path)
    return path


class SourceLines(unittest.TestCase):
    def agree(self, program, described=None, options=(), count=ADDRESSES):
        found, compared, inlined, warnings = differences(
            program, described or program, *(options or ("--symbols", program.parent)), count=count)
        self.assertEqual(compared, count)
        self.assertGreater(inlined, count // 20)
        self.assertLessEqual(len(found), count // 1000, "\n".join(found[:5]))
        self.assertNotIn("debug-info", warnings)

    def test_c(self):
        for compiler in "gcc", "clang":
            with self.subTest(compiler):
                self.agree(build(f"c-{compiler}", compiler, *C_FLAGS, *C_SOURCES))

    def test_cplusplus(self):
        for compiler, *flags in (["g++"], ["g++", "-flto"], ["clang++"], ["clang++", "-flto", "-fuse-ld=lld"]):
            with self.subTest(compiler=compiler, flags=flags):
                self.agree(build("".join([compiler, *flags[:1]]), compiler, "-O3", "-g", *flags, CPLUSPLUS))

    def test_rust(self):
        self.agree(build("rust", "rustc", "-O", "-g", SOURCES / "hot.rs"))

    def test_go(self):
        path = scratch() / "go"
        tool("env", f"GOCACHE={scratch()}", need_program("go"), "build", "-o", path, SOURCES / "hot.go")
        self.agree(path)

    def test_libc_with_its_debug_package(self):
        libc = pathlib.Path(tool("cc", "-print-file-name=libc.so.6").strip()).resolve()
        identity = build_id(libc).hex()
        debug = pathlib.Path("/usr/lib/debug/.build-id", identity[:2], f"{identity[2:]}.debug")
        if not debug.exists():
            self.skipTest("needs libc6-dbg")
        self.agree(libc, debug, ("--symbols", libc, "--local"))


if __name__ == "__main__":
    for argument in map(pathlib.Path, sys.argv[1:]):
        print(*differences(argument, argument, "--symbols", argument.parent)[0], sep="\n")
