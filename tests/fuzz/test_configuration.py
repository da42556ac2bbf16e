"""What no build checks: the workflows, the libraries' patches and the mutator's limits."""
import re
import shutil
import subprocess
import unittest

from support import BUILD, ROOT


def run(*command):
    return subprocess.run(command, cwd=ROOT, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)


class Configuration(unittest.TestCase):
    def test_workflows_pass_actionlint(self):
        program = shutil.which("actionlint") or shutil.which(BUILD / "actionlint/bin/actionlint")
        if not program:
            self.skipTest("needs actionlint, or micromamba to fetch it")
        workflows = sorted((ROOT / ".github" / "workflows").glob("*.yml"))
        self.assertTrue(workflows)
        done = run(program, *workflows)
        self.assertEqual(done.returncode, 0, done.stdout)

    def test_each_job_checks_out_before_it_builds(self):
        """ClusterFuzzLite's actions read `base_os_version` from the workspace. Without it, they run
        the fuzzers on an older system than the one that built them."""
        jobs = [job for path in (ROOT / ".github" / "workflows").glob("cflite_*.yml")
                for job in path.read_text().split("steps:")[1:]]
        self.assertTrue(jobs)
        for job in jobs:
            actions = re.findall(r"uses: (\S+)@", job)
            self.assertEqual(actions[:2], ["actions/checkout", "google/clusterfuzzlite/actions/build_fuzzers"])

    def test_the_libraries_have_their_distributions_patches(self):
        for library in ("bzip2", "libarchive", "xz-utils", "zstd"):
            with self.subTest(library):
                patches = BUILD / "sources" / library / "debian/patches"
                last = re.findall(r"^[^#\s]+", (patches / "series").read_text(), re.MULTILINE)[-1]
                done = run("patch", "--dry-run", "--reverse", "--force", "-p1", "-d", patches.parents[1],
                           "-i", patches / last)
                self.assertEqual(done.returncode, 0, done.stdout)

    def test_the_fuzzed_libarchive_is_no_older_than_the_one_that_we_link(self):
        fuzzed = re.search(r"\((.*?)\)", (BUILD / "sources/libarchive/debian/changelog").read_text())[1]
        linked = run("dpkg-query", "--show", "--showformat=${Version}", "libarchive-dev").stdout
        self.assertEqual(run("dpkg", "--compare-versions", fuzzed, "ge", linked).returncode, 0,
                         f"{fuzzed} is older than {linked}")

    def test_the_mutator_aims_at_every_named_limit(self):
        """Those above 64 KiB are beyond the length of a fuzzer's input."""
        table = re.search(r"limits\[\] = {(.*?)}", (ROOT / "fuzzers/mutator/limits.c").read_text(), re.DOTALL)
        aimed_at = set(map(int, table[1].split(",")))
        for source in (ROOT / "decoder").rglob("*.[ch]"):
            for name, number, shift in re.findall(
                    r"\b((?:PD_)?(?:MAX|MOST|LONGEST|LARGEST|DEEPEST|WIDEST)\w*) = (\d+)(?: << (\d+))?\s*[,}]",
                    source.read_text()):
                limit = int(number) << int(shift or 0)
                self.assertTrue(limit > 1 << 16 or limit in aimed_at, f"{name} = {limit} in {source}")
