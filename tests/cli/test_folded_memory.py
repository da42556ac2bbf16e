"""folded holds no line, so it fits in whatever memory a flame graph does."""
import random
import unittest

from support import run
from support.inputs.stories import Program


class FoldedMemory(unittest.TestCase):
    def test_many_deep_stacks(self):
        program, choices = Program(), random.Random(1)
        names = [f"f{number}" for number in range(40)]
        outer = ";".join(choices.choices(names, k=100))
        stacks = {f"{outer};{';'.join(choices.choices(names, k=5))}" for _ in range(20_000)}
        for stack in sorted(stacks):
            program.run(stack)
        path = program.bundle()
        least = next(limit for limit in (f"--max-memory={size}M" for size in range(8, 99, 2))
                     if run("flamegraph", limit, path).returncode == 0)
        self.assertEqual(run("folded", least, path, expect=0).stdout.decode().splitlines(),
                         sorted(f"app;{stack} 1000" for stack in stacks))
