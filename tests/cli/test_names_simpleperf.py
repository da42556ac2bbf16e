"""The symbols that simpleperf embeds need no option."""
import struct
import unittest

from support import run_text, shared
from support.inputs.probe import BASE, Probe, text_field
from support.inputs.simpleperf import DEX, ELF, FILE, FILE2, MODULE, new_entry, old_entry, simpleperf, sized

TEXT = 0xFFFFFFFF81000000


class Embedded(unittest.TestCase):
    def check(self, probe, path, offset, at, kernel=False):
        start = TEXT if kernel else BASE
        probe.map(path, start, 0x10000, offset, kernel=kernel)
        for address in start + at + 1, start + at + 16:
            probe.sample(address, kernel)
        self.assertEqual(probe.names(), ["app::work+1", None])

    def test_files_count_from_the_offset_of_their_lowest_address(self):
        for feature, entry in (FILE, old_entry), (FILE2, new_entry):
            self.check(simpleperf(feature, entry("/a.so", ELF, 0x5100, 0x5200, 0x1100)),
                       "/a.so", 0x1000, 0x200)
            self.check(simpleperf(feature, entry("/a.ko", MODULE, 0x20, 0x60, 0x100)),
                       "/a.ko", 0, 0x140, kernel=True)

    def test_a_module_named_from_kallsyms_has_run_time_addresses(self):
        self.check(simpleperf(FILE2, new_entry("/a.ko", MODULE, 0, TEXT + 0x60, 0)), "/a.ko", 0, 0x60, kernel=True)

    def test_old_files_count_from_the_start_of_the_map(self):
        self.check(simpleperf(FILE, old_entry("/a.so", ELF, 0x5000, 0x5200)), "/a.so", 0x3000, 0x200)

    def test_in_old_files_the_map_that_holds_the_address_counts(self):
        probe = simpleperf(FILE, old_entry("/a.so", ELF, 0x5000, 0x5200))
        for offset, prot in (0, 5), (0x10000, 1), (0x20000, 5), (0x30000, 3):
            probe.map("/a.so", BASE + offset, 0x1000, offset, prot=prot)
        for offset in 0x201, 0x20202, 0x30203:
            probe.sample(BASE + offset)
        self.assertEqual(probe.names(), ["app::work+1", "app::work+2", None])

    def test_in_old_files_the_offset_of_the_vdso_means_nothing(self):
        self.check(simpleperf(FILE, old_entry("[vdso]", ELF, 0, 0x200)), "[vdso]", BASE, 0x200)

    def test_symbols_that_arrive_between_samples_are_all_found(self):
        probe = simpleperf()
        probe.map("/app", BASE, 0x10000)
        probe.add(32770, struct.pack("<QQQ", ELF, 7, 0) + text_field("/app"))
        numbers = [number * 37 % 100 for number in range(100)]
        for number in numbers:
            probe.add(32771, struct.pack("<QQQ", 16 * number, 16, 7) + text_field(f"f{number}"))
            probe.sample(BASE + 16 * number)
        self.assertEqual(probe.names(), [f"f{number}+0" for number in numbers])

    def test_dex_symbols_are_file_offsets(self):
        self.check(simpleperf(FILE2, new_entry("/a.dex", DEX, 0, 0x1200, 0x40)), "/a.dex", 0x1000, 0x200)

    def test_jit_symbols_are_run_time_addresses(self):
        probe = simpleperf(FILE2, new_entry("/jit", ELF, 0, BASE + 0x20, 0))
        for start in BASE, BASE + 0x100:  # one path and offset serve many pieces of code
            probe.map("/jit", start, 0x100, 0x700, prot=0x4000)
        for address in BASE + 0x21, BASE + 0x121:
            probe.sample(address)
        self.assertEqual(probe.names(), ["app::work+1", None])

    def test_dso_and_symbol_records(self):
        probe = simpleperf()
        probe.add(32770, struct.pack("<QQQ", ELF, 7, 0x400000) + text_field("/app"))
        probe.add(32771, struct.pack("<QQQ", 0x400200, 16, 7) + text_field("_ZN3app4workEv"))
        self.check(probe, "/app", 0, 0x200)

    def test_the_first_dso_records_have_no_lowest_address(self):
        probe = Probe()
        probe.features[11] = struct.pack("<I", 1) + sized(text_field("/system/bin/simpleperf"))
        probe.map("/app", BASE, 0x10000, 0x3000)
        probe.add(32770, struct.pack("<QQ", ELF, 7) + text_field("/app"))
        probe.add(32771, struct.pack("<QQQ", 0x200, 16, 7) + text_field("work"))
        probe.sample(BASE + 0x201)
        self.assertEqual(probe.names(), ["work+1"])

    def test_a_published_recording_with_such_records_is_named(self):
        path = shared("perf-data-samples", "GrapheneOS-platform_system_extras", "perf_with_symbols.data")
        self.assertEqual({line.split()[0].split(";")[-1] for line in run_text("folded", path).splitlines()},
                         {"native_write_msr_safe", "perf_event_aux", "radix_tree_lookup_element", "page_fault"})

    def test_kernel_symbol_record(self):
        probe = simpleperf()
        probe.add(32769, sized(f"{TEXT + 16:x} T schedule\n".encode()))
        probe.map("[kernel.kallsyms]", TEXT, 0x10000, kernel=True)
        probe.sample(TEXT + 20, kernel=True)
        self.assertEqual(probe.names(), ["schedule+4"])

    def test_a_published_recording_of_two_functions_names_both(self):
        path = shared("perf-data-samples", "GrapheneOS-platform_system_extras",
                      "runtest_two_functions_arm64_perf.data")
        folded = run_text("folded", path)
        self.assertIn("Function1", folded)
        self.assertIn("Function2", folded)


if __name__ == "__main__":
    unittest.main()
