"""Where symbol files may be, and what `summary` says about those that were not there."""
import unittest

from support import run, run_json, run_text
from support.inputs import uploads
from support.inputs.bundles import PACKERS, as_file, as_folder, as_zip
from support.inputs.libraries import NAMED, NAMELESS, SOURCE, library, probe_both
from support.inputs.probe import BASE, Probe, build_id, file_offsets, functions, tool

LIBRARY, OTHER = library(SOURCE % 1), library(SOURCE.replace("hidden", "other") % 2)
CODE = LIBRARY.read_bytes()
PROBE, PROBE_BY_NAME = probe_both(LIBRARY), probe_both(LIBRARY, identity=b"")


def hit(probe, path, name, base=BASE):
    probe.sample(base + file_offsets(path, [functions(path)[name].start])[0])


class Places(unittest.TestCase):
    def test_a_folder_at_any_depth(self):
        folder = as_folder({"a/b/c/d/e/lib.so": CODE})
        for probe in PROBE, PROBE_BY_NAME:
            self.assertEqual(probe.names("--symbols", folder), NAMED)

    def test_a_file_under_another_name_is_found_by_its_build_id(self):
        for place in as_file("copy", CODE), as_folder({"a/copy": CODE}), as_file("x", as_zip({"copy": CODE})):
            self.assertEqual(PROBE.names("--symbols", place), NAMED)
            self.assertEqual(PROBE_BY_NAME.names("--symbols", place), NAMELESS)

    def test_an_archive_in_each_format(self):
        for name, pack in PACKERS.items():
            with self.subTest(name):
                self.assertEqual(PROBE.names("--symbols", as_file("symbols", pack({"x/lib.so": CODE}))), NAMED)

    def test_a_file_of_no_known_kind_is_not_ignored_in_silence(self):
        self.assertIn("incomplete-symbols", PROBE.problems("--symbols", as_file("notes", b"text")))

    def test_a_cut_archive_of_symbols_gives_what_it_holds_with_a_warning(self):
        cut = as_file("symbols", PACKERS["tar"]({"lib.so": CODE, "more": b"x" * 50_000})[:-30_000])
        self.assertEqual((PROBE.names("--symbols", cut), PROBE.problems("--symbols", cut)), (NAMED, {"incomplete-symbols"}))

    def test_two_builds_with_one_path_each_get_their_own(self):
        probe = Probe()
        for path, name in (LIBRARY, "hidden"), (OTHER, "other"):
            probe.map_file(path)
            hit(probe, path, name)
        folder = as_folder({"old/lib.so": CODE, "new/lib.so": OTHER.read_bytes()})
        self.assertEqual(probe.names("--symbols", folder), ["hidden+0", "other+0"])

    def test_with_no_build_id_the_closest_path_wins_and_a_tie_names_nothing(self):
        probe = Probe()
        probe.map("/opt/new/lib.so", BASE, 1 << 20)
        hit(probe, OTHER, "other")
        self.assertEqual(probe.names("--symbols", as_folder({"x/old/lib.so": CODE, "x/new/lib.so": OTHER.read_bytes()})),
                         ["other+0"])
        tie = "--symbols", as_folder({"a/lib.so": CODE, "b/lib.so": OTHER.read_bytes()})
        self.assertEqual(probe.names(*tie), [None])
        self.assertIn("ambiguous-symbols", probe.problems(*tie))

    def test_what_the_user_gives_comes_before_the_bundle(self):
        sent = as_zip({"perf.data": PROBE_BY_NAME.file(), "lib.so": OTHER.read_bytes()})
        self.assertIn("other", run_text("folded", "-", input=sent))
        self.assertIn("hidden", run_text("folded", "--symbols", LIBRARY, "-", input=sent))

    def test_a_deleted_file_is_found_under_its_former_name(self):
        probe = Probe()
        probe.map(f"{LIBRARY} (deleted)", BASE, 1 << 20)
        hit(probe, LIBRARY, "hidden")
        self.assertEqual(probe.names("--symbols", LIBRARY.parent), ["hidden+0"])
        self.assertEqual(probe.names("--local"), [None], "what has that path now is another file")

    def test_the_unverified_warning_comes_once(self):
        probe = Probe()
        for number in range(3):
            probe.map(f"/lib{number}.so", BASE, 1 << 20)
            hit(probe, LIBRARY, "shown")
        folder = as_folder({f"lib{number}.so": CODE for number in range(3)})
        lines = run("folded", "--symbols", folder, "-", input=probe.file(), expect=0).stderr.decode().splitlines()
        self.assertEqual(len(lines), 1)
        self.assertIn("/lib0.so and 2 more", lines[0])


class Gaps(unittest.TestCase):
    def gaps(self, content, *options):
        listed = run_json("summary", "--json", *options, "-", input=content, expect=0)["missing_symbols"]
        text = run_text("summary", *options, "-", input=content)
        for gap in listed:
            self.assertIn(f"Ask the sender for {gap['ask_for']}.", text)
        return [(gap["module"], gap["reason"], gap["samples"], gap["caller_samples"]) for gap in listed]

    def test_pack_is_offered_first_where_files_would_help(self):
        self.assertRegex(run_text("summary", "-", input=PROBE.file()), r"`perfdecode pack .*\n  Ask the sender for")
        unmapped = Probe()
        unmapped.sample(BASE)
        self.assertEqual(self.gaps(unmapped.file()), [("[unknown]", "unmapped", 1, 0)])
        self.assertNotIn("perfdecode pack", run_text("summary", "-", input=unmapped.file()))

    def test_nothing_is_listed_when_all_is_named(self):
        self.assertEqual(self.gaps(PROBE.file(), "--symbols", LIBRARY), [])

    def test_missing_another_build_and_stripped(self):
        stripped = as_file("lib.so", CODE)
        tool("strip", stripped)
        self.assertEqual(self.gaps(PROBE.file()), [("/lib.so", "missing", 2, 0)])
        self.assertEqual(self.gaps(PROBE.file(), "--symbols", OTHER), [("/lib.so", "another-build", 2, 0)])
        self.assertEqual(self.gaps(PROBE.file(), "--symbols", stripped), [("/lib.so", "stripped", 1, 0)])
        self.assertIn("missing-symbols", PROBE.problems("--symbols", stripped))

    def test_a_module_that_only_calls(self):
        probe = Probe()
        probe.map_file(LIBRARY)
        probe.map("/middle.so", 0x10000, 0x1000, identity=uploads.BUILD_ID)
        leaf = BASE + file_offsets(LIBRARY, [functions(LIBRARY)["hidden"].start])[0]
        probe.sample(leaf, callers=[0x10010, 0x10020])
        self.assertEqual(self.gaps(probe.file(), "--symbols", LIBRARY), [("/middle.so", "missing", 0, 1)])

    def test_samples_in_no_map(self):
        probe = Probe()
        probe.sample(BASE)
        self.assertEqual(self.gaps(probe.file()), [("[unknown]", "unmapped", 1, 0)])
        lost_records = 2
        probe.add(lost_records, (0).to_bytes(8, "little") + (5).to_bytes(8, "little"))
        self.assertEqual(self.gaps(probe.file()), [("[unknown]", "maps-lost", 1, 0)])

    def test_a_file_that_was_rebuilt_lends_no_names_to_the_earlier_one(self):
        """perf's table has one build id for a path, and that is the last one's."""
        probe = Probe()
        for inode in 100, 101:
            probe.map("/lib.so", BASE, 1 << 20, inode=inode)
            hit(probe, LIBRARY, "hidden")
        probe.list_build_id("/lib.so", build_id(LIBRARY))
        self.assertEqual(run_text("folded", "--symbols", LIBRARY, "-", input=probe.file()),
                         "probe;[lib.so] 1\nprobe;hidden 1\n")
        self.assertIn(b"replaced-file", run("script", "--symbols", LIBRARY, "-", input=probe.file()).stderr)
        self.assertEqual(self.gaps(probe.file(), "--symbols", LIBRARY), [("/lib.so", "replaced", 1, 0)])
