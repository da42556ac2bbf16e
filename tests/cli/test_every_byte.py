"""The verdict accounts for every byte, and a wrong header field costs no sample."""
import gzip
import random
import struct
import unittest

from support import EXAMPLE, run, run_json, scratch
from support.inputs.recordings import CORPUS, corpus_counts, data_range, frames, saved

FILE, PIPE = EXAMPLE.read_bytes(), (CORPUS / "pipe.data").read_bytes()
IN_FILE, IN_PIPE = corpus_counts()["example.data"], corpus_counts()["pipe.data"]
WARNING = "WARNING: Kernel address maps are restricted \u2014 check kptr_restrict.\n\n".encode()


def check(content, expect=3):
    return run_json("check", "--json", saved(content), expect=expect)


def places(verdict):
    return [(problem["code"], problem["offset"]) for problem in verdict["problems"]]


def with_word(content, offset, value):
    return content[:offset] + struct.pack("<Q", value) + content[offset + 8:]


class EveryByte(unittest.TestCase):
    def assert_saves(self, content, samples):
        self.assertEqual(check(content)["samples"], samples)
        repaired = scratch() / "repaired.data"
        run("repair", "-o", repaired, saved(content), expect=3)
        self.assertEqual(check(repaired.read_bytes(), expect=0)["samples"], samples)

    def test_a_recording_that_is_not_read_is_named_with_its_offset(self):
        for first, second, samples in (FILE, FILE, IN_FILE), (FILE, PIPE, IN_FILE), (PIPE, FILE, IN_PIPE):
            for content in first + second, gzip.compress(first) + gzip.compress(second):
                self.assertEqual(places(check(content)), [("joined-recordings", len(first))])
                self.assert_saves(content, samples)

    def test_joined_streams_keep_their_own_events(self):
        for between in b"", b"[ perf record: Woken up 1 times ]\n" + WARNING, bytes(100):
            verdict = check(PIPE + between + PIPE)
            self.assertEqual([event["samples"] for event in verdict["events"]], [IN_PIPE, IN_PIPE])

    def test_a_stream_behind_a_cut_one_adds_nothing_to_its_event(self):
        _, offset, size = [frame for frame in frames(PIPE) if frame[0] == 9][-1]
        for kept in range(8, size, 4):
            with self.subTest(kept):
                self.assertIn(check(PIPE[:offset + kept] + PIPE)["events"][0]["samples"], (IN_PIPE - 1, IN_PIPE))

    def test_junk_behind_the_end_is_damage_and_zeros_are_a_warning(self):
        junk = check(FILE + random.Random(1).randbytes(200000))
        self.assertEqual((places(junk), junk["problems"][0]["length"]), ([("stray-bytes", len(FILE))], 200000))
        self.assertEqual(places(check(FILE + bytes(4096), expect=0)), [("trailing-padding", len(FILE))])

    def test_junk_between_sections_is_damage(self):
        table = data_range(FILE).stop
        entry = table + 16 * (bin(int.from_bytes(FILE[72:104], "little")).count("1") - 1)
        offset = struct.unpack_from("<Q", FILE, entry)[0]
        content = with_word(FILE[:offset] + b"\xee" * 64 + FILE[offset:], entry, offset + 64)
        self.assertEqual(places(check(content)), [("stray-bytes", offset)])

    def test_text_before_a_pipe_header_costs_no_sample(self):
        for text in b"\n", WARNING, WARNING * 300:
            self.assert_saves(text + PIPE, IN_PIPE)
            self.assertEqual(run_json("check", "--json", "-", input=text + PIPE, expect=3)["samples"], IN_PIPE)

    def test_a_wrong_data_offset_or_size_costs_no_sample(self):
        for name in "example.data", "compressed.data":
            content = (CORPUS / name).read_bytes()
            for field in 40, 48:
                right = struct.unpack_from("<Q", content, field)[0]
                flips = [right ^ 1 << bit for bit in (*range(17), 24, 63)]
                for wrong in [right - 16, right + 16, *flips] + [0] * (field == 40):
                    with self.subTest(name=name, field=field, wrong=wrong):
                        verdict = check(with_word(content, field, wrong))
                        self.assertEqual((verdict["samples"], places(verdict)),
                                         (corpus_counts()[name], [("bad-section", field)]))
        self.assert_saves(with_word(FILE, 40, 0), IN_FILE)

    def test_a_stalled_zstd_block_is_damage(self):
        content = bytearray((CORPUS / "compressed.data").read_bytes())
        _, offset, _ = [frame for frame in frames(content) if frame[0] == 81][1]
        content[offset + 10] ^= 4  # the block grows by 32 KiB, which is more than the file has
        self.assertIn("never ends", check(bytes(content))["problems"][0]["message"])

    def test_a_text_mode_transfer_is_named_first(self):
        problems = check(PIPE.replace(b"\n", b"\r\n"))["problems"]
        self.assertGreater(len(problems), 1)
        self.assertEqual(problems[0]["code"], "text-mode-transfer")

    def test_problems_of_one_code_keep_their_messages(self):
        attrs_size, data_size = struct.unpack_from("<Q8xQ", FILE, 32)
        verdict = check(with_word(with_word(FILE, 32, attrs_size + 1), 48, data_size // 2))
        self.assertEqual(places(verdict), [("bad-section", 32), ("bad-section", 48)])
