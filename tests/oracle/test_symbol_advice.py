"""Does for real recordings what `summary` says to ask of the sender, and expects names."""
import os
import pathlib
import unittest

from support import need_recording, perf, run_json, scratch
from support.inputs.bundles import as_tar
from support.inputs.probe import tool

SOURCE = "int main(void) { for (volatile long i = 0; i < 100000000; i++) continue; }"


class Advice(unittest.TestCase):
    def follow(self, *options):
        need_recording()
        folder = scratch()
        program, recording = folder / "app", folder / "perf.data"
        sender = {"cwd": folder, "env": os.environ | {"HOME": str(folder)}}
        tool("cc", "-Wl,--build-id", "-xc", "-", "-o", program, text=SOURCE)
        perf("record", "-e", "cpu-clock:u", "-o", recording, *options, program, **sender)
        gap = run_json("summary", "--json", recording)["missing_symbols"][0]
        if "`perf archive`" in gap["ask_for"]:
            perf("archive", **sender)
            asked = folder / "perf.data.tar.bz2"
        else:
            self.assertIn("the file itself", gap["ask_for"])
            asked = pathlib.Path(gap["module"])
        sent = as_tar({path.name: path.read_bytes() for path in (recording, asked)})
        self.assertEqual(run_json("report", "--json", "-", input=sent)["functions"][0]["name"], "main")
        return asked.name

    def test_perf_archive_after_a_plain_recording(self):
        self.assertEqual(self.follow(), "perf.data.tar.bz2")

    def test_the_file_itself_where_perf_fills_no_cache(self):
        for option in "--buildid-mmap", "-N", "-gN", "--no-buildid-cache", "-B", "-z":
            with self.subTest(option):
                self.assertEqual(self.follow(option), "app")


if __name__ == "__main__":
    unittest.main()
