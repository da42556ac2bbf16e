"""A hint about symbols names only options that would be news, and that the command takes."""
import re
import unittest

from support import run, scratch
from support.inputs.bundles import as_file, as_tar
from support.inputs.probe import BASE, Probe

KERNEL = 0xFFFFFFFF81000000
PROBE = Probe()
PROBE.map("/no/such/lib.so", BASE, 0x1000)
PROBE.map("[kernel.kallsyms]_text", KERNEL, 0x1000, KERNEL, b"no such kernel", kernel=True)
PROBE.sample(BASE)
PROBE.sample(KERNEL, kernel=True)


def hinted(*arguments, content=PROBE.file()):
    done = run(*arguments, "-", input=content)
    return set(re.findall(r"--(?:symbols|kallsyms|local|debuginfod)", (done.stdout + done.stderr).decode()))


class Hints(unittest.TestCase):
    def test_no_option_that_was_passed(self):
        for command, named in ("summary", {"--symbols", "--kallsyms", "--local"}), ("folded", {"--symbols", "--local"}):
            self.assertEqual(hinted(command), named)
            for passed in ["--symbols", scratch()], ["--kallsyms", as_file("kallsyms", b"")], ["--local"]:
                self.assertEqual(hinted(command, *passed), named - {passed[0]})

    def test_no_option_of_another_command(self):
        symbols_alone = as_tar({"lib.so": b"\x7fELF"})
        self.assertEqual(hinted("report", content=symbols_alone), {"--symbols"})
        for command in "records", "check":
            self.assertEqual(hinted(command, content=symbols_alone), set())

    def test_no_option_where_no_file_would_help(self):
        unmapped = Probe()
        unmapped.sample(BASE)
        self.assertEqual(hinted("summary", content=unmapped.file()), set())


if __name__ == "__main__":
    unittest.main()
