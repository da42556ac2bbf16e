"""Names in ELF files of every class, byte order and linker, against readelf and objdump."""
import re
import unittest

from support import ROOT, scratch
from support.inputs.probe import build_id, functions, probe_file, tool

PROGRAM = ROOT / "tests" / "fixtures" / "stacks.c"
BARE = ROOT / "tests" / "fixtures" / "aarch64" / "library.c"
IBT = ["-fcf-protection", "-Wl,-z,ibtplt"]
X86_64 = [["cc", f"-fuse-ld={linker}", *flags] for linker in ("bfd", "gold", "lld", "mold")
          for flags in (["-pie"], ["-no-pie"], ["-Wl,-z,now"])]
X86_64 += [["cc", *IBT], ["cc", "-fuse-ld=lld", "-fcf-protection", "-Wl,-z,force-ibt"]]
AARCH64 = [["aarch64-linux-gnu-gcc"], ["aarch64-linux-gnu-gcc", "-no-pie", "-Wl,-z,force-bti"]]
I386 = [["i686-linux-gnu-gcc"], ["i686-linux-gnu-gcc", "-no-pie"]]
BIG_ENDIAN = [["sparc64-linux-gnu-gcc", f"-m{bits}", "-nostdlib", "-shared"] for bits in (32, 64)]


def build(command):
    path = scratch() / "program"
    source = BARE if "-nostdlib" in command else PROGRAM
    tool(*command, "-O1", "-fPIC", "-pthread", "-Wl,--build-id", source, "-o", path)
    return path


def binutil(command, name):
    return command[0].replace("gcc", name) if command[0] != "cc" else name


class Binutils(unittest.TestCase):
    built = [(command, build(command)) for command in X86_64 + AARCH64 + I386 + BIG_ENDIAN]

    def check_functions(self, path, folder):
        names = {}
        for name, addresses in functions(path).items():
            for address in addresses[0], addresses[-1]:
                names.setdefault(address, []).append(f"{name}+{address - addresses.start}")
        self.assertGreater(len(names), 3)
        for ours, aliases in zip(probe_file(path, names).names("--symbols", folder), names.values(),
                                 strict=True):
            self.assertIn(ours, aliases)

    def test_first_and_last_byte_of_every_function(self):
        for command, path in self.built:
            with self.subTest(command=command):
                self.check_functions(path, path.parent)

    def test_a_debug_file_alone_is_enough(self):
        for command, path in self.built:
            with self.subTest(command=command):
                folder, identity = scratch(), build_id(path).hex()
                debug = folder / ".build-id" / identity[:2] / f"{identity[2:]}.debug"
                debug.parent.mkdir(parents=True)
                tool(binutil(command, "objcopy"), "--only-keep-debug", path, debug)
                self.check_functions(path, folder)

    def test_plt_stubs(self):
        for command, path in self.built:
            if command in BIG_ENDIAN:
                continue
            with self.subTest(command=command):
                sections = ["-j.plt", "-j.plt.sec"] + ([] if command in I386 else ["-j.plt.got"])
                listing = tool(binutil(command, "objdump"), "-d", *sections, path)
                stubs = re.findall(r"^(\w+) <(\w+)[@$]plt(?:got)?>:", listing, re.M)
                self.assertGreater(len(stubs), 7)
                probe = probe_file(path, [int(address, 16) + 4 for address, _ in stubs])
                self.assertEqual(probe.names("--symbols", path.parent),
                                 [f"{name}@plt+4" for _, name in stubs])

    def test_plt_stubs_that_are_named_by_their_order(self):
        source = "void a(void), b(void), c(void);\nvoid calls(void) { c(); a(); b(); }\n"
        for target in "s390x-linux-gnu", "arm-linux-gnueabihf", "riscv64-linux-gnu":
            with self.subTest(target=target):
                path = scratch() / "library"
                tool("clang", f"--target={target}", "-fPIC", "-c", "-xc", "-", "-o", f"{path}.o",
                     text=source)
                tool(f"{target}-ld", "-shared", f"{path}.o", "-o", path)
                stubs = re.findall(r"^(\w+) <(\w+@plt)>:", tool(f"{target}-objdump", "-d", path), re.M)
                self.assertEqual(len(stubs), 3)
                probe = probe_file(path, [int(address, 16) for address, _ in stubs])
                self.assertEqual(probe.names("--symbols", path.parent),
                                 [f"{name}+0" for _, name in stubs])


if __name__ == "__main__":
    unittest.main()
