"""The fields of outside recordings agree with `perf report -D`, where Debian's perf reads them."""
import unittest

from support.inputs.recordings import published, unusual
from support.outputs.perf_dump import facts_from_perf, facts_from_us

# Where perf shows only a part of the file, that part must agree.
PERF_SHOWS_LESS = {
    "private-record-types": "it stops at simpleperf's first own record",
    "lbr-callstack": "it prints a call stack instead of the branches",
    "perf.data.piped.intel_pt-4.14": "it stops before the end of this pipe",
}


class PublishedFields(unittest.TestCase):
    def test_published_samples(self):
        for path, row in published():
            if row["perf61_exit"] != "0" or row["walker_complete"] != "true":
                continue
            with self.subTest(path.name):
                theirs, ours = facts_from_perf(path), facts_from_us(path)
                if path.name == "perf.data.true.v2":
                    # Its MMAP2 records have no `prot` and `flags`, so perf loses 8 bytes of each name.
                    names = [fact[-1] for fact in ours if fact[1] == "MMAP2"]
                    self.assertLessEqual({"[stack]", "/usr/bin/true"}, set(names))
                    for facts in (theirs, ours):
                        for fact in [fact for fact in facts if fact[1] == "MMAP2"]:
                            facts[fact[:-1]] += facts.pop(fact)
                self.assertEqual(theirs - ours, {})
                if not PERF_SHOWS_LESS.keys() & {path.name, *row["traits"].split(",")}:
                    self.assertEqual(ours - theirs, {})

    def test_big_endian_recordings(self):
        for path, _, _ in unusual():
            if path.name.startswith("big-endian"):
                with self.subTest(path.name):
                    self.assertEqual(facts_from_us(path), facts_from_perf(path))
