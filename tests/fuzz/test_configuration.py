"""What no build checks: the workflows and the libraries' patches."""
import re
import shutil
import subprocess
import unittest

from runner.__main__ import all_suites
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

    def test_the_workflow_runs_each_suite_once(self):
        matrix = re.search(r"\n +suites:\n((?: +- .*\n)+)", (ROOT / ".github/workflows/test.yml").read_text())[1]
        self.assertCountEqual([word for word in matrix.split() if word != "-"], all_suites())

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
