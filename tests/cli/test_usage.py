"""The command line's words, and that the manual and the completion know all of them."""
import re
import shutil
import subprocess
import unittest

from support import BUILD, EXAMPLE, PERFDECODE, ROOT, run, run_json, run_text, scratch

COMMANDS = ["summary", "check", "records", "repair", "script", "folded", "report", "pprof", "flamegraph", "diff",
            "buildid-list", "pack"]


def options_in(text):
    return set(re.findall(r"(?m)^ +(?:-\w, )?(--[a-z-]+)", text))


class Usage(unittest.TestCase):
    def test_version(self):
        self.assertRegex(run_text("--version"), r"\Aperfdecode \d+\.\d+\.\d+\n\Z")

    def test_help_lists_what_each_command_takes(self):
        everything = options_in(run_text("--help"))
        for command in COMMANDS:
            text = run_text(command, "--help")
            self.assertEqual(text, run_text("help", command))
            for option in everything - options_in(text):
                self.assertIn(b"does not take", run(command, option, "1", "x", expect=2).stderr)

    def test_wrong_usage(self):
        for words, said in (([], "usage:"), (["check"], "name a recording"),
                            (["--jsno", "x"], "no option --jsno"), (["-x", "x"], "no option -x"),
                            (["sumary", "x"], "no command sumary"), (["report", "x", "y"], "one input"),
                            (["folded", "x", "y", "z"], "at most two"),
                            (["x", "--max-time"], "needs a value"), (["--json=2", "x"], "no value"),
                            (["--json", "--max-memory=lots", "x"], "needs a size"),
                            (["-o", "a", "-ob", "x"], "only once"), (["check", "-", "-"], "only once"),
                            (["--symbols", "/nonexistent", "x"], "No such file"),
                            (["--kallsyms", "/", "x"], "not a regular file"),
                            (["--\x1b[2J", "x"], "--\\x1b[2J")):
            with self.subTest(words):
                done = run(*words, expect=2)
                self.assertEqual(done.stdout, b"")
                self.assertIn(said, done.stderr.decode())

    def test_a_hint_is_about_the_flag_of_that_command_of_perf(self):
        """The meanings are those of `perf COMMAND -h`."""
        hints, unsaids = "", set()
        for words, said, unsaid in (("diff -s x.py", "needs keys", "script"), ("script -s x.py", "the script", "keys"),
                                    ("diff -C bash", "--comm", "--cpu"), ("report -C 1", "--cpu", "--comm"),
                                    ("diff -c ratio", "--json", "--comm"), ("diff -p", "--json", "callers"),
                                    ("script -g python", "the script", "callers"), ("script -d", "-d", "--sort"),
                                    ("diff -F", "take -F", "--fields"), ("check -C 1", "-C", "--cpu"),
                                    ("report -q --json", "leave it out", "--json"),
                                    ("report --symbols=main", "names of functions", "use ")):
            with self.subTest(words):
                message = run(*words.split(), EXAMPLE, expect=2, cwd=scratch()).stderr.decode().splitlines()[0]
                self.assertIn(said, message)
                self.assertNotIn(unsaid, message)
                hints += message
                unsaids.add(unsaid)
        hints += run("report", "-g", EXAMPLE, expect=2, cwd=scratch()).stderr.decode().splitlines()[0]
        # Flags keep their names. Other words show something by their absence only while some hint has them.
        self.assertEqual([word for word in unsaids if not word.startswith("--") and word not in hints], [])

    def test_a_number_after_o_in_diff_is_a_column_and_no_file(self):
        folder = scratch()
        for flags in ["-o", "1"], ["-o0"]:
            self.assertIn(b"sort column", run("diff", *flags, EXAMPLE, EXAMPLE, cwd=folder, expect=2).stderr)
        for flags in ["--output", "2"], ["-o", "./3"], ["-o", "4.txt"]:
            run("diff", *flags, EXAMPLE, EXAMPLE, cwd=folder, expect=0)
        self.assertEqual(sorted(path.name for path in folder.iterdir()), ["2", "3", "4.txt"])

    def test_options_may_stand_anywhere(self):
        expected = run_text("folded", "--weight", "samples", EXAMPLE)
        self.assertNotEqual(expected, run_text("folded", EXAMPLE))
        self.assertEqual(run_text("--weight", "samples", "folded", EXAMPLE), expected)
        self.assertEqual(run_text("folded", EXAMPLE, "--weight=samples"), expected)

    def test_files_named_like_words(self):
        folder = scratch()
        for name in ("check", "--help"):
            shutil.copy(EXAMPLE, folder / name)
            self.assertEqual(run_json("--json", "--", name, cwd=folder)["status"], "complete")
        self.assertRegex(run_text("check", "check", cwd=folder), r"\Acheck: complete")

    def test_a_recording_from_a_pipe_gives_what_its_file_gives(self):
        for command in ("records", "folded", "repair"):
            self.assertEqual(run(command, "-", input=EXAMPLE.read_bytes(), expect=0).stdout,
                             run(command, EXAMPLE, expect=0).stdout)

    def test_a_limit_names_its_option(self):
        for option in ("--max-memory", "--max-output"):
            verdict = run_json("--json", option, "100", EXAMPLE, expect=4)
            self.assertEqual(verdict["status"], "limit")
            self.assertIn(option, verdict["problems"][-1]["message"])


class Manuals(unittest.TestCase):
    def test_they_name_every_command_and_option(self):
        words = options_in(run_text("--help")) | set(COMMANDS)
        page = (BUILD / "job/perfdecode.1").read_text().replace("\\-", "-")
        for word in words | options_in(run_text("serve", "--help")):
            self.assertRegex(page, rf"(?m)^\.B[IR]? .*{word}\b")
        for word in words:
            self.assertRegex((ROOT / "docs/commands.md").read_text(), rf"`{word}\b")

    def complete(self, *words):
        script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
                  '_perfdecode "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"')
        return subprocess.check_output(["bash", "-c", script, BUILD / "job/completion.bash",
                                        PERFDECODE, *words], cwd=scratch(), text=True).split()

    def test_completion(self):
        self.assertEqual(self.complete(""), COMMANDS + ["perf", "serve"])
        self.assertEqual(self.complete("repair", "--s"), ["--symbols", "--symfs", "--strict", "--scrub"])
        self.assertEqual(self.complete("serve", "--li"), ["--listen"])
        self.assertEqual(self.complete("folded", "--weight", "s"), ["samples"])
        self.assertEqual(self.complete("folded", ""), [])
