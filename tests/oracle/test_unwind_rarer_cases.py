"""Stacks that x86-64's .eh_frame alone does not give. The program's source says what they are."""
import re
import struct
import unittest

from support import need_program, record, run, run_text, scratch
from support.inputs.probe import BASE, PID, Probe, file_offsets, functions, tool
from support.inputs.workloads import SOURCES
from support.outputs.folded import share


class Unwinding(unittest.TestCase):
    def folded(self, compiler, *flags):
        path = scratch() / "chain"
        tool(need_program(compiler), "-O2", "-static", *flags, SOURCES / "chain.c", "-o", path)
        recording = record("-e", "cpu-clock:u", "-F", "1000", "--call-graph", "dwarf,1024", "--", path)
        return run("folded", "--symbols", path, recording, expect=0)

    def test_i386(self):
        done = self.folded("i686-linux-gnu-gcc", "-fomit-frame-pointer")
        self.assertGreater(share(done.stdout.decode(), "_start;.*;main;outer;middle;leaf "), 0.9)
        self.assertNotIn(b"guessed-frames", done.stderr)

    def test_frame_pointers_lead_on_where_call_frame_information_ends(self):
        done = self.folded("cc", "-fno-omit-frame-pointer", "-DBARE_LEAF")
        self.assertGreater(share(done.stdout.decode(), r";main.*;outer.*;middle_\[g\];leaf "), 0.9)
        self.assertIn(b"guessed-frames", done.stderr)

    def test_debug_frame_in_each_compression(self):
        for method in "zlib-gnu", "zlib", "zstd":
            done = self.folded("cc", "-g", "-fno-asynchronous-unwind-tables", "-fomit-frame-pointer",
                               f"-Wl,--compress-debug-sections={method}")
            self.assertGreater(share(done.stdout.decode(), ";main;outer;middle;leaf "), 0.9, method)

    def test_on_aarch64_a_leafs_caller_is_in_the_link_register(self):
        path = scratch() / "chain"
        tool(need_program("aarch64-linux-gnu-gcc"), "-O2", "-momit-leaf-frame-pointer", SOURCES / "chain.c", "-o", path)
        calls = re.findall(r"(\w+):.*\tbl\t\w+ <(\w+)>", tool("aarch64-linux-gnu-objdump", "-d", path))
        places = {f"after {callee}": int(at, 16) + 4 for at, callee in calls} | {"leaf": functions(path)["leaf"].start + 8}
        at = {name: BASE + offset for name, offset in zip(places, file_offsets(path, places.values()))}

        probe, callchain_and_registers, link_register = Probe(), 0x1023, 1 << 30
        probe.attr = struct.pack("<IIQQQ48xQ24x", 1, 96, 0, 1, callchain_and_registers, link_register)
        probe.features[6] = struct.pack("<I8s", 8, b"aarch64")
        probe.map_file(path)
        # Back in `middle`, the register still holds the address that the leaf returned to.
        for address in at["leaf"], at["after leaf"]:
            probe.add(9, struct.pack("<QiiQq3Q2Q", address, PID, PID, 4, -512, address, at["after middle"],
                                     at["after outer"], 2, at["after leaf"]), 2)
        self.assertEqual(run_text("folded", "--symbols", path, "-", input=probe.file()),
                         "probe;main;outer;middle 1\nprobe;main;outer;middle;leaf 1\n")
