"""Every row of call-frame information in real files, against readelf's reading of them.

Each word of the stack holds its own position, so the caller's address shows where we looked."""
import pathlib
import re
import struct
import unittest

from support import ROOT, run, scratch
from support.inputs.probe import BASE, STACK, Probe, file_offsets, functions, tool

PROGRAM = ROOT / "tests" / "fixtures" / "stacks.c"
MARK, IN_LINK_REGISTER, STACK_SIZE, FRAME_POINTER = 0x5000_0000, 0x6000_0000, 512, 64
WORDS = b"".join(struct.pack("<Q", MARK + offset) for offset in range(0, STACK_SIZE, 8))
# The kernel's numbers for the stack pointer, frame pointer and program counter.
REGISTERS = {"x86_64": (7, 6, 8), "aarch64": (31, 29, 32)}
CFA_BASES = {"rsp": 0, "sp": 0, "rbp": FRAME_POINTER, "x29": FRAME_POINTER}


def callers_by_readelf(path):
    """For each row whose rules are plain and stay within WORDS: the return address it leads to."""
    # The table shows "u" both for a link register that is not yet saved and for "no caller".
    entries = tool("readelf", "--debug-dump=frames,no-follow-links", path).split("\n\n")
    outermost = {entry.strip().split("\n")[0] for entry in entries if "DW_CFA_undefined" in entry}
    callers, columns, end = {}, [], 0
    for line in tool("readelf", "--debug-dump=frames-interp,no-follow-links", path).splitlines():
        fields = re.sub(r"r\d+ \(\w+\)", "register", line).split()
        if " CIE" in line or " FDE" in line:
            end = int(line.split("..")[1], 16) if " FDE" in line and line not in outermost else 0
        elif fields[:1] == ["LOC"]:
            columns = fields
        elif re.match(r"[0-9a-f]{16} ", line) and int(fields[0], 16) < end:
            row = dict(zip(columns, fields))
            base, _, size = row["CFA"].partition("+")
            rule = row.get("ra", "u")
            if base in CFA_BASES and rule == "u" and base in ("sp", "x29"):
                callers[int(row["LOC"], 16)] = IN_LINK_REGISTER
            elif base in CFA_BASES and rule.startswith("c"):
                offset = CFA_BASES[base] + int(size) + int(rule[1:])
                if 0 <= offset < STACK_SIZE:
                    callers[int(row["LOC"], 16)] = MARK + offset
    return callers


def our_callers(path, architecture, addresses):
    sp, fp, pc = REGISTERS[architecture]
    probe = Probe(architecture)
    probe.map_file(path)
    for offset in file_offsets(path, addresses):
        registers = dict.fromkeys(range(31), IN_LINK_REGISTER)  # a CIE may name any for that
        registers |= {sp: STACK, fp: STACK + FRAME_POINTER, pc: BASE + offset}
        probe.stack_sample(BASE + offset, registers, WORDS)
    return [stack[1].address + 1 if len(stack) > 1 else None
            for stack in probe.stacks("--symbols", path.parent)]


def build(compiler, *flags):
    path = scratch() / "program"
    tool(compiler, "-O2", "-pthread", *flags, PROGRAM, "-o", path)
    return path


class Rows(unittest.TestCase):
    def check(self, path, architecture, at_least):
        expected = callers_by_readelf(path)
        self.assertGreater(len(expected), at_least)
        ours = dict(zip(expected, our_callers(path, architecture, expected), strict=True))
        wrong = {hex(address): caller for address, caller in ours.items()
                 if caller != expected[address]}
        self.assertEqual(wrong, {})

    def test_the_c_and_cplus_libraries(self):
        for compiler, architecture in ("cc", "x86_64"), ("aarch64-linux-gnu-gcc", "aarch64"):
            for name in "libc.so.6", "libstdc++.so.6":
                with self.subTest(architecture=architecture, name=name):
                    found = tool(compiler, f"-print-file-name={name}").strip()
                    self.check(pathlib.Path(found).resolve(), architecture, 5000)

    def test_debug_frame(self):
        for compiler, architecture in ("cc", "x86_64"), ("aarch64-linux-gnu-gcc", "aarch64"):
            for flags in [], ["-gz"], ["-gdwarf64", "-fno-dwarf2-cfi-asm"]:
                with self.subTest(architecture=architecture, flags=flags):
                    path = build(compiler, "-g", "-fno-asynchronous-unwind-tables",
                                 "-fno-unwind-tables", *flags)
                    self.assertIn(".debug_frame", tool("readelf", "-SW", path))
                    self.check(path, architecture, 30)

    def test_plt_stubs_with_and_without_rules(self):
        cases = [("cc", "x86_64", f"-fuse-ld={linker}", MARK) for linker in ("bfd", "lld", "mold")]
        cases.append(("aarch64-linux-gnu-gcc", "aarch64", "-fuse-ld=bfd", IN_LINK_REGISTER))
        for compiler, architecture, linker, caller in cases:
            with self.subTest(architecture=architecture, linker=linker):
                path = build(compiler, linker)
                listing = tool("objdump" if compiler == "cc" else compiler.replace("gcc", "objdump"),
                               "-d", path)
                stub = int(re.search(r"^(\w+) <qsort[@$]plt>:", listing, re.M)[1], 16)
                self.assertEqual(our_callers(path, architecture, [stub]), [caller])
                if linker == "-fuse-ld=bfd" and architecture == "x86_64":
                    self.assertEqual(our_callers(path, architecture, [stub + 11]), [MARK + 8])


class Ends(unittest.TestCase):
    def reason(self, rules, stack=WORDS, with_file=True):
        """Why the stack ends, from a function with these rules."""
        path = scratch() / "library"
        tool("cc", "-shared", "-nostdlib", "-xassembler", "-", "-o", path,
             text=f".cfi_startproc; nop; .cfi_endproc; .type f, %function; f: {rules}; .size f, 1\n")
        address = BASE + file_offsets(path, [functions(path)["f"].start])[0]
        probe = Probe("x86_64")
        probe.map_file(path)
        probe.stack_sample(address, {7: STACK, 8: address}, stack(address) if callable(stack) else stack)
        options = ["--symbols", path.parent] if with_file else []
        warnings = run("folded", *options, "-", input=probe.file(), expect=0).stderr.decode()
        found = re.search(r"(\S+) 1 \[truncated-stacks\]", warnings)
        return found[1] if found else "complete"

    def described(self, directives, **options):
        return self.reason(f".cfi_startproc; {directives}; nop; .cfi_endproc", **options)

    def test_each_reason(self):
        self.assertEqual(self.described(".cfi_undefined rip"), "complete")
        self.assertEqual(self.described("", stack=bytes(8)), "complete")
        self.assertEqual(self.described(""), "unmapped")
        self.assertEqual(self.described("", with_file=False), "no-file")
        self.assertEqual(self.reason("nop"), "no-rule")
        self.assertEqual(self.described(f".cfi_def_cfa_offset {STACK_SIZE}"), "unmapped")
        self.assertEqual(self.described(f".cfi_def_cfa_offset {STACK_SIZE + 1}"), "stack-cut")
        self.assertEqual(self.described("", stack=lambda f: struct.pack("<Q", f + 1) * 2000),
                         "too-deep")

    def test_hostile_rules_end_the_stack(self):
        for directives in (".cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff",  # an expression that loops
                           ".cfi_escape 0x0b",  # restores a state that was never remembered
                           ".cfi_escape " + ", ".join(["0x0a"] * 100),  # remembers without end
                           ".cfi_def_cfa 99, 8",
                           ".cfi_def_cfa rbp, 8"):  # a caller below its callee
            self.assertEqual(self.described(directives), "bad-rule", directives)


if __name__ == "__main__":
    unittest.main()
