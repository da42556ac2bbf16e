"""Pieces of a `perf record --threads` directory, and a recording with no event."""
import bz2
import gzip
import lzma
import struct
import unittest

from support import run, run_json
from support.inputs.bundles import as_file, as_tar, zstd
from support.inputs.synthetic import Event, as_directory, compressed, record, words

EVENT = Event()
PART = b"".join(EVENT.sample(time) for time in range(1, 101))
ID_INDEX, SCHEDSTAT_CPU = 69, 85


def check(path, expect):
    result = run_json("check", "--json", path, expect=expect)
    return result["samples"], {problem["code"]: problem["message"] for problem in result["problems"]}


class Parts(unittest.TestCase):
    def test_the_last_parts_are_missed(self):
        index = record(ID_INDEX, words(4) + b"".join(words(1, buffer, buffer, 100) for buffer in range(4)))
        self.assertEqual(check(as_directory([EVENT], [index], [PART] * 4), expect=0), (400, {}))
        for kept in 1, 3:
            folder = as_directory([EVENT], [index], [PART] * kept)
            packed = as_tar({f"perf.data/{path.name}": path.read_bytes() for path in folder.iterdir()})
            for path in folder, as_file("case.tar", packed):
                samples, problems = check(path, expect=3)
                self.assertEqual(samples, 100 * kept)
                self.assertIn(f"lacks {4 - kept} of its parts, from data.{kept} on", problems["missing-parts"])
                run("folded", path, expect=3)

    def test_a_lone_part_is_named_as_one(self):
        big_endian = struct.pack(">IHH2Q", 9, 2, 24, 0x401000, 7) * 100
        for part in PART, compressed(PART), big_endian:
            for pack in bytes, gzip.compress, bz2.compress, lzma.compress, zstd, lambda data: as_tar({"data.3": data}):
                message = check(as_file("sent", pack(part)), expect=1)[1]["not-perf-data"]
                self.assertRegex(message, "part.*--threads.*whole directory")

    def test_other_data_is_no_part(self):
        for data in PART[:8] + b"\xff" * 2000, b"\1\0\0\0" * 500:
            self.assertIn("unknown kind", check(as_file("data.3", data), expect=1)[1]["not-perf-data"])


class NoEvents(unittest.TestCase):
    @staticmethod
    def without_attrs(data):
        return as_file("perf.data", b"PERFILE2" + words(104, 160, 104, 0, 104, len(data), 0, 0) + bytes(32) + data)

    def test_scheduler_statistics_need_none(self):
        path = self.without_attrs(record(SCHEDSTAT_CPU, words(4295) + struct.pack("<IH50x", 0, 17)) * 2)
        self.assertIn("perf sched stats", check(path, expect=0)[1]["no-samples"])
        for command in "summary", "records", "report":
            run(command, path, expect=0)
        self.assertIn(b"is sound and has no events", run("repair", "-o", path.with_name("out"), path).stderr)

    def test_other_records_do(self):
        self.assertIn("bad-section", check(self.without_attrs(EVENT.execs(100, "app")), expect=3)[1])
