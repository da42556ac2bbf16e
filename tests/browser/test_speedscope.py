"""speedscope imports `script` and `folded`, and shows the shares that the recording was given."""
import base64
import json
import re
import unittest

from support import BUILD, run, scratch
from support.drivers.browser import Browser
from support.inputs.probe import PID, Probe

SPEEDSCOPE = BUILD / "node" / "node_modules" / "speedscope" / "dist" / "release" / "index.html"
CODE = 0x9000
PERCENT = {"parse": 50, "std::sort<int, bool (*)(int)>": 30, "LazyCompile:~a b[1]": 20}
TABLE = ("(rows => rows.length > 2 && rows)([...document.querySelectorAll('tr:has(td)')]"
         ".map(row => [...row.cells].map(cell => cell.innerText.trim())))")


class Speedscope(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)
        cls.symbols = scratch()
        (cls.symbols / f"perf-{PID}.map").write_text(
            "".join(f"{CODE + 16 * i:x} 10 {name}\n" for i, name in enumerate(PERCENT)))
        cls.probe = Probe(timed=True)
        cls.probe.map("//anon", CODE, 0x1000)
        for i, percent in enumerate(PERCENT.values()):
            for _ in range(10 * percent):
                cls.probe.sample(CODE + 16 * i)

    def own_shares(self, command, file_name):
        """From the table of the Sandwich view, whose cells read like "500 (50%)"."""
        text = run(command, "--symbols", self.symbols, "-", input=self.probe.file(), expect=0).stdout
        loader = scratch() / "load.js"
        loader.write_text(f"speedscope.loadFileFromBase64({json.dumps(file_name)}, "
                          f"{json.dumps(base64.b64encode(text).decode())})")
        self.browser.open("about:blank")
        self.browser.open(f"{SPEEDSCOPE.as_uri()}#localProfilePath={loader}&view=sandwich")
        return {name: (weight, round(float(percent)))
                for _, own, name in self.browser.wait_for(TABLE)
                for weight, percent in re.findall(r"(\S+) \(([\d.]+)%\)", own)}

    def test_folded(self):
        shares = self.own_shares("folded", "stacks.txt")
        for name, percent in PERCENT.items():
            self.assertEqual(shares[name], (str(10 * percent), percent))

    def test_script(self):
        """The samples are a millisecond apart, and speedscope weighs them by time."""
        shares = self.own_shares("script", "stacks.perf")
        self.assertEqual({name: percent for name, (_, percent) in shares.items()}, PERCENT)
