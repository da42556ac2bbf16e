"""Names for code that was made, or moved, while the program ran."""
import random
import struct
import unittest

from support import run_json, run_text
from support.inputs.bundles import as_file, as_folder, as_zip
from support.inputs.libraries import SOURCE, library
from support.inputs.probe import Probe, file_offsets, functions, parse_script
from support.inputs.synthetic import (CALLCHAIN, PLAIN, USER_CONTEXT, Event, as_file as recording_of, ints, name_field,
                                      words)

CODE, HUGE_PAGE = 0x7F0000000000, 2 << 20
READ_EXECUTE, ALL_RIGHTS = 5, 7


class Story:
    """What some processes do, one step each microsecond."""

    def __init__(self, monotonic=True):
        self.event, self.records, self.time = Event(fields=PLAIN | CALLCHAIN), [], 0
        if monotonic:
            attr, use_clockid = bytearray(self.event.attr), 1 << 25
            struct.pack_into("<Q", attr, 40, struct.unpack_from("<Q", attr, 40)[0] | use_clockid)
            struct.pack_into("<i", attr, 92, 1)
            self.event.attr = bytes(attr)

    def now(self):
        self.time += 1000
        return self.time

    def map(self, pid, path="//anon", start=CODE, size=0x10000, offset=0, prot=ALL_RIGHTS):
        body = ints(pid, pid) + words(start, size, offset, 0, 0, 0) + ints(prot, 2) + name_field(path)
        self.records.append(self.event.side_band(10, body, self.now(), pid, misc=2))

    def fork(self, parent, child):
        time = self.now()
        self.records.append(self.event.side_band(7, ints(child, parent, child, parent) + words(time), time, child))

    def sample(self, pid, address):
        self.records.append(self.event.sample(self.now(), pid, ip=address, chain=[USER_CONTEXT, address]))

    def bundle(self, files):
        return as_zip({"perf.data": recording_of([self.event], self.records)} | files)

    def names(self, files, *options):
        stacks = parse_script(run_text("script", *options, "-", input=self.bundle(files)))
        return [stack[0].name and f"{stack[0].name}+{stack[0].offset}" for stack in stacks]

    def problems(self, files):
        return {problem["code"] for problem in run_json("report", "--json", "-", input=self.bundle(files))["problems"]}


class Dump:
    def __init__(self, story, order="<"):
        self.story, self.order = story, order
        self.content = struct.pack(order + "6IQQ", 0x4A695444, 1, 40, 62, 0, 7, 0, 0)

    def add(self, kind, *numbers, rest=b""):
        body = struct.pack(f"{self.order}II{len(numbers)}Q", 7, 7, *numbers) + rest
        self.content += struct.pack(self.order + "IIQ", kind, 16 + len(body), self.story.now()) + body

    def load(self, address, index, name):
        self.add(0, address, address, 32, index, rest=name.encode() + b"\0" + bytes(32))

    def unwinding(self, index_first=False):
        """For the next load: its return address lies 24 bytes above the stack pointer."""
        index = bytes([1, 0x1B, 3, 0x3B]) + bytes(16)
        cie = ints(20, 0) + b"\1zR\0\1\x78\x10\1\x1b" + bytes([0x0C, 7, 32, 0x90, 1, 0, 0])
        fde = struct.pack("<IIiI4x", 16, 28, -(32 + len(index) * index_first + 32), 32)
        data = index + cie + fde if index_first else cie + fde + index
        self.content += struct.pack("<IIQ3Q", 4, 40 + len(data), self.story.now(), len(data), len(index), 0) + data

    def move(self, old, new, index):
        self.add(1, new, old, new, 32, index)


class Jitdump(unittest.TestCase):
    def replaced_and_moved(self, order="<", monotonic=True):
        story = Story(monotonic)
        story.map(7, "/app/jit-7.dump", 0x10000, 0x1000, prot=READ_EXECUTE)
        story.map(7)
        dump = Dump(story, order)
        story.sample(7, CODE + 1)
        dump.load(CODE, 1, "first")
        story.sample(7, CODE + 2)
        dump.add(2, 0, 0)  # line numbers
        dump.load(CODE, 2, "second")
        story.sample(7, CODE + 3)
        dump.move(CODE, CODE + 0x100, 2)
        story.sample(7, CODE + 0x104)
        story.sample(7, CODE + 5)
        return story, dump.content

    def test_a_sample_gets_the_code_that_was_there_at_its_time(self):
        for order in "<>":
            story, dump = self.replaced_and_moved(order)
            self.assertEqual(story.names({"jit-7.dump": dump}), [None, "first+2", "second+3", "second+4", None])

    def test_as_a_file_or_in_a_folder(self):
        story, dump = self.replaced_and_moved()
        for offered in as_file("renamed", dump), as_folder({"a/jit-7.dump": dump}):
            self.assertEqual(story.names({}, "--symbols", offered)[1], "first+2")

    def test_a_cut_dump_gives_its_whole_records(self):
        story, dump = self.replaced_and_moved()
        self.assertEqual(story.names({"jit-7.dump": dump[:-1]}), [None, "first+2", "second+3", None, None])
        self.assertNotIn("incomplete-symbols", story.problems({"jit-7.dump": dump}))

    def loads_in_turn(self, step):
        """Four functions, `step` bytes apart. Each load is followed by a sample in it, and one in the first."""
        story = Story()
        story.map(7, "/app/jit-7.dump", 0x10000, 0x1000, prot=READ_EXECUTE)
        story.map(7)
        dump, starts = Dump(story), []
        for number in range(4):
            starts.append(len(dump.content))
            dump.load(CODE + step * number, number, f"f{number}")
            story.sample(7, CODE + step * number)
            story.sample(7, CODE)
        return story, dump.content, starts

    def test_a_cut_dump_lends_no_stale_name(self):
        story, dump, starts = self.loads_in_turn(0)
        for number, kept, named in (1, 40, 2), (1, 50, 2), (1, 70, 2), (2, 5, 2), (2, 16, 4), (3, 90, 6):
            files = {"jit-7.dump": dump[:starts[number] + kept]}
            self.assertEqual(story.names(files), [f"f{n // 2}+0" for n in range(named)] + [None] * (8 - named))
            self.assertIn("incomplete-symbols", story.problems(files))

    def test_a_cut_dump_keeps_its_names_if_its_jit_never_reuses_memory(self):
        story, dump, starts = self.loads_in_turn(32)
        files = {"jit-7.dump": dump[:starts[2] + 70]}
        self.assertEqual(story.names(files), ["f0+0", "f0+0", "f1+0", "f0+0", "f2+0", "f0+0", None, "f0+0"])
        self.assertIn("incomplete-symbols", story.problems(files))

    def test_unwinding_records_lead_to_the_caller(self):
        """The code takes 24 bytes of stack, and has no frame pointer. Python 3.13.0 gives no machine."""
        for machine, index_first, moved in (62, False, 0), (0, False, 0), (62, True, 0), (62, False, 0x200):
            dump = Dump(Story())
            dump.content = dump.content[:12] + struct.pack("<I", machine) + dump.content[16:]
            dump.unwinding(index_first)
            dump.load(CODE, 1, "inner")
            dump.load(CODE + 32, 2, "outer")
            if moved:
                dump.move(CODE, CODE + moved, 1)
            probe, stack_pointer, instruction_pointer = Probe("x86_64"), 7, 8
            probe.map("/jit-7.dump", 0x10000, 0x1000)
            probe.map("//anon", CODE, 0x1000, prot=ALL_RIGHTS)
            probe.stack_sample(CODE + moved + 4, {stack_pointer: 0x7000, instruction_pointer: CODE + moved + 4},
                               words(1, 2, 3, CODE + 40, CODE + 40, CODE + 40, CODE + 40, CODE + 40))
            folded = run_text("folded", "--symbols", as_file("jit-7.dump", dump.content), "-", input=probe.file())
            self.assertEqual(folded, "probe;[truncated];outer;inner 1\n")

    def test_another_clock_is_told(self):
        story, dump = self.replaced_and_moved(monotonic=False)
        self.assertIn("jitdump-clock", story.problems({"jit-7.dump": dump}))
        self.assertEqual(story.names({"jit-7.dump": dump})[3], "second+4")


def jit_map(name, start=CODE):
    return f"{start:x} 20 {name}\n".encode()


class Maps(unittest.TestCase):
    def test_code_in_a_memfd(self):
        story = Story()
        story.map(7, "/memfd:doublemapper (deleted)", offset=0x5000, prot=READ_EXECUTE)
        story.sample(7, CODE + 1)
        self.assertEqual(story.names({"perf-7.map": jit_map("loop")}), ["loop+1"])

    def names_by(self, text, *offsets):
        story = Story()
        story.map(7)
        for offset in offsets:
            story.sample(7, CODE + offset)
        files = {"perf-7.map": text.encode()}
        return story.names(files), "incomplete-symbols" in story.problems(files)

    def test_the_last_line_wins_however_many_overlap(self):
        chance, text, expected = random.Random(1), "", [None] * 4000
        for number in range(2000):
            start, size = chance.randrange(3000), chance.choice([1000] + 200 * [3])
            text += f"{CODE + start:x} {size:x} f{number}\n"
            expected[start:start + size] = [f"f{number}+{offset}" for offset in range(size)]
        self.assertEqual(self.names_by(text, *range(4000)), (expected, False))

    def test_blanks_after_a_name_are_no_part_of_it(self):
        story = Story()
        story.map(7)
        story.sample(7, CODE)
        for ending in "  ", "\t", " \r", "\r\r":
            bundle = story.bundle({"perf-7.map": jit_map("a b" + ending)})
            self.assertEqual(run_json("report", "--json", "-", input=bundle)["functions"][0]["name"], "a b")

    def test_a_cut_line_gives_neither_a_shorter_name_nor_an_older_one(self):
        text = f"{CODE:x} 20 old\n{CODE:x} 10 newer\n"
        self.assertEqual(self.names_by(text, 1, 17), (["newer+1", "old+17"], False))
        for lost in range(1, 7):
            self.assertEqual(self.names_by(text[:-lost], 1, 17), ([None, "old+17"], True))

    def test_a_child_has_its_own_map_and_then_its_parents(self):
        story = Story()
        story.map(7)
        story.fork(7, 8)
        for pid, offset in (8, 1), (8, 0x101), (7, 0x101):
            story.sample(pid, CODE + offset)
        self.assertEqual(story.names({"perf-7.map": jit_map("old"), "perf-8.map": jit_map("new", CODE + 0x100)}),
                         ["old+1", "new+1", None])

    def test_a_child_has_its_parents_dump_as_it_stood_at_the_fork(self):
        story = Story()
        dump = Dump(story)
        story.map(7, "/jit-7.dump", CODE - 0x10000)
        story.map(7)
        dump.load(CODE, 1, "first")
        story.fork(7, 8)
        dump.load(CODE, 2, "second")
        story.sample(7, CODE)
        story.fork(7, 9)
        story.fork(8, 10)
        dump.load(CODE, 3, "third")
        dump.load(CODE + 32, 4, "later")
        for pid, offset in (7, 0), (8, 0), (9, 0), (10, 0), (8, 32), (7, 32):
            story.sample(pid, CODE + offset)
        self.assertEqual(story.names({"jit-7.dump": dump.content}),
                         ["second+0", "third+0", "first+0", "second+0", "first+0", None, "later+0"])

    def test_a_map_written_under_a_containers_pid(self):
        story = Story()
        story.map(7007)
        story.sample(7007, CODE + 1)
        self.assertEqual(story.names({"perf-1.map": jit_map("loop"), "perf-2.map": jit_map("far", 0x1000)}), ["loop+1"])

    def test_such_a_map_that_fits_two_processes_names_neither(self):
        story = Story()
        for pid in 7007, 7008:
            story.map(pid)
        for pid in 7007, 7008:
            story.sample(pid, CODE + 1)
        self.assertEqual(story.names({"perf-1.map": jit_map("loop")}), [None, None])
        self.assertIn("ambiguous-symbols", story.problems({"perf-1.map": jit_map("loop")}))


class MovedText(unittest.TestCase):
    path = library(SOURCE % 1)
    files = {"lib.so": path.read_bytes()}
    offset = file_offsets(path, [functions(path)["hidden"].start])[0]

    def names_after(self, prot):
        story = Story()
        story.map(7, "/lib.so", size=HUGE_PAGE, prot=READ_EXECUTE)
        story.map(7, size=HUGE_PAGE, prot=prot)
        story.sample(7, CODE + self.offset)
        return story.names(self.files)

    def test_text_that_was_copied_onto_anonymous_pages_keeps_its_names(self):
        self.assertEqual(self.names_after(READ_EXECUTE), ["hidden+0"])

    def test_a_jit_that_got_an_unloaded_librarys_addresses_does_not(self):
        self.assertEqual(self.names_after(ALL_RIGHTS), [None])

    def test_perf_attached_after_the_move(self):
        story = Story()
        story.map(7, "/anon_hugepage (deleted)", size=HUGE_PAGE, prot=READ_EXECUTE)
        story.map(7, "/lib.so", CODE + HUGE_PAGE, offset=HUGE_PAGE, prot=READ_EXECUTE)
        story.sample(7, CODE + self.offset)
        self.assertEqual(story.names(self.files), ["hidden+0"])
