"""Firefox Profiler's own importer finds every sample in what the manual's command prints."""
import json
import os
import re
import shlex
import subprocess
import unittest

from support import BUILD, ROOT, need_program, run, scratch
from support.inputs.synthetic import CALLCHAIN, PLAIN, SECOND, TEXT, USER_CONTEXT, Event, as_file

PROFILER = BUILD / "node" / "node_modules" / ".bin" / "profiler-cli"
SAMPLES = 25

# `load` gives up on its daemon after half a second, but the daemon goes on.
SESSION = """"$0" load profile.txt >&2
for try in $(seq 50); do "$0" thread select t-0 >&2 && break; sleep 0.2; done
"$0" thread info --json"""


class FirefoxProfiler(unittest.TestCase):
    def imported_thread(self, fields):
        event, folder = Event(fields=fields), scratch()
        samples = (event.sample(SECOND + 10**6 * i, chain=[USER_CONTEXT, TEXT, TEXT + 9]) for i in range(SAMPLES))
        (folder / "perf.data").write_bytes(as_file([event], [event.execs(100, "app"), *samples]))
        manual = (ROOT / "docs" / "commands.md").read_text()
        command = re.search(r"^perfdecode (.*) > for-firefox-profiler.txt$", manual, re.M)[1]
        (folder / "profile.txt").write_bytes(run(*shlex.split(command), cwd=folder, expect=0).stdout)
        # With no network, it cannot ask Mozilla's symbol server. The daemon ends with its namespace.
        done = subprocess.run([need_program("unshare"), "--map-root-user", "--net", "--pid", "--fork", "--kill-child",
                               "sh", "-c", SESSION, PROFILER],
                              cwd=folder, env=os.environ | {"HOME": str(folder)}, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        thread = json.loads(done.stdout)
        return thread["name"], thread["tid"], thread["sampleCount"]

    def test_with_callchains(self):
        self.assertEqual(self.imported_thread(PLAIN | CALLCHAIN), ("app", 100, SAMPLES))

    def test_without(self):
        self.assertEqual(self.imported_thread(PLAIN), ("app", 100, SAMPLES))
