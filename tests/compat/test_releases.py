"""What was written against a release still works. The files in releases/ say what each one did."""
import json
import os
import unittest

from compat import release
from compat.c_names import program_using
from compat.compare import breaks
from compat.observe import OBSERVERS
from compat.release import output_of
from support import BUILD, PERFDECODE, scratch
from support.inputs.recordings import corpus_counts


class Promises:
    commit = ""

    @classmethod
    def setUpClass(cls):
        cls.kept = release.unpack(cls.commit)
        prefix = scratch()
        output_of("cmake", "--install", BUILD / "decoder", "--prefix", prefix)
        folder = next(prefix.rglob("perfdecode.pc")).parent
        flags = output_of("pkg-config", "--cflags", "--libs", "perfdecode",
                          env=os.environ | {"PKG_CONFIG_PATH": str(folder)})
        cls.library = [*flags.decode().split(), f"-Wl,-rpath,{folder.parent}"]

    def answers(self, name):
        answers = json.loads((self.kept / f"{name}.json").read_text())
        self.assertTrue(answers)
        return answers

    def assert_unbroken(self, name):
        found = list(breaks(self.answers(name), OBSERVERS[name](PERFDECODE, self.kept)))
        self.assertFalse(bool(found), "\n".join([f"{len(found)} breaks:", *found[:40]]))

    def test_commands_give_their_exit_codes_json_and_text(self):
        self.assert_unbroken("commands")

    def test_flags(self):
        self.assert_unbroken("flags")

    def test_environment_variables(self):
        self.assert_unbroken("variables")

    def test_routes_and_query_parameters(self):
        self.assert_unbroken("service")

    def test_repaired_files_open(self):
        self.assert_unbroken("repaired")

    def run_c(self, source, flags, *arguments):
        program = scratch() / "program"
        output_of("cc", "-std=c11", "-Werror=implicit-function-declaration",
                  "-Werror=incompatible-pointer-types", source, *flags, "-o", program)
        return output_of(program, *arguments).decode()

    def test_public_c_names_keep_their_types_and_values(self):
        source = scratch() / "names.c"
        source.write_text(program_using(self.kept / "include"))
        released = self.run_c(source, [f"-I{self.kept}/include", *self.library])
        self.assertIn("PD_COMMAND_REPAIR 3\n", released)
        self.assertEqual(self.run_c(source, self.library), released)

    def test_the_c_example(self):
        self.assertEqual(self.run_c(self.kept / "count_samples.c", self.library, self.kept / "example.data"),
                         f"{corpus_counts()['example.data']} cpu-clock:u\n0 in the kernel\n")


class History:
    def test_the_kept_answers_are_those_of_the_release(self):
        built = release.gather(self.commit)
        for name in OBSERVERS:
            self.assertTrue(json.loads((built / f"{name}.json").read_text()) == self.answers(name),
                            f"{name}.json differs: release.py says how to make it again")


# A shallow clone or a tarball has no release to build, and relies on the kept answers.
for _commit in release.kept_commits():
    _parts = (Promises, History) if release.is_in_history(_commit) else (Promises,)
    globals()[_commit] = type(_commit, (*_parts, unittest.TestCase), {"commit": _commit})
