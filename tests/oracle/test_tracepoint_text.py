"""Tracepoints print as in perf: every format of this machine's kernel, and the published recordings."""
import json
import random
import re
import subprocess
import sys
import unittest

from support import need_program, need_recording, perf, run, scratch
from support.inputs.recordings import published
from support.inputs.tracepoints import Format, made_up_data, recording_of

LIST_FORMATS = """import json, pathlib
paths = sorted(pathlib.Path("/sys/kernel/tracing/events").glob("*/*/format"))
print(json.dumps([(path.parts[-3], path.read_text()) for path in paths]))"""


def formats_of_this_kernel():
    need_recording()
    mounted = 'mount -t tracefs tracefs /sys/kernel/tracing 2>/dev/null; exec "$@"'
    listed = subprocess.check_output([need_program("unshare"), "-m", "sh", "-c", mounted, "sh",
                                      sys.executable, "-c", LIST_FORMATS])
    return [Format(*each) for each in json.loads(listed) if each[0] != "ftrace"]


def texts(output):
    """Each sample's event and text. perf prints control characters as they are, and we spell them out."""
    parts = re.split(rb"(?m)^ *(\d+\.\d{9}): +(\w[\w-]*:\w+): ", output)[1:]
    return [(event.decode(), re.sub(rb"[^ -~]", lambda byte: b"\\x%02x" % byte[0][0], text.rstrip(b"\n")).decode())
            for event, text in zip(parts[1::3], parts[2::3])]


def compare(path):
    """Gives the events that perf can print, and an example for each of those that we print differently."""
    arguments = ["script", "--ns", "-F", "time,event,trace", "-i", path]
    theirs = texts(perf(*arguments, "--kallsyms=/dev/null", "-f"))
    ours = texts(run(*arguments).stdout)
    if [event for event, _ in ours] != [event for event, _ in theirs]:
        raise AssertionError(f"{path} has other samples: {len(ours)} against {len(theirs)}")
    pairs = [(event, text, other) for (event, text), (_, other) in zip(theirs, ours) if "FAILED TO PARSE" not in text]
    return {event for event, _, _ in pairs}, {event: (text, other) for event, text, other in pairs if text != other}


class TracepointText(unittest.TestCase):
    def assert_agrees(self, printed, differing, least):
        print(f"{len(printed) - len(differing)} of {len(printed)} formats print as in perf", *differing.items(),
              sep="\n")
        self.assertGreater(len(printed), least)
        self.assertLessEqual(len(differing), len(printed) / 100, differing)

    def test_every_format_of_this_kernel(self):
        chance, path = random.Random(1), scratch() / "formats.data"
        path.write_bytes(recording_of([(form, made_up_data(form, chance, 7)) for form in formats_of_this_kernel()]))
        self.assert_agrees(*compare(path), 500)

    def test_the_published_recordings(self):
        printed, differing = set(), {}
        for path, row in published():
            if row["perf61_exit"] == "0" and b'"fields"' in run("script", "--json", path).stdout:
                events, examples = compare(path)
                printed |= events
                differing |= examples
        self.assert_agrees(printed, differing, 3)
