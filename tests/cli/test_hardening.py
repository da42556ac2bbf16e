"""How the executables were built, as binutils sees it."""
import subprocess
import unittest

from support import BUILD, need_program
from support.drivers.stand_in import SANITIZED


def readelf(name):
    return subprocess.check_output([need_program("readelf"), "--wide", "--file-header", "--segments",
                                    "--dynamic", "--symbols", BUILD / name], text=True)


class Hardening(unittest.TestCase):
    def test_both_executables(self):
        for name in ("perfdecode", "perfdecode-serve"):
            text = readelf(name)
            for wanted in (r"Type: +DYN", r"FLAGS_1.* NOW.* PIE", "GNU_RELRO", r"GNU_STACK.* RW  0x"):
                self.assertRegex(text, wanted, name)
            self.assertNotRegex(text, r"LOAD.* RWE |TEXTREL")

    def test_our_own_code_has_canaries_and_checked_calls(self):
        """The static C library has both symbols anyway, so this looks at what our objects call."""
        for archive in ("decoder/libpd_decoder.a", "sandbox/libpd_supervisor.a"):
            text = readelf(archive)
            self.assertRegex(text, r"UND __stack_chk_fail")
            if not SANITIZED:
                self.assertRegex(text, r"UND __\w+printf_chk")

    def test_a_release_is_static_and_has_no_sanitizer_rule(self):
        text = readelf("perfdecode")
        for word in ("INTERP", "(NEEDED)", "__sanitizer_set_report_fd"):
            self.assertEqual(word in text, SANITIZED, word)
