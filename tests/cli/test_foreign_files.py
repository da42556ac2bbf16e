"""What people send in place of a recording is refused by name."""
import base64
import gzip
import unittest

from support import EXAMPLE, PERFDECODE, perf, run_json, scratch
from support.inputs import uploads
from support.inputs.recordings import CORPUS

RECORDING = EXAMPLE.read_bytes()


class ForeignFiles(unittest.TestCase):
    def assert_refused(self, content, code, words):
        with self.subTest(words):
            problem = run_json("check", "--json", "-", input=content, expect=1)["problems"][-1]
            self.assertEqual((problem["code"], problem["severity"]), (code, "fatal"))
            self.assertIn(words, problem["message"])

    def test_other_kinds_of_file(self):
        self.assert_refused(b"", "empty-input", "empty")
        self.assert_refused(PERFDECODE.read_bytes()[:4096], "not-perf-data", "ELF")
        self.assert_refused(b"<!DOCTYPE html><title>404</title>", "not-perf-data", "HTML")
        self.assert_refused(bytes(4096) + RECORDING[4096:], "not-perf-data", "zeros")

    def test_text_that_perf_prints(self):
        for arguments, words in ((["script"], "perf script"), (["script", "--header"], "perf script"),
                                 (["script", "--ns", "-G"], "perf script"),
                                 (["report", "--stdio"], "perf report")):
            self.assert_refused(perf(*arguments, "-f", "-i", EXAMPLE), "not-perf-data", words)

    def test_a_recording_that_was_compressed_twice_is_read(self):
        run_json("check", "--json", "-", input=gzip.compress(gzip.compress(RECORDING)), expect=0)

    def test_packings_that_are_not_read(self):
        for content, words in ((b"7z\xbc\xaf\x27\x1c\0\4", "7-Zip"), (b"Rar!\x1a\x07\0", "RAR"),
                               (base64.b64encode(RECORDING), "base64")):
            self.assert_refused(content, "unsupported-archive", words)

    def test_text_mode_transfers(self):
        for content, words in ((RECORDING.replace(b"\n", b"\r\n"), "CR LF"),
                               (RECORDING.decode("latin-1").encode("utf-16"), "Unicode text"),
                               (RECORDING.decode("latin-1").encode(), "UTF-8"),
                               (RECORDING.decode(errors="replace").encode(), "UTF-8"),
                               (RECORDING.replace(b"\0", b""), "zero bytes"),
                               (RECORDING.replace(b"\0", b" "), "zero bytes")):
            with self.subTest(words):
                verdict = run_json("check", "--json", "-", input=content)
                self.assertNotEqual(verdict["status"], "complete")
                messages = {problem["code"]: problem["message"] for problem in verdict["problems"]}
                self.assertIn(words, messages["text-mode-transfer"])

    def test_a_text_mode_transfer_is_named_in_a_stream_too(self):
        stream = (CORPUS / "pipe.data").read_bytes()
        changed = (stream + stream[16:] * 20).replace(b"\n", b"\r\n")
        self.assertGreater(len(changed), 128 << 10)
        for content in (changed, gzip.compress(changed)):
            verdict = run_json("check", "--json", "-", input=content)
            self.assertIn("text-mode-transfer", [problem["code"] for problem in verdict["problems"]])

    def test_a_cut_recording_that_happens_to_be_utf8_was_not_recoded(self):
        content = uploads.damaged(thread="éééé".encode())
        content = content.replace(uploads.PERIOD.to_bytes(8, "little"), (100).to_bytes(8, "little"))
        self.assertIn("éééé", content.decode())
        path = scratch() / "perf.data"
        path.write_bytes(content)
        verdict = run_json("check", "--json", path)
        self.assertEqual([problem["code"] for problem in verdict["problems"]], ["truncated-record"])
