"""repair on the corpus. tests/oracle has perf read the repaired form of the outside samples."""
import gzip
import random
import struct
import unittest

from support import EXAMPLE, perf, run, run_json, run_json_lines, scratch
from support.inputs.recordings import CORPUS, corpus_counts, data_range, samples_of, saved


def repair(path, *arguments, expect=0, **options):
    output = scratch() / "repaired.data"
    return output, run("repair", *arguments, "-o", output, path, expect=expect, **options).stderr.decode()


def script(path, fields="comm,tid,time,event,ip"):
    return perf("script", "-f", "-G", "-F", fields, "-i", path)


class Repair(unittest.TestCase):
    def test_a_stream_that_is_no_recording_is_refused_before_it_is_spooled(self):
        junk = random.Random(1).randbytes(4 << 20)
        for stream in junk, gzip.compress(junk, 0):
            _, said = repair("-", "--max-spool=1M", input=stream, expect=1)
            self.assertIn("not-perf-data", said)

    def test_streams_joined_by_cat_keep_their_samples_and_their_events(self):
        stream, count = (CORPUS / "pipe.data").read_bytes(), corpus_counts()["pipe.data"]
        repaired, _ = repair("-", input=stream * 3, expect=3)
        events = run_json("check", "--json", repaired, expect=0)["events"]
        self.assertEqual([event["samples"] for event in events], [count] * 3)
        self.assertEqual(len(script(repaired, "event").splitlines()), 3 * count)

    def test_the_result_is_complete_the_same_and_a_fixed_point(self):
        for name, count in corpus_counts().items():
            with self.subTest(name):
                repaired, _ = repair(CORPUS / name)
                self.assertEqual(run_json("check", "--json", repaired, expect=0)["samples"], count)
                self.assertEqual(samples_of(repaired, "--show-memory"), samples_of(CORPUS / name, "--show-memory"))
                self.assertEqual(repair(repaired)[0].read_bytes(), repaired.read_bytes())
                if count:
                    self.assertEqual(script(repaired), script(CORPUS / name))

    def test_it_says_what_it_changed(self):
        _, said = repair("-", input=gzip.compress((CORPUS / "pipe.data").read_bytes()))
        for words in ("removed the wrapper", "pipe mode into file mode", "instead of 128"):
            self.assertIn(words, said)

    def test_a_file_that_is_too_new_opens_in_old_perf(self):
        stream = (CORPUS / "pipe.data").read_bytes()
        size, attr_size = struct.unpack_from("<H4xI", stream, 22)
        attr = bytearray(stream[24:24 + attr_size] + bytes(200 - attr_size))
        struct.pack_into("<I", attr, 4, 200)
        ids = stream[24 + attr_size:16 + size]
        newer = (stream[:16] + struct.pack("<IHH", 64, 0, 208 + len(ids)) + attr + ids +
                 struct.pack("<IHHQ", 200, 0, 16, 0) + stream[16 + size:])
        repaired, said = repair(saved(newer))
        self.assertIn("dropped 1 TYPE_200 record", said)
        self.assertEqual(script(repaired), script(CORPUS / "pipe.data"))

    def test_counters_that_precede_their_attr_keep_their_values(self):
        tid_and_time, with_time_enabled, sample_id_all = 6, 1, 1 << 18
        attr = struct.pack("<IHHII5Q16x", 64, 0, 72, 1, 64, 0, 1, tid_and_time, with_time_enabled, sample_id_all)
        whole = struct.pack("<IHHiiQQ", 8, 0, 32, 1, 1, 1234, 5678)
        too_short = struct.pack("<IHHiiQ", 8, 0, 24, 1, 1, 99)
        repaired, said = repair(saved(b"PERFILE2" + struct.pack("<Q", 16) + whole + too_short + attr))
        self.assertEqual([record["read"] for record in run_json_lines("records", repaired)],
                         [{"enabled": 5678, "values": [{"value": 1234}]}])
        self.assertIn("dropped 1 READ record", said)
        self.assertEqual(repair(repaired)[0].read_bytes(), repaired.read_bytes())

    def test_part_of_an_attr_field_does_not_become_a_value(self):
        for size, needed in ((65, 64), (97, 64), (107, 64), (108, 112), (113, 64)):
            with self.subTest(size):
                attr = struct.pack("<IHHII56x", 64, 0, 8 + size, 1, size) + bytes(size - 65) + b"\1"
                repaired, said = repair(saved(b"PERFILE2" + struct.pack("<Q", 16) + attr))
                self.assertIn(f"attrs of {needed} bytes instead of {size}", said)
                self.assertEqual(repair(repaired)[0].read_bytes(), repaired.read_bytes())

    def test_tracepoints_whose_formats_are_lost_still_open(self):
        whole = (CORPUS / "tracepoint.data").read_bytes()
        repaired, said = repair(saved(whole[:data_range(whole).stop]), expect=3)
        self.assertIn("stand-ins", said)
        self.assertEqual(script(repaired, "comm,tid,time"), script(CORPUS / "tracepoint.data", "comm,tid,time"))

    def test_records_hides_stack_memory_unless_asked(self):
        samples = run_json_lines("records", "--type", "SAMPLE", CORPUS / "dwarf.data")
        self.assertEqual({("stack" in sample, "stack_size" in sample) for sample in samples}, {(False, True)})

    def test_nothing_is_written_when_the_attrs_are_lost(self):
        content = bytearray(EXAMPLE.read_bytes()[:30000])
        struct.pack_into("<Q", content, 32, 0)
        output, said = repair(saved(bytes(content)), expect=1)
        self.assertIn("attrs are lost", said)
        self.assertFalse(output.exists())
