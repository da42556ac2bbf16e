"""Real recordings, damaged in the ways that they are in the field."""
import gzip
import os
import select
import shutil
import signal
import struct
import subprocess
import time
import unittest

from support import EXAMPLE, PERFDECODE, need_program, need_recording, perf, run, run_json, scratch, shared
from support.inputs.recordings import CORPUS, SAMPLE, data_range, frames, samples_of, saved

RECORDING = EXAMPLE.read_bytes()
SAMPLE_FRAMES = [(offset, size) for kind, offset, size in frames(RECORDING) if kind == SAMPLE]
BUSY = ["sh", "-c", "while :; do :; done"]


def damage(content):
    """The verdict on a damaged recording, and its problems by code."""
    verdict = run_json("check", "--json", saved(content), expect=3)
    return verdict, {problem["code"]: problem for problem in verdict["problems"]}


def patched(content, offset, layout, *values):
    changed = bytearray(content)
    struct.pack_into(layout, changed, offset, *values)
    return bytes(changed)


class Damage(unittest.TestCase):
    def test_a_cut_keeps_the_whole_samples_and_names_the_event(self):
        offset, _ = SAMPLE_FRAMES[100]
        verdict, problems = damage(RECORDING[:offset + 20])
        self.assertEqual((verdict["samples"], verdict["events"][0]["name"]), (100, "cpu-clock:u"))
        self.assertEqual(problems["truncated-data"]["offset"], offset)

    def test_a_cut_in_the_features_keeps_the_whole_ones(self):
        verdict = run_json("summary", "--json", saved(RECORDING[:-100]), expect=3)
        self.assertEqual((verdict["samples"], verdict["machine"]["hostname"]), (len(SAMPLE_FRAMES), "example"))

    def test_a_cut_wrapper_keeps_what_it_still_holds(self):
        wrapped = gzip.compress(RECORDING, compresslevel=0)
        verdict, problems = damage(wrapped[:30000])
        content_size = problems["bad-wrapper"]["offset"]
        self.assertAlmostEqual(content_size, 30000, delta=32)
        self.assertEqual(verdict["samples"], sum(at + size <= content_size for at, size in SAMPLE_FRAMES))

    def test_a_wrong_checksum_is_damage(self):
        wrapped = gzip.compress(RECORDING)
        self.assertIn("bad-wrapper", damage(patched(wrapped, len(wrapped) - 8, "<I", 1))[1])

    def test_a_strict_stream_stops_at_its_wrong_checksum_and_not_before(self):
        stream = CORPUS / "pipe.data"
        wrapped = gzip.compress(stream.read_bytes())
        done = run("records", "--strict", saved(patched(wrapped, len(wrapped) - 8, "<I", 1)), expect=1)
        self.assertIn(b"[bad-wrapper]", done.stderr)
        self.assertEqual(done.stdout, run("records", stream).stdout)

    def test_a_bad_size_costs_one_record(self):
        originals = samples_of(EXAMPLE)
        offset, size = SAMPLE_FRAMES[50]
        onto_a_later_record = SAMPLE_FRAMES[60][0] - offset
        for bad_size in (0, 7, 16, size - 8, size + 1, size + 8, onto_a_later_record, 0xFFFF):
            with self.subTest(bad_size):
                content = patched(RECORDING, offset + 6, "<H", bad_size)
                problem = damage(content)[1]["skipped-bytes"]
                self.assertEqual((problem["offset"], problem["length"]), (offset, size))
                self.assertEqual(samples_of(saved(content)), originals[:50] + originals[51:])

    def test_a_bad_size_in_any_other_record_costs_no_sample(self):
        for kind, offset, size in frames(RECORDING):
            for bad_size in [] if kind == SAMPLE else (0, size + 4096, SAMPLE_FRAMES[9][0] - offset):
                if 0 <= bad_size < 1 << 16 and bad_size != size:
                    with self.subTest(kind=kind, bad_size=bad_size):
                        content = patched(RECORDING, offset + 6, "<H", bad_size)
                        self.assertEqual(damage(content)[0]["samples"], len(SAMPLE_FRAMES))

    def test_a_wrong_data_size_costs_no_sample(self):
        size = len(data_range(RECORDING))
        for wrong in (0, size // 2, size + 100000, 2**64 - 1):
            with self.subTest(wrong):
                self.assertEqual(damage(patched(RECORDING, 48, "<Q", wrong))[0]["samples"], len(SAMPLE_FRAMES))

    def test_each_hole_is_reported(self):
        content, holes = bytearray(RECORDING), []
        for first in (100, 200, 300):
            start, end = SAMPLE_FRAMES[first][0], SAMPLE_FRAMES[first + 10][0]
            content[start:end] = bytes(end - start)
            holes.append((start, end - start))
        verdict, _ = damage(bytes(content))
        self.assertEqual([(problem["offset"], problem["length"]) for problem in verdict["problems"]], holes)
        self.assertEqual(verdict["samples"], len(SAMPLE_FRAMES) - 30)

    def test_strict_stops_at_the_first_damage(self):
        content = patched(RECORDING, SAMPLE_FRAMES[50][0], "<Q", 0)
        verdict = run_json("check", "--json", "--strict", saved(content), expect=1)
        self.assertEqual((verdict["status"], verdict["samples"]), ("invalid", 50))

    def test_messages_in_a_pipe_cost_nothing(self):
        stream = (CORPUS / "pipe.data").read_bytes()
        message = b"Warning:\nProcessed 12 events and lost 1 chunks!\n\n[ perf record: Woken up 1 times ]\n"
        content = stream + message
        for _, offset, _ in reversed(list(frames(stream))[-40::2]):
            content = content[:offset] + message + content[offset:]
        self.assertEqual(samples_of("-", input=content, expect=3), samples_of(CORPUS / "pipe.data"))
        self.assertIn("perf's own messages", damage(content)[1]["skipped-bytes"]["message"])

    def test_a_broken_zstd_stream_gives_no_false_sample(self):
        whole = (CORPUS / "compressed.data").read_bytes()
        originals = samples_of(CORPUS / "compressed.data")
        _, offset, size = [frame for frame in frames(whole) if frame[0] == 81][1]
        for content in (whole[:offset] + bytes(size) + whole[offset + size:],
                        patched(whole, offset + 8, "<I", 0xFFFFFFFF)):
            self.assertIn("zstd-error", damage(content)[1])
            kept = samples_of(saved(content))
            self.assertTrue(0 < len(kept) < len(originals))
            self.assertEqual(kept, originals[:len(kept)])

    def test_a_directory_with_a_cut_part_or_a_gap(self):
        directory = scratch() / "perf.data"
        shutil.copytree(shared("recordings", "threads.data"), directory, copy_function=shutil.copyfile)
        directory.chmod(0o700)
        (directory / "data.0").unlink()
        os.truncate(directory / "data.1", (directory / "data.1").stat().st_size - 4)
        verdict = run_json("check", "--json", directory, expect=3)
        self.assertEqual([(problem["code"], problem["part"]) for problem in verdict["problems"]],
                         [("missing-parts", 0), ("truncated-record", 1)])
        self.assertEqual(verdict["samples"], 804)  # the last record is an EXIT

    def test_a_pipe_is_decoded_as_it_arrives(self):
        stream = (CORPUS / "pipe.data").read_bytes()
        first_end = next(offset + size for kind, offset, size in frames(stream) if kind == SAMPLE)
        with subprocess.Popen([PERFDECODE, "records", "--type", "SAMPLE", "-"], bufsize=0,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            process.stdin.write(stream[:first_end])
            self.assertTrue(select.select([process.stdout], [], [], 60)[0])
            self.assertIn(b'"SAMPLE"', process.stdout.readline())


class RealAccidents(unittest.TestCase):
    def assert_recovered(self, path):
        expected = sum(kind == SAMPLE for kind, _, _ in frames(path.read_bytes()))
        self.assertGreater(expected, 100)
        self.assertEqual(run_json("check", "--json", path, expect=3)["samples"], expected)
        repaired = scratch() / "repaired.data"
        run("repair", "-o", repaired, path, expect=3)
        self.assertEqual(len(perf("script", "-F", "tid", "-i", repaired).splitlines()), expected)

    def test_a_recorder_that_is_killed(self):
        need_recording()
        path = scratch() / "perf.data"
        command = [need_program("perf"), "record", "-q", "-N", "-e", "cpu-clock", "-m", "2", "-o", path, *BUSY]
        with subprocess.Popen(command, start_new_session=True) as recorder:
            deadline = time.monotonic() + 60
            while time.monotonic() < deadline and not (path.exists() and path.stat().st_size > 40000):
                time.sleep(0.02)
            os.killpg(recorder.pid, signal.SIGKILL)
        self.assert_recovered(path)

    def test_a_recorder_that_runs_out_of_space(self):
        need_recording()
        unshare = [need_program("unshare"), "--mount"] + ([] if os.geteuid() == 0 else ["--map-root-user"])
        small, path = scratch(), scratch() / "perf.data"
        if subprocess.run([*unshare, "mount", "-t", "tmpfs", "none", small], capture_output=True).returncode:
            self.skipTest("may not mount a tmpfs here")
        script = """mount -t tmpfs -o size=32k none "$1" && small=$1 copy=$2 && shift 2 &&
                    ! perf record -N -e cpu-clock -m 2 -o "$small/perf.data" "$@" && cp "$small/perf.data" "$copy" """
        done = subprocess.run([*unshare, "sh", "-c", script, "sh", small, path, "timeout", "60", *BUSY],
                              capture_output=True, check=True)
        self.assertIn(b"No space left", done.stderr)
        self.assert_recovered(path)
