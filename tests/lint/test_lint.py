"""Each linter over the whole tree. `./build.sh lint FILE...` does the same for a few files."""
import subprocess
import unittest

from support import ROOT


class Lint(unittest.TestCase):
    def lint(self, tool):
        done = subprocess.run([ROOT / "build.sh", "lint", "--tool", tool], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, 0, "\n" + done.stdout)

    def test_c_is_formatted(self):
        self.lint("clang-format")

    def test_c_passes_clang_tidy(self):
        self.lint("clang-tidy")

    def test_clang_has_no_warning(self):
        self.lint("clang")

    def test_shell_passes_shellcheck(self):
        self.lint("shellcheck")

    def test_python_passes_mypy(self):
        self.lint("mypy")

    def test_newer_python_passes_flake8(self):
        self.lint("flake8")

    def test_newer_javascript_passes_eslint(self):
        self.lint("eslint")

    def test_the_list_of_older_files_has_followed_each_move(self):
        lines = (ROOT / "tests/lint/older-files").read_text().splitlines()
        self.assertEqual([line for line in lines if not line.startswith("#") and not (ROOT / line).exists()], [],
                         "change or remove these lines of tests/lint/older-files")
