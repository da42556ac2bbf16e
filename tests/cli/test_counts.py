"""Real recordings give the counts and the status that independent readers found."""
import gzip
import unittest

from support import run, run_json, shared
from support.inputs.recordings import CORPUS, corpus_counts, published, unusual


def codes(verdict):
    return [problem["code"] for problem in verdict["problems"]]


class Counts(unittest.TestCase):
    def test_the_corpus_from_a_file_a_pipe_and_a_wrapper(self):
        for name, samples in corpus_counts().items():
            content = (CORPUS / name).read_bytes()
            for way, verdict in {
                "file": run_json("check", "--json", CORPUS / name),
                "pipe": run_json("check", "--json", "-", input=content),
                "gzip": run_json("check", "--json", "-", input=gzip.compress(content)),
            }.items():
                with self.subTest(name=name, way=way):
                    self.assertEqual((verdict["status"], verdict["samples"]), ("complete", samples))
                    self.assertEqual(codes(verdict), [] if samples else ["no-samples"])

    def test_published_samples(self):
        self.assertEqual(len(published()), 83)
        for path, row in published():
            with self.subTest(path.name):
                verdict = run_json("summary", "--json", path)
                self.assertEqual(verdict["samples"], int(row["walker_samples"]))
                self.assertEqual(sum(verdict["records"].values()), int(row["walker_records"]))
                self.assertEqual(sum(event["samples"] for event in verdict["events"]), verdict["samples"])
                whole = row["walker_complete"] == "true"
                self.assertEqual(verdict["status"], "complete" if whole else "damaged")
                self.assertEqual(verdict["machine"].get("arch", "not recorded"), row["arch"])
                self.assertEqual(verdict["format"]["container"], row["mode"])

    def test_the_private_pipe_dialect_is_refused_by_name(self):
        path = shared("perf-data-samples", "google-perf_data_converter", "perf.data.piped.host-3.2")
        self.assertEqual(codes(run_json("check", "--json", path, expect=1)), ["foreign-dialect"])

    def test_unusual_recordings(self):
        self.assertEqual(len(unusual()), 14)
        for path, samples, status in unusual():
            with self.subTest(path.name):
                verdict = run_json("check", "--json", path, expect=0 if status == "complete" else 3)
                self.assertEqual((verdict["status"], verdict["samples"]), (status, samples))
                self.assertEqual(verdict["events"][0]["name"].startswith("sched"), "tracepoint" in path.name)
                for part, code in (("misframed", "misframed-chain"), ("killed", "unfinished-recording"),
                                   ("unflushed", "unflushed-tail")):
                    if part in path.name:
                        self.assertIn(code, codes(verdict))

    def test_the_data_file_of_a_directory_is_told_apart(self):
        done = run(shared("recordings", "threads.data", "data"), expect=1)
        self.assertIn(b"give the whole directory", done.stderr)
