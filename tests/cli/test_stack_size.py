"""The library keeps to the two stack sizes that docs/library.md gives."""
import resource
import unittest

from support import ROOT, run, run_text
from support.drivers.stand_in import SANITIZED
from support.inputs.probe import BASE, parse_script, tool
from support.inputs.recordings import CORPUS
from support.inputs.simpleperf import ELF, FILE2, new_entry, simpleperf

MIN_STACK, FULL_STACK = 256 << 10, 4 << 20


def with_stack(size):
    size += 256 << 10 if SANITIZED else 0  # a sanitizer's frames are larger
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_STACK, (size, size))}


def shown(names, stack):
    """What `script` calls each of these symbols, embedded in a recording."""
    probe = simpleperf(FILE2, b"".join(new_entry(f"/{i}", ELF, 0, 16, 0, name.encode())
                                       for i, name in enumerate(names)))
    for i in range(len(names)):
        probe.map(f"/{i}", BASE + i * 4096, 4096)
        probe.sample(BASE + i * 4096 + 16)
    text = run_text("script", "-", input=probe.file(), **with_stack(stack))
    return [frames[0].name for frames in parse_script(text)]


def hostile_names():
    for n in 40, 60, 80, 120, 240, 330, 500, 1000, 3000:
        for opening, closing in (("P", ""), ("i", ""), ("PF", "vE"), ("A_", ""), ("J", "E"), ("1aI", "E"),
                                 ("Mi", ""), ("Dp", "")):
            yield f"_Z1fI{opening * n}i{closing * n}Evv"
        yield f"_Z1fIX{'ng' * n}Li1EEEvv"
        yield f"_ZN{'1a' * n}Ev"
        yield f"_ZZ1fIiEv{'1aIE' * (n // 2)}{'RT_' * (n // 2)}E1g"
        yield f"_ZZ1fI{'P' * n}iEv{'P' * n}T_E1g"
        yield f"_RIC1a{'R' * n}aE"
        yield f"_R{'I' * n}C1a{'E' * n}"
        yield f"_R{'Nv' * n}C1a{'1b' * n}"
    yield from ("_RNvB_1a", "_RIC1aB_E", "_RIC1aTB3_EE", "_RIC1aFB3_EuE", "_RIC1aDB_EL_E", "_RMC1aB_")


class StackSize(unittest.TestCase):
    def test_hostile_names(self):
        names = list(hostile_names())
        for stack in MIN_STACK, FULL_STACK:
            with self.subTest(stack):
                self.assertEqual(sum(map(bool, shown(names, stack))), len(names))

    def test_only_a_name_that_is_long_before_its_parameters_needs_the_full_stack(self):
        names = ["_ZN3app4workE" + "P6Widget" * 100, "_ZN" + "6widget" * 100 + "Ev",
                 "_Z251" + "f" * 251 + "IiEvv"]
        readable = tool("c++filt", "-p", *names).splitlines()
        self.assertEqual(shown(names, FULL_STACK), readable)
        self.assertEqual(shown(names, MIN_STACK), readable[:1] + names[1:])

    def test_every_command(self):
        symbols = "--symbols", ROOT / "corpus" / "symbols"
        for command in (["summary"], ["check"], ["records"], ["repair"], ["script", *symbols],
                        ["folded", *symbols], ["report", *symbols], ["pprof", *symbols],
                        ["flamegraph", *symbols]):
            for name in "dwarf.data", "compressed.data", "tracepoint.data":
                run(*command, CORPUS / name, expect=0, **with_stack(MIN_STACK))
