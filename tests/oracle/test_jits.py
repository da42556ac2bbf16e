"""Real JITs. The program's source, or a plain reading of the JIT's map, says what is right."""
import os
import pathlib
import re
import unittest

from support import need_program, perf, record, run_json, run_text, scratch
from support.inputs.probe import tool

STEPS = "".join(f"a += {number};\n" for number in range(8))
LOOP_ON_LINE_11 = (f"volatile long a;\nint main(void) {{\n{STEPS}"
                   f"for (long i = 4e8; i; i--) a = i;\n{STEPS}return 0; }}\n")

# Each fiftieth function is large, and takes the place of many small ones that were collected.
CHURN = """for (let n = 1; n <= 2000; n++) {
    const body = 's = (s * 31 + i) % 1000003;'.repeat(n % 50 ? 1 + n % 3 : 200);
    const f = eval(`(function f${n}() { let s = 0; for (let i = 0; i < 500; i++) { ${body} } return s; })`);
    for (let i = 0; i < 20; i++) f();
    if (n % 100 == 0) gc();
}"""


class Jits(unittest.TestCase):
    def setUp(self):
        self.folder = scratch()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)

    def test_llvms_lines_before_and_after_perf_inject(self):
        pathlib.Path("loop.c").write_text(LOOP_ON_LINE_11)
        tool(need_program("clang"), "-O1", "-g", "-S", "-emit-llvm", "loop.c")
        recording = record("-k", "mono", "-e", "cpu-clock:u", "--", "env", f"JITDUMPDIR={self.folder}",
                           need_program("lli"), "-jit-kind=mcjit", "loop.ll")
        perf("inject", "--jit", "-i", recording, "-o", "injected.data")
        for data in recording, "injected.data":
            hottest = run_json("report", "--json", "--local", "--sort=line", data)["rows"][0]
            self.assertEqual((pathlib.Path(hottest["file"]).name, hottest["line"]), ("loop.c", 11))

    def test_the_last_line_of_nodes_map_names_each_address(self):
        recording = record("-e", "cpu-clock:u", "-F", "4000", "--", need_program("node"), "--expose-gc",
                           "--perf-basic-prof", "-e", CHURN)
        samples = re.findall(r"^ *(\d+) +([0-9a-f]+) (.*) \(/tmp/perf-\d+\.map\)$",
                             run_text("script", "--local", "-F", "pid,ip,sym,dso", recording), re.M)
        path = pathlib.Path(f"/tmp/perf-{samples[0][0]}.map")
        self.addCleanup(path.unlink)
        lines = [(range(int(start, 16), int(start, 16) + int(size, 16)), name.rstrip())
                 for start, size, name in (line.split(" ", 2) for line in path.read_text().splitlines())]
        reused = 0
        for _, address, name in samples:
            names = [name for code, name in lines if int(address, 16) in code]
            self.assertEqual(name, names[-1] if names else "[unknown]")
            reused += len(names) > 1
        self.assertGreater(reused, 0)


if __name__ == "__main__":
    unittest.main()
