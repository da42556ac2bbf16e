"""The fuzzers' DWARF generator means by its files what llvm-symbolizer reads in them."""
import os
import unittest

from oracle.test_llvm_symbolizer import llvm_chains
from support import BUILD, scratch
from support.inputs.probe import tool

PROGRAMS = 40


class GeneratedDwarf(unittest.TestCase):
    def test_inlined_calls_files_and_lines(self):
        folder = scratch()
        for seed in range(PROGRAMS):
            with self.subTest(seed):
                path = folder / f"app{seed}"
                rows = [line.split("\t")
                        for line in tool(BUILD / "fuzzers" / "write_dwarf", str(seed), path).splitlines()]
                self.assertTrue(rows)
                for row, chain in zip(rows, llvm_chains(path, [int(row[0]) for row in rows]), strict=True):
                    expected = [frame.split() for frame in row[1:]]
                    self.assertEqual([(os.path.normpath(file), line) for _, file, line in chain],
                                     [(os.path.normpath(file), int(line)) for _, file, line in expected])
                    # The outermost name comes from the symbol table, if that has one.
                    self.assertEqual([frame[0] for frame in chain[:-1]], [frame[0] for frame in expected[:-1]])
