"""Inlined frames and source lines: what a function is, where a caller is, and hostile DWARF."""
import gzip
import lzma
import random
import struct
import unittest

from support import run, run_json, scratch
from support.inputs.handmade_dwarf import (EVERY_RANGE, LONG_CALL, RANGED_CALL, call, faulty_units, indexed_unit,
                                           injected_unit, link, nested_calls, unit, units_with_one_line_program)
from support.inputs.probe import BASE, Probe, build_id, file_offsets, functions, probe_file, tool
from support.inputs.synthetic import words
from support.outputs.source_frames import Profile
from test_names_jit import CODE, Dump, Story
from test_names_kernel import TEXT, kernel_probe, saved

HEADER = "static inline __attribute__((always_inline)) void shared(volatile int *p) { *p = 1; }\n"
SOURCE = """#include "../shared.h"
static inline __attribute__((always_inline)) void helper(volatile int *p) { *p = NUMBER; }
void (*NAME(pointer))(volatile int *) = helper;
void NAME(work)(volatile int *p) {
    helper(p);
    shared(p);
}
"""
CALLER = """void callee(void);
static inline __attribute__((always_inline)) void calls(void) { callee(); }
void caller(volatile int *p) {
    calls();
    *p = 1;
}
"""
LOCAL = """namespace outer { namespace { struct Counter {
    __attribute__((always_inline)) void add(volatile int *p) { *p = 1; }
}; } }
void work(volatile int *p) { outer::Counter().add(p); }
"""


def library(source, *flags):
    folder = scratch()
    (folder / "source.c").write_text(source)
    tool("cc", "-O2", "-g", "-shared", "-fPIC", "-nostdlib", *flags, folder / "source.c", "-o", folder / "lib.so")
    return folder / "lib.so"


def places(frames):
    return [(frame.name, frame.file.rpartition("/")[2], frame.line) for frame in frames]


class Functions(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = scratch()
        (folder / "shared.h").write_text(HEADER)
        for number, name in enumerate("ab", 2):
            (folder / name).mkdir()
            (folder / name / "unit.c").write_text(SOURCE)
            tool("cc", "-O2", "-g", "-fPIC", "-c", f"-DNUMBER={number}", f"-DNAME(x)=x##_{name}",
                 folder / name / "unit.c", "-o", folder / f"{name}.o")
        cls.path = folder / "lib.so"
        tool("cc", "-shared", "-nostdlib", folder / "a.o", folder / "b.o", "-o", cls.path)
        symbols = [line.split() for line in tool("nm", "-S", cls.path).splitlines()]
        cls.addresses = sorted(int(row[0], 16) + offset for row in symbols if row[-2] in "tT"
                               for offset in range(int(row[1], 16)))

    def profile(self, *options):
        return Profile(probe_file(self.path, self.addresses).file(), "--symbols", self.path, *options)

    def test_copies_are_one_function_and_namesakes_are_two(self):
        for addresses in self.addresses, self.addresses[::-1]:
            report = run_json("report", "--json", "--inline", "--symbols", self.path, "-",
                              input=probe_file(self.path, addresses).file())
            self.assertEqual(sorted(row["name"] for row in report["functions"]),
                             ["helper", "helper", "shared", "work_a", "work_b"])

    def test_each_frame_has_the_line_of_its_call(self):
        stacks = self.profile().stacks
        self.assertIn([("helper", "unit.c", 2), ("work_a", "unit.c", 5)], map(places, stacks))
        self.assertIn([("shared", "shared.h", 1), ("work_b", "unit.c", 6)], map(places, stacks))
        self.assertEqual({(frame.name, frame.start_line) for stack in stacks for frame in stack},
                         {("helper", 2), ("shared", 1), ("work_a", 4), ("work_b", 4)})

    def test_without_inlines_the_line_is_the_physical_functions(self):
        lines = {frame.line for (frame,) in self.profile("--no-inline").stacks if frame.name == "work_a"}
        self.assertEqual(lines - {4, 7}, {5, 6})

    def test_a_local_function_is_qualified(self):
        path = library(LOCAL, "-xc++")
        stacks = Profile(probe_file(path, functions(path)["_Z4workPVi"]).file(), "--symbols", path).stacks
        self.assertIn(["outer::(anonymous namespace)::Counter::add", "work"],
                      [[frame.name for frame in stack] for stack in stacks])

    def test_dwarf_is_found_beside_a_file_that_kept_its_symbols(self):
        for kind in "sha1", "none":
            path = library(CALLER, f"-Wl,--build-id={kind}")
            tool("objcopy", "--only-keep-debug", path, f"{path}.debug")
            tool("objcopy", "--strip-debug", f"--add-gnu-debuglink={path}.debug", path)
            stacks = Profile(probe_file(path, functions(path)["caller"]).file(), "--symbols", path.parent).stacks
            self.assertIn("calls", {stack[0].name for stack in stacks}, kind)

    def test_vmlinux_gives_lines_to_the_names_from_kallsyms(self):
        path = library("void _text(void) {}\nint schedule(void) { return 1; }\n", "-Wl,--build-id")
        offset = functions(path)["schedule"].start - functions(path)["_text"].start
        kallsyms = saved("kallsyms", f"{TEXT:x} T _text\n{TEXT + offset:x} T schedule\n{TEXT + 99:x} T end\n")
        profile = Profile(kernel_probe(offset, identity=build_id(path)).file(), "--kallsyms", kallsyms,
                          "--symbols", path)
        self.assertEqual(places(profile.stacks[0]), [("schedule", "source.c", 2)])


class Callers(unittest.TestCase):
    def test_only_a_return_address_is_moved_into_its_call(self):
        path = library(CALLER)
        listing = tool("objdump", "-d", "--no-show-raw-insn", "--disassemble=caller", path).splitlines()
        after_call = next(line for before, line in zip(listing, listing[1:]) if "<callee" in before)
        address = BASE + file_offsets(path, [int(after_call.split(":")[0], 16)])[0]
        probe, kernel = Probe(), 0xffffffff81000000
        probe.map_file(path)
        probe.sample(address, callers=[address])
        probe.sample(kernel, kernel=True, callers=[2**64 - 512, address, address])
        expected = [("caller", "source.c", 5), ("calls", "source.c", 2), ("caller", "source.c", 4)]
        self.assertEqual(list(map(places, Profile(probe.file(), "--symbols", path).stacks)), [expected] * 2)

    def test_a_call_that_ends_its_function_returns_into_the_next(self):
        path = link([unit("first"), unit("second")])
        code, probe = functions(path), Probe()
        self.assertEqual(code["first"].stop, code["second"].start)
        address = BASE + file_offsets(path, [code["second"].start])[0]
        probe.map_file(path)
        probe.sample(address, callers=[address])
        self.assertEqual([(frame.name, frame.offset) for frame in probe.stacks("--inline", "--symbols", path)[0]],
                         [("second", 0), ("first", len(code["first"]))])


class Hostile(unittest.TestCase):
    def look_up(self, first, *options):
        path = link([first, unit("second", call("second", "second_helper"))])
        probe = probe_file(path, [functions(path)[name].start for name in ("first", "second")])
        profile = Profile(probe.file(), "--symbols", path, *options)
        return list(map(places, profile.stacks)), probe.problems("--inline", "--sort=line", "--symbols", path)

    def test_a_sound_unit_has_no_warning(self):
        stacks, problems = self.look_up(unit("first", call("first", "second_helper")))
        self.assertEqual((stacks[0], problems), ([("second_helper", "first.c", 20), ("first", "first.c", 7)], set()))

    def test_every_kind_of_range(self):
        path = link([indexed_unit(EVERY_RANGE)])
        code = functions(path)["first"]
        stacks = Profile(probe_file(path, code).file(), "--symbols", path).stacks
        self.assertEqual([len(stack) for stack in stacks], ([1] * 4 + [2] * 4) * 6 + [1] * 16)

    def test_calls_may_be_inlined_256_deep(self):
        stacks, problems = self.look_up(unit("first", nested_calls("first", 256)))
        self.assertEqual((len(stacks[0]), problems), (257, set()))

    def test_an_address_does_not_wrap_around(self):
        endless = unit("first", f".byte {LONG_CALL}; .long first_helper; .quad first, -1")
        self.assertEqual([name for name, _, _ in self.look_up(endless)[0][0]], ["first_helper", "first"])
        from_the_top = (unit("first", f".byte {RANGED_CALL}; .long first_helper, 0") +
                        ".section .debug_ranges; .quad -1, -16, first + 16, first + 32, 0, 0\n")
        self.assertEqual([name for name, _, _ in self.look_up(from_the_top)[0][0]], ["first"])

    def test_units_cannot_run_one_long_line_program_without_end(self):
        names = ["first", *(f"other{number}" for number in range(100))]
        path = link(units_with_one_line_program(names, 100_000))
        code = functions(path)
        for sampled, problems in (names[:2], set()), (names, {"bad-debug-info"}):
            probe = probe_file(path, [code[name].start for name in sampled])
            self.assertEqual(probe.problems("--sort=line", "--symbols", path), problems)

    def test_a_bad_unit_costs_only_itself(self):
        for fault, first in faulty_units().items():
            with self.subTest(fault):
                (bad, sound), problems = self.look_up(first)
                self.assertEqual([name for name, _, _ in bad], ["first"])
                self.assertEqual(sound, [("second_helper", "second.c", 20), ("second", "second.c", 7)])
                self.assertEqual(problems, {"bad-debug-info"})

    def test_units_with_the_same_fault_are_one_problem(self):
        path = link([unit(name, line_range=0) for name in ("first", "second")])
        probe = probe_file(path, [functions(path)[name].start for name in ("first", "second")])
        report = run_json("report", "--json", "--sort=line", "--symbols", path, "-", input=probe.file())
        self.assertEqual([(each["code"], each["count"]) for each in report["problems"]], [("bad-debug-info", 2)])

    def test_what_is_not_needed_is_not_read(self):
        for fault, sampled, options in ("line-range", "first", []), ("unknown-form", "second", ["--sort=line"]):
            path = link([faulty_units()[fault], unit("second")])
            probe = probe_file(path, [functions(path)[sampled].start])
            self.assertEqual(probe.problems("--inline", *options, "--symbols", path), set(), fault)

    def test_too_much_debug_information_leaves_the_names(self):
        path = link([unit("first", call("first", "first_helper")), ".section .debug_str; .skip 60 << 20"])
        profile = Profile(probe_file(path, [functions(path)["first"].start]).file(), "--max-memory=64M",
                          "--symbols", path)
        self.assertEqual(places(profile.stacks[0]), [("first", "", 0)])
        self.assertIn("--max-memory", profile.warnings)

    def test_a_unit_without_ranges_is_found_by_its_lines(self):
        stacks, problems = self.look_up(unit("first", call("first", "first_helper"), has_ranges=False))
        self.assertEqual((stacks[0], problems), ([("first_helper", "first.c", 20), ("first", "first.c", 7)], set()))


class Memory(unittest.TestCase):
    """Eight programs with debug information, and then so many stacks that they need most of the memory."""

    def check(self, debug_information):
        probe, folder, chance = Probe(), scratch(), random.Random(1)
        for number in range(8):
            name = f"f{number}"
            path = link([debug_information(name)], entry=name).rename(folder / name)
            start = BASE + (number << 24)
            probe.map(f"/{name}", start, 1 << 24, 0, build_id(path))
            probe.sample(start + file_offsets(path, [functions(path)[name].start])[0])
        for _ in range(6000):
            probe.sample(1, callers=chance.choices(range(1, 100), k=100))
        probe.sample(start + file_offsets(path, [functions(path)[name].start])[0] + 1)
        recording, given_up = probe.file(), []
        for limit in 6, 8, 10, 12, 16, 20, 128:
            options = ["report", "--json", "--rows=all", f"--max-memory={limit}M", "--symbols", folder]
            if run(*options, "-", input=recording).returncode:
                continue
            report = run_json(*options, "--inline", "-", input=recording)
            names = {function["name"] for function in report["functions"]}
            warnings = " ".join(each["message"] for each in report["problems"] if each["code"] == "missing-debug-info")
            for number in range(8):
                self.assertIn(f"f{number}", names)
                self.assertTrue(f"f{number}_helper" in names or f"/f{number} lacks" in warnings, (limit, number))
            given_up.append(warnings.count("--max-memory"))
        self.assertGreater(given_up[0], 0)
        self.assertEqual(given_up[-1], 0)

    def test_sections_give_way_to_the_profile(self):
        self.check(lambda name: unit(name, call(name, f"{name}_helper")) + ".section .debug_str; .skip 1 << 20\n")

    def test_parsed_units_give_way_to_the_profile(self):
        self.check(lambda name: unit(name, f".rept 30000\n{call(name, f'{name}_helper')}.endr"))

    def test_a_file_that_is_compressed_as_a_whole_gives_way(self):
        path = link([unit("first", call("first", "first_helper")) + ".section .debug_str; .skip 24 << 20\n"])
        recording = probe_file(path, [functions(path)["first"].start]).file()
        content = path.read_bytes()
        for suffix, packed in ("gz", gzip.compress(content, 1)), ("xz", lzma.compress(content, preset=0)):
            folder = scratch()
            (folder / f"debug.{suffix}").write_bytes(packed)
            for limit, is_named in (16, False), (128, True):
                report = run_json("report", "--json", "--inline", f"--max-memory={limit}M", "--symbols", folder, "-",
                                  input=recording, expect=0)
                self.assertEqual("first_helper" in {each["name"] for each in report["functions"]}, is_named)
                self.assertEqual(any("--max-memory" in each["message"] for each in report["problems"]), not is_named)


class Jitdump(unittest.TestCase):
    def test_lines_belong_to_the_next_load(self):
        for mark, bias in (0, 0), (0xdeadbeef, 64):
            story = Story()
            dump = Dump(story)
            body = struct.pack("<QQ", CODE, 2) + b"".join(
                struct.pack("<QII", CODE + bias + offset, line, 0) + name
                for offset, line, name in ((4, 10, b"hot.js\0"), (8, 11, b"\xff\0")))
            dump.content = (dump.content[:16] + struct.pack("<I", mark) + dump.content[20:] +
                            struct.pack("<IIQ", 2, 16 + len(body), 0) + body)
            story.map(7, "/jit-7.dump", CODE - 0x10000)
            story.map(7)
            dump.load(CODE, 1, "hot")
            dump.load(CODE + 32, 2, "plain")
            for offset in 0, 7, 31, 32:
                story.sample(7, CODE + offset)
            stacks = Profile(story.bundle({"jit-7.dump": dump.content})).stacks
            self.assertEqual([places(stack)[0] for stack in stacks],
                             [("hot", "", 0), ("hot", "hot.js", 10), ("hot", "hot.js", 11), ("plain", "", 0)])

    def test_an_unmarked_bias_is_told_from_the_lines(self):
        """LLVM adds 64 to each address, in functions that may be longer than that."""
        for bias in 0, 64:
            story = Story()
            story.map(7, "/jit-7.dump", CODE - 0x10000)
            story.map(7)
            dump = Dump(story)
            # Without a bias, one function may still have its first line at offset 64.
            for number, offsets in enumerate([(0, 100), (0, 100), (64, 100)]):
                start = CODE + 256 * number
                body = words(start, 2) + b"".join(struct.pack("<QII", start + bias + offset, line, 0) + b"a.c\0"
                                                  for line, offset in enumerate(offsets, 1))
                dump.content += struct.pack("<IIQ", 2, 16 + len(body), 0) + body
                dump.add(0, start, start, 256, number, rest=b"f\0")
                for offset in 99, 100:
                    story.sample(7, start + offset)
            stacks = Profile(story.bundle({"jit-7.dump": dump.content})).stacks
            self.assertEqual([stack[0].line for stack in stacks], [1, 2] * 3)

    def test_lines_after_perf_inject(self):
        for bias in 0, 64:
            path = link([injected_unit(bias)])
            code = functions(path)["first"]
            profile = Profile(probe_file(path, [code[0], code[8], code[9], code[-1]]).file(), "--symbols", path)
            self.assertEqual([places(stack) for stack in profile.stacks],
                             [[("first", "hot.src", line)] for line in (7, 7, 8, 8)])
            self.assertNotIn("debug-info", profile.warnings)


if __name__ == "__main__":
    unittest.main()
