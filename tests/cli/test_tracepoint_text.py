"""What `script` prints for a tracepoint, beyond the numbers that tests/unit/test_print_formats.c checks."""
import socket
import struct
import unittest
import uuid

from support import run, run_json_lines, scratch
from support.inputs.synthetic import SECOND, ints, name_field, words
from support.inputs.tracepoints import event_of, format_of, recording_of

KERNEL = 0xFFFFFFFF81000000


def script(samples, *options, **more):
    done = run("script", "-F", "trace", *options, "-", input=recording_of(samples, **more), expect=0)
    return done.stdout.decode().splitlines(), done.stderr.decode()


class Text(unittest.TestCase):
    def assert_prints(self, fields, print_fmt, data, text, *options, **more):
        lines, warnings = script([(format_of("t:e", 300, fields, print_fmt), data)], *options, **more)
        self.assertEqual(lines, [text], warnings)

    def test_a_device_number_and_a_state(self):
        self.assert_prints(
            ["dev_t dev:4", "long state:8"],
            '"%d,%d %s%s\\n", ((unsigned int) ((REC->dev) >> 20)), ((unsigned int) ((REC->dev) & ((1U << 20) - 1))), '
            'REC->state & 0xff ? __print_flags(REC->state & 0xff, "|", { 1, "S" }, { 2, "D" }) : "R", '
            'REC->state & 0x100 ? "+" : ""', ints(266338304) + words(0x101), "254,0 S+")

    def test_kernel_addresses_get_their_names(self):
        kallsyms = scratch() / "kallsyms"
        kallsyms.write_text(f"{KERNEL:x} T _text\n{KERNEL + 0x100:x} T vfs_read\n{KERNEL + 0x200:x} T vfs_write\n")
        form = format_of("t:e", 300, [], "")
        kernel = event_of(form).side_band(
            1, ints(2**32 - 1, 0) + words(KERNEL, 0x1000, KERNEL) + name_field("[kernel.kallsyms]_text"), misc=1)
        arguments = (["void * a:8", "void * b:8"], '"%pS %ps %p %pS %p", REC->a, REC->a, REC->a, REC->b, (void *)0',
                     words(KERNEL + 0x114, 0x55))
        self.assert_prints(*arguments, "vfs_read+0x14 vfs_read 0xffffffff81000114 0x55 (nil)",
                           "--kallsyms", kallsyms, first=[kernel])
        self.assert_prints(*arguments, "0xffffffff81000114 0xffffffff81000114 0xffffffff81000114 0x55 (nil)",
                           first=[kernel])

    def test_data_that_repeats_prints_as_it_did_the_first_time(self):
        form = format_of("t:e", 300, ["int n:4"], '"n\\t%d", REC->n')
        numbers = [*(number % 3 for number in range(30)), *(number // 3 for number in range(3000))]
        self.assertEqual(script([(form, ints(number)) for number in numbers])[0],
                         [f"n\\x09{number}" for number in numbers])

    def test_a_repeated_address_gets_the_name_that_it_has_at_the_time(self):
        form, address = format_of("t:e", 300, ["void * a:8"], '"%ps", REC->a'), KERNEL + 0x4000
        loaded = event_of(form).side_band(17, words(address) + ints(64, 1) + name_field("bpf_prog"), SECOND + 2, misc=1)
        self.assertEqual(script([(form, words(address))] * 4, first=[loaded])[0], [hex(address)] * 2 + ["bpf_prog"] * 2)

    def test_a_pointer_to_a_string_of_the_kernels(self):
        self.assert_prints(["const char * a:8", "const char * b:8"], '"%s %s", REC->a, REC->b',
                           words(KERNEL + 8, KERNEL), "Begin ffffffff81000000", strings={KERNEL + 8: "Begin\\n"})

    def test_network_addresses_and_uuids(self):
        identity = uuid.UUID("0123abcd-4567-89ef-0a1b-2c3d4e5f6071")
        self.assert_prints(["u8 a[16]:16"], '"%pU %pUB %pUl %pM %pm %pMF %pMR %pi4 %pI4l %pI6"' + ", REC->a" * 10,
                           identity.bytes,
                           f"{identity} {str(identity).upper()} {uuid.UUID(bytes_le=identity.bytes)} "
                           "01:23:ab:cd:45:67 0123abcd4567 01-23-ab-cd-45-67 67:45:cd:ab:23:01 001.035.171.205 "
                           "205.171.35.1 0123:abcd:4567:89ef:0a1b:2c3d:4e5f:6071")
        for family, address, text in [(socket.AF_INET, "10.0.0.1", "10.0.0.1:443"),
                                      (socket.AF_INET6, "::ffff:1.2.3.4", "[::ffff:1.2.3.4]:443"),
                                      (socket.AF_INET6, "fe80::5efe:1.2.3.4", "[fe80::5efe:1.2.3.4]:443"),
                                      (socket.AF_INET6, "2001:db8::1", "[2001:db8::1]:443")]:
            flow = bytes(4 * (family == socket.AF_INET6))
            data = struct.pack("<H", family) + struct.pack(">H", 443) + flow + socket.inet_pton(family, address)
            self.assert_prints(["u8 a[28]:28"], '"%pISpc", REC->a', data.ljust(28, b"\0"), text)

    def test_dynamic_arrays(self):
        self.assert_prints(["__data_loc u32[] a:4"],
                           '"%s|%s|%d", __get_cpumask(a), __print_dynamic_array(a, sizeof(u32)), '
                           '((u16 *)__get_dynamic_array(a))[2]',
                           ints(8 << 16 | 12, 0x10F, 3), "00000003,0000010f|271 3|3")

    def test_text_from_a_format_or_a_field_stays_on_its_line(self):
        self.assert_prints(["char a[8]:8"], '"x\\n\\tforged %s%c", REC->a, 27', b"\x1b[2J\n\0\0\0",
                           "x\\x0a\\x09forged \\x1b[2J\\x0a\\x1b")

    def test_a_bad_format_costs_only_its_own_text(self):
        good = format_of("t:good", 300, ["int n:4"], '"half=%d", 100 / REC->n')
        bad = format_of("t:bad", 301, ["int n:4"], '"%d", ({ 1; })')
        lines, warnings = script([(good, ints(2)), (bad, ints(7)), (good, ints(0)), (good, ints(4))])
        self.assertEqual(lines, ["half=50", "n=7", "n=0", "half=25"])
        self.assertRegex(warnings, r"t:bad has syntax .* at its byte 8.*\[unusable-format\]")
        self.assertRegex(warnings, r"t:good leads to a division by zero.*\[unusable-format\]")

    def test_json_keeps_the_fields(self):
        form = format_of("t:e", 300, ["int n:4"], '"%s", REC->n ? "on" : "off"')
        [sample] = run_json_lines("script", "--json", "-", input=recording_of([(form, ints(1))]))
        self.assertEqual(sample["fields"]["n"], 1)
