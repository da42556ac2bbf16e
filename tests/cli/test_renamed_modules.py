"""Comparisons pair the modules, threads and source files that two builds have under different names."""
import itertools
import struct
import unittest

from support import run_json, run_text, scratch
from support.inputs.bundles import as_file, as_tar
from support.inputs.libraries import library
from support.inputs.probe import BASE, PID, Probe, build_id, file_offsets, functions, text_field

BUILDS = itertools.count()


def build(*names, source=""):
    """A library with these functions, and a build id that no other has."""
    head = f'#line 1 "{source}"\n' if source else ""
    return library(head + "".join(f"int {name}(void) {{ return {next(BUILDS)}; }}\n" for name in names), "-g")


def recording(modules, thread="app"):
    """200 samples in each function of each module. One that is None has no file, and 200 samples."""
    probe, files = Probe(), {}
    probe.add(3, struct.pack("<ii", PID, PID) + text_field(thread))
    for number, (name, path) in enumerate(modules.items()):
        start = BASE + (number << 32)
        probe.map(f"/opt/{name}", start, 1 << 32, 0, build_id(path) if path else b"")
        for offset in file_offsets(path, [each.start for each in functions(path).values()]) if path else [0x100]:
            for _ in range(200):
                probe.sample(start + offset)
        if path:
            files[name] = path.read_bytes()
    return as_file("sent.tar", as_tar({"perf.data": probe.file()} | files))


def compare(before, after):
    """The functions that changed, and what is said of the modules."""
    result = run_json("diff", "--json", recording(before), recording(after), expect=0)
    return ({row["name"]: row["trend"] for row in result["functions"] if row["trend"] != "same"},
            [(each["code"], each["message"].rpartition(": ")[2])
             for each in result["problems"] if "paired" in each["code"]])


class Modules(unittest.TestCase):
    def test_versions_do_not_count_even_without_symbols(self):
        for earlier, later in (("libwork.so.1.2.3", "libwork.so.1.2.4"), ("app-1.0", "app-1.1"), ("app", "app_v2"),
                               ("libc-2.31.so", "libc.so.6"), ("python3.9", "python3.11"),
                               ("bench-9f3ac01b", "bench-e4410c77")):
            self.assertEqual(compare({earlier: None}, {later: None}),
                             ({}, [("paired-modules", f"{earlier} with {later}")]))

    def test_a_renamed_module_is_known_by_its_build_id_or_its_functions(self):
        one = build("parse", "sort", "hash")
        self.assertEqual(compare({"slow": one}, {"fast": one}), ({}, [("paired-modules", "slow with fast")]))
        other = build("parse", "sort", "mix")
        self.assertEqual(compare({"slow": one, "a": build("x")}, {"b": build("x"), "fast": other}),
                         ({"mix": "grew", "hash": "shrank"}, [("paired-modules", "slow with fast, a with b")]))

    def test_the_build_id_wins_over_the_name(self):
        one, other = build("parse"), build("sort")
        self.assertEqual(compare({"lib.so.1": one}, {"lib.so.2": other, "kept.so": one})[1][0],
                         ("paired-modules", "lib.so.1 with kept.so"))

    def test_what_has_no_partner_is_named(self):
        one, other = build("init", "encode4", "scan4"), build("init", "encode5", "scan5")
        self.assertEqual(compare({"libx264.so": one}, {"libx265.so": other})[1],
                         [("unpaired-modules", "libx264.so (100%)"), ("unpaired-modules", "libx265.so (100%)")])
        self.assertEqual(compare({"lib.so.1": None}, {"lib.so.2": None, "lib.so.3": None})[1],
                         [("unpaired-modules", "lib.so.1 (100%)"),
                          ("unpaired-modules", "lib.so.2 (50%), lib.so.3 (50%)")])

    def test_a_module_that_both_have_is_paired_with_no_other(self):
        self.assertEqual(compare({"lib.so.1": None}, {"lib.so.1": None, "lib.so.2": None}),
                         ({"[lib.so.2]": "grew"}, [("unpaired-modules", "lib.so.2 (50%)")]))

    def test_folded_and_sorted_rows_follow_the_pairs_and_so_does_the_thread(self):
        pair = (recording({"app-1.0": build("work"), "libz.so.1": None}, "app-1.0"),
                recording({"app-1.1": build("work"), "libz.so.2": None}, "app-1.1"))
        self.assertEqual(run_text("folded", *pair), "app-1.1;[libz.so.2] 200 200\napp-1.1;work 200 200\n")
        rows = run_json("diff", "--json", "--sort=thread,module", *pair, expect=0)["rows"]
        self.assertEqual([(row["thread"], row["module"], row["before_self"], row["after_self"]) for row in rows],
                         [("app-1.1", "/opt/app-1.1", 200, 200), ("app-1.1", "/opt/libz.so.2", 200, 200)])


class SourceFiles(unittest.TestCase):
    def test_files_go_by_the_ends_of_their_paths(self):
        def built_in(root):
            return recording({f"{part}.so": build(part, source=f"{root}/{part}/util.c") for part in ("net", "disk")})
        roots = scratch(), scratch()
        rows = run_json("diff", "--json", "--sort=line", *map(built_in, roots), expect=0)["rows"]
        self.assertEqual([(row["file"], row["line"], row["before_self"], row["after_self"]) for row in rows],
                         [(f"{roots[1]}/net/util.c", 1, 200, 200), (f"{roots[1]}/disk/util.c", 1, 200, 200)])
