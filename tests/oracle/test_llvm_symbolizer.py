"""The chain of functions, files and lines at code addresses, against `llvm-symbolizer --inlines`.

Run as a program, it compares the files that it is given, and lists what differs."""
import os
import pathlib
import random
import re
import shutil
import sys
import unittest

from support import BUILD, ROOT, need_program, record, scratch
from support.inputs.probe import BASE, build_id, file_offsets, probe_file, tool
from support.inputs.workloads import SOURCES
from support.outputs.source_frames import Profile

ADDRESSES = 10_000
C_SOURCES = [ROOT / "common" / "cursor.c", ROOT / "decoder" / "base" / "vector.c",
             *(ROOT / "decoder" / "symbols" / "dwarf").glob("cfi_*.c")]
C_FLAGS = ["-O2", "-g", "-shared", "-fPIC", f"-I{ROOT}", f"-I{ROOT}/decoder", f"-I{ROOT}/decoder/include"]
CPLUSPLUS_FLAGS = ["-O3", "-g", "-D_GLIBCXX_ASSERTIONS"]
SMALL = [ROOT / "tests" / "fixtures" / "inlined.cc", "-O2", "-g", "-shared", "-fPIC", "-nostdlib", "-ffunction-sections"]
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


def is_same_function(ours, theirs, demangled, aliases):
    """gcc gives a local function no linkage name, and LLVM then has its name without qualifiers. An
    inlined function also takes the symbol of its out-of-line copy, which may be a variant or an alias."""
    return (theirs == ours.mangled_name or demangled[theirs] == ours.name or
            theirs in aliases.get(ours.mangled_name, ()) or
            f"::{without_arguments(ours.name)}".endswith(f"::{without_arguments(theirs)}"))


def is_same_file(ours, theirs):
    """We show a file under one of its paths. LLVM 14 doubles a relative directory 0 of DWARF 5."""
    theirs = re.sub(r"^(\./.+/)\1", r"\1", theirs)
    return os.path.normpath(ours) == os.path.normpath(theirs)


def differences(program, described, *options, count=ADDRESSES):
    """Compares addresses from all over the functions. `described` has the symbols and the DWARF."""
    symbols = symbols_of(described)
    everywhere = {address: code for code in symbols for address in code}
    function_at = {address: everywhere[address]
                   for address in random.Random(1).sample(list(everywhere), min(count, len(everywhere)))}
    aliases = {name: names for names in symbols.values() for name in names}
    profile = Profile(probe_file(program, function_at).file(), *options)
    expected = llvm_chains(described, function_at)
    names = list({name for chain in expected for name, _, _ in chain})
    demangled = dict(zip(names, tool("c++filt", "-p", "-i", text="\n".join(names) + "\n").splitlines()))
    found = []
    for (address, code), offset, theirs in zip(function_at.items(), file_offsets(program, function_at),
                                               expected, strict=True):
        ours = profile.at[BASE + offset]
        agrees = (len(ours) == len(theirs) and
                  (ours[-1].mangled_name in symbols[code] or
                   ours[-1].mangled_name == theirs[-1][0].removesuffix(".abi0")) and
                  all(is_same_function(a, b[0], demangled, aliases) for a, b in zip(ours[:-1], theirs)) and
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
                self.agree(build("".join([compiler, *flags[:1]]), compiler, *CPLUSPLUS_FLAGS, *flags, CPLUSPLUS))

    def test_rust(self):
        self.agree(build("rust", "rustc", "-O", "-g", SOURCES / "hot.rs"))

    def test_go(self):
        path = scratch() / "go"
        tool("env", f"GOCACHE={BUILD}/go-cache", need_program("go"), "build", "-o", path, SOURCES / "hot.go")
        self.agree(path)
        stripped = scratch() / "go-stripped"
        tool("strip", path, "-o", stripped)
        self.agree(stripped, path)

    def test_every_form_of_dwarf_gives_the_same(self):
        """These options change no code, so one plain build is the reference for all."""
        def package(path):
            parts = list(path.parent.glob("*.dwo"))
            tool("llvm-dwp", *parts, "-o", f"{path}.dwp")
            for part in parts:
                part.unlink()

        def share(path):
            twin = shutil.copy(path, scratch())
            tool(need_program("dwz"), "-m", path.parent / "renamed", "-M", "/nowhere/common.debug", path, twin)

        split = [(["-gsplit-dwarf", f"-gdwarf-{version}"], step) for version in (4, 5) for step in (None, package)]
        forms = [([f"-gdwarf-{version}"], None) for version in (2, 3, 4)] + [(["-gdwarf64"], None), (["-gz"], None)]
        for compiler, own in ("g++", [([], share)]), ("clang++", []):
            plain = build("small", compiler, *SMALL)
            for flags, step in forms + split + own:
                with self.subTest(compiler=compiler, flags=flags, step=step):
                    path = scratch() / "small"
                    tool("env", "-C", path.parent, compiler, *SMALL, *flags, "-o", "small")
                    if step:
                        step(path)
                    found, _, inlined, warnings = differences(path, plain, "--symbols", path.parent)
                    self.assertEqual((found, warnings), ([], ""))
                    self.assertGreater(inlined, 20)

    def test_node_puts_its_samples_in_the_loop(self):
        node = "env", "-C", scratch(), need_program("node"), "--perf-prof", SOURCES / "hot.js"
        recording = record("-e", "cpu-clock", "-k", "mono", "--", *node)
        lines = [stack[0].line for stack in Profile(recording.read_bytes(), "--local").stacks
                 if stack and "hotWork" in stack[0].name and stack[0].file.endswith("hot.js")]
        self.assertEqual(max(lines, key=lines.count), 4)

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
