"""Archives as input: every format, the choice of the recording, damage, tricks and limits."""
import bz2
import gzip
import io
import lzma
import os
import random
import struct
import subprocess
import tarfile
import unittest
import zipfile

from support import EXAMPLE, need_program, run, run_json, run_text, scratch
from support.drivers.stand_in import SANITIZED
from support.inputs import synthetic, uploads
from support.inputs.bundles import PACKERS, as_file, as_folder, as_tar, as_zip, special
from support.inputs.libraries import SOURCE, library, probe_both
from support.inputs.probe import build_id

LIBRARY = library(SOURCE % 1)
CODE, RECORDING = LIBRARY.read_bytes(), probe_both(LIBRARY).file()
SENT = {"case/perf.data": RECORDING, "case/files/lib.so": CODE, "case/notes.txt": b"It is slow.\n"}
NAMED = "probe;hidden 1\nprobe;shown 1\n"


def folded(content, *options, expect=0):
    return run_text("folded", *options, as_file("sent", content), expect=expect)


def summary(content, *options, expect=0, **keywords):
    return run_json("summary", "--json", *options, as_file("sent", content), expect=expect, **keywords)


def problems(result):
    return {problem["code"]: problem["message"] for problem in result["problems"]}


def members(result):
    return [(member["name"], member["kind"], member["state"], member["used"])
            for member in result["bundle"]["members"]]


def packed_by(*command, folder):
    return subprocess.run([need_program(command[0]), *command[1:]], cwd=folder, stdout=subprocess.PIPE,
                          check=True).stdout


class Formats(unittest.TestCase):
    def test_each_gives_names_from_a_file_and_from_a_pipe(self):
        for name, pack in PACKERS.items():
            with self.subTest(name):
                self.assertEqual(folded(pack(SENT)), NAMED)
                self.assertEqual(run_text("folded", "-", input=pack(SENT)), NAMED)
                self.assertEqual(summary(pack(SENT))["bundle"]["format"], name)

    def test_every_command_gives_what_it_gives_for_the_recording_alone(self):
        bundle = as_file("sent", PACKERS["tar.gz"]({"perf.data": EXAMPLE.read_bytes()}))
        for command in "records", "repair", "script", "folded", "report", "pprof":
            with self.subTest(command):
                self.assertEqual(run(command, bundle, expect=0).stdout, run(command, EXAMPLE, expect=0).stdout)

    def test_a_lone_recording_in_xz_or_bzip2(self):
        for compress in lzma.compress, bz2.compress:
            self.assertEqual(folded(compress(RECORDING), "--symbols", LIBRARY), NAMED)

    def test_dialects_of_tar_with_long_names(self):
        sent = {"folder/" * 20 + name: content for name, content in SENT.items()}
        for dialect in tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT:
            self.assertEqual(folded(as_tar(sent, dialect)), NAMED)

    def test_zips_that_are_stored_streamed_or_64_bit(self):
        self.assertEqual(folded(as_zip(SENT, zipfile.ZIP_STORED)), NAMED)
        folder = as_folder(SENT)
        self.assertEqual(folded(packed_by("zip", "-qr", "-", "case", folder=folder)), NAMED)
        packed_by("zip", "-qr", "-fz", "wide.zip", "case", folder=folder)
        self.assertEqual(folded((folder / "wide.zip").read_bytes()), NAMED)

    def test_names_that_are_not_ascii(self):
        for pack in as_zip, as_tar, lambda sent: as_tar(sent, tarfile.PAX_FORMAT):
            result = summary(pack({"größe/測定.data": RECORDING}))
            self.assertEqual(result["bundle"]["entry"], "größe/測定.data")
        in_code_page = as_zip({"grXe/perf.data": RECORDING, "grXe/lib.so": CODE}).replace(b"grXe", b"gr\x94e")
        self.assertEqual(folded(in_code_page), NAMED)

    def test_folders_zipped_on_macos_and_windows(self):
        apple_double = b"\0\5\x16\7\0\2\0\0Mac OS X        " + bytes(150)
        mac = SENT | {"__MACOSX/case/._perf.data": apple_double, "case/.DS_Store": bytes(100)}
        self.assertEqual(problems(summary(as_zip(mac))), {})
        self.assertEqual(folded(as_tar({"case/._perf.data": apple_double} | SENT)), NAMED)
        windows = as_zip({name.replace("/", "\\"): content for name, content in SENT.items()})
        self.assertEqual((folded(windows), summary(windows)["bundle"]["entry"]), (NAMED, "case/perf.data"))

    def test_a_directory_with_its_parts_in_any_order(self):
        machine = synthetic.BusyMachine(cpus=12, samples_each=3, depth=1)
        directory = machine.directory()
        sent = {f"run/perf.data/{path.name}": path.read_bytes() for path in sorted(directory.iterdir(), reverse=True)}
        output = run_text("script", as_file("sent", as_zip(sent)))
        self.assertEqual(output.count("cpu-clock"), len(machine.expected))
        self.assertEqual(output, run_text("script", directory))

    def test_an_archive_of_symbols_inside_the_archive(self):
        identity = build_id(LIBRARY).hex()
        cache = as_tar([special(f".build-id/{identity[:2]}/{identity[2:]}", tarfile.SYMTYPE, f"../../lib.so/{identity}"),
                        (f"lib.so/{identity}/elf", CODE)])
        sent = {"perf.data": RECORDING, "perf.symbols.tar.bz2": bz2.compress(cache)}
        self.assertEqual(folded(bz2.compress(as_tar(sent))), NAMED)

    def test_a_recording_that_was_compressed_before_it_was_packed(self):
        self.assertEqual(folded(as_zip({"perf.data.gz": gzip.compress(RECORDING), "lib.so": CODE})), NAMED)

    def test_summary_says_what_was_there_and_what_was_used(self):
        self.assertEqual(members(summary(as_zip(SENT))), [("case/perf.data", "recording", "whole", True),
                                                          ("case/files/lib.so", "elf", "whole", True),
                                                          ("case/notes.txt", "other", "whole", False)])
        self.assertRegex(run_text("summary", "-", input=as_zip(SENT)),
                         r"Bundle +zip, 3 members\n +used +recording +case/perf.data\n"
                         r" +used +elf +case/files/lib.so\n +unused +other +case/notes.txt\n")

    def test_summary_speaks_of_a_bundle_only_if_there_is_one(self):
        for sent, is_bundle in (as_zip(SENT), True), (RECORDING, False):
            self.assertEqual("Bundle" in run_text("summary", "-", input=sent), is_bundle)

    def test_an_inner_archive_that_was_opened_is_not_called_unused(self):
        inner = gzip.compress(as_tar({"notes.txt": b"hello"}))
        packed = as_tar({"perf.data": EXAMPLE.read_bytes(), "more.tar.gz": inner})
        members = run_json("--json", "-", input=packed)["bundle"]["members"]
        self.assertEqual([(member["name"], member["kind"], member["used"]) for member in members],
                         [("perf.data", "recording", True), ("more.tar.gz", "archive", True),
                          ("notes.txt", "other", False)])

    def test_summary_lists_five_unused_members_and_counts_the_rest(self):
        for count, rest in (5, ""), (6, "          and 1 more\n"):
            notes = {f"note{number}": b"text" for number in range(count)}
            text = run_text("summary", "-", input=as_zip({"perf.data": RECORDING} | notes))
            self.assertEqual(text.partition("note4\n")[2], rest)


class Choice(unittest.TestCase):
    def chosen(self, names, *options, expect=0):
        """The recordings have 1, 2, 3... samples, which shows which one was read."""
        sent = {name: uploads.recording(count) for count, name in enumerate(names, 1)}
        result = summary(as_tar(sent), *options, expect=expect)
        return problems(result) if expect else names[result["samples"] - 1]

    def test_a_recording_is_known_by_its_content(self):
        self.assertEqual(self.chosen(["deep/down/monday"]), "deep/down/monday")

    def test_the_newest_wins_over_the_one_that_perf_set_aside(self):
        self.assertEqual(self.chosen(["perf.data.old", "perf.data"]), "perf.data")
        self.assertEqual(self.chosen(["perf.data.old", "perf.data"], "--entry", "perf.data.old"), "perf.data.old")

    def test_perfcollects_own_recording_wins_over_those_derived_from_it(self):
        self.assertEqual(self.chosen(["t/perf.data.merged", "t/perf-jit.data", "t/perf.data"]), "t/perf.data")

    def test_a_tie_lists_the_candidates_and_the_option(self):
        names = ["case/before/perf.data", "case/after/perf.data"]
        self.assertRegex(self.chosen(names, expect=1)["several-recordings"], "before/perf.data.*after/perf.data.*--entry")
        for entry in "case/after/perf.data", "./case/after/perf.data", "after/perf.data":
            self.assertEqual(self.chosen(names, "--entry", entry), names[1])
        self.assertIn("before/perf.data", self.chosen(names, "--entry", "ter/perf.data", expect=1)["no-such-entry"])

    def test_an_entry_of_what_is_no_archive(self):
        self.assertIn("no-such-entry", problems(summary(RECORDING, "--entry", "perf.data", expect=1)))

    def test_too_little_memory_to_look_inside_does_not_deny_an_archive(self):
        result = summary(gzip.compress(as_tar(SENT)), "--entry", "perf.data", "--max-memory", "64K", expect=4)
        self.assertEqual(list(problems(result)), ["memory-limit"])

    def test_an_archive_with_no_recording_says_what_it_has(self):
        self.assertRegex(problems(summary(as_zip({"lib.so": CODE}), expect=1))["not-perf-data"], "lib.so.*--symbols")
        self.assertIn("no recording", problems(summary(as_zip({}), expect=1))["not-perf-data"])

    def test_of_two_members_with_one_name_the_last_counts(self):
        result = summary(as_tar([("perf.data", uploads.recording(1)), ("./perf.data", uploads.recording(2))]))
        self.assertEqual(result["samples"], 2)
        self.assertIn("an earlier perf.data", problems(result)["entry-chosen"])


class Tricks(unittest.TestCase):
    def test_no_name_reaches_the_file_system(self):
        outside, spool = scratch(), scratch()
        sent = as_tar([special("door", tarfile.SYMTYPE, str(outside)), ("door/a", b"x"), (f"{outside}/b", b"x"),
                       ("../" * 20 + f"{outside}/c", b"x"), special("null", tarfile.CHRTYPE),
                       special("fifo", tarfile.FIFOTYPE), ("/../perf.data", RECORDING), ("../../lib.so", CODE)])
        output = run_text("folded", as_file("sent", sent), cwd=outside, env=os.environ | {"TMPDIR": str(spool)})
        self.assertEqual((output, os.listdir(outside), os.listdir(spool)), (NAMED, [], []))

    def test_a_link_leads_to_a_member_and_never_out(self):
        by_name = probe_both(LIBRARY, identity=b"").file()
        for kind, target in (tarfile.SYMTYPE, "../real/lib.so.1"), (tarfile.LNKTYPE, "real/lib.so.1"):
            sent = [("perf.data", by_name), ("real/lib.so.1", CODE)]
            self.assertEqual(folded(as_tar([*sent, special("bin/lib.so", kind, target)])), NAMED)
            self.assertNotIn("shown", folded(as_tar([*sent, special("bin/lib.so", kind, str(LIBRARY))])))
            folded(as_tar([special("perf.data", kind, str(EXAMPLE))]), expect=1)

    def test_links_in_a_circle(self):
        circle = [special("a", tarfile.SYMTYPE, "b"), special("b", tarfile.SYMTYPE, "a")]
        self.assertEqual(folded(as_tar([*circle, *SENT.items()])), NAMED)

    def test_a_name_cannot_control_the_terminal(self):
        output = run_text("summary", "-", input=as_tar(SENT | {"\x1b[2J\nfake line": b""}))
        self.assertIn("\\x1b[2J\\x0afake line", output)

    def test_a_sparse_member_reads_as_it_was(self):
        folder = as_folder(SENT)
        os.truncate(folder / "case/files/lib.so", 50 << 20)
        result = summary(packed_by("tar", "-cS", "case", folder=folder))
        self.assertIn(50 << 20, [member["size"] for member in result["bundle"]["members"] if member["used"]])

    def test_encrypted_members(self):
        folder = as_folder(SENT)
        locked = packed_by("zip", "-qr", "-Psecret", "-", "case", folder=folder)
        self.assertIn("password", problems(summary(locked, expect=1))["encrypted-archive"])
        packed_by("zip", "-q", "half.zip", "case/perf.data", folder=folder)
        packed_by("zip", "-q", "-Psecret", "half.zip", "case/files/lib.so", folder=folder)
        result = summary((folder / "half.zip").read_bytes())
        self.assertEqual((result["samples"], members(result)[1][2:]), (2, ("encrypted", False)))


def varied_recording(count):
    """Its samples do not compress, so half of an archive holds about half of them."""
    chance = random.Random(1)
    return uploads.recording(0) + b"".join(uploads.samples(1, chance.getrandbits(64)) for _ in range(count))


class Damage(unittest.TestCase):
    def test_a_cut_archive_gives_what_it_holds(self):
        sent = {"perf.data": varied_recording(100_000)}
        for name, pack in PACKERS.items():
            with self.subTest(name):
                whole = pack(sent)
                result = summary(whole[:len(whole) // 2], expect=3)
                self.assertIn(result["samples"], range(40_000, 51_000))
                self.assertEqual(result["problems"][0]["code"], "damaged-archive")

    def test_a_cut_behind_the_recording_is_told_and_costs_no_sample(self):
        sent = SENT | {"noise": random.Random(1).randbytes(1 << 20)}
        for name, pack in PACKERS.items():
            with self.subTest(name):
                self.assertEqual(folded(pack(sent)[:-300_000], expect=3), NAMED)

    def test_a_compressed_member_that_is_cut_between_its_streams_holds_no_whole_file(self):
        first, second = lzma.compress(b"a" * 100), lzma.compress(b"b" * 100)
        whole = as_tar({"perf.data": RECORDING, "notes.xz": first + second})
        states = {name: state for name, _, state, _ in members(summary(whole[:whole.index(second)], expect=3))}
        self.assertEqual(states, {"perf.data": "whole", "notes.xz": "cut", "notes": "cut"})

    def test_a_cut_zip_is_not_taken_for_a_zip_that_it_stores(self):
        whole = as_zip(SENT | {"app.apk": as_zip({"classes.dex": b"dex"}), "last": bytes(900)}, zipfile.ZIP_STORED)
        self.assertEqual(folded(whole[:whole.index(b"last") + 100], expect=3), NAMED)

    def test_a_changed_bit_is_noticed_wherever_there_is_a_checksum(self):
        sent = SENT | {"noise": random.Random(1).randbytes(1 << 20)}
        for name in set(PACKERS) - {"tar"}:
            with self.subTest(name):
                content = bytearray(PACKERS[name](sent))
                content[-300_000] ^= 1
                self.assertIn("damaged-archive", problems(summary(content, expect=3)))

    def test_a_bad_tar_header_costs_only_its_member(self):
        content = bytearray(as_tar({"first": b"", "second": b"x"} | SENT))
        content[512] ^= 1
        self.assertEqual(folded(content, expect=3), NAMED)

    def test_a_tar_that_is_cut_between_members(self):
        """Its last whole member may end in zeros, or be a header that belongs to the next."""
        for last in b"text", bytes(4096):
            for dialect in tarfile.GNU_FORMAT, tarfile.PAX_FORMAT:
                whole = as_tar(SENT | {"last": last, "lost" * 50: b"x"}, dialect)
                lost = tarfile.open(fileobj=io.BytesIO(whole)).getmembers()[-1]
                for end in lost.offset, lost.offset_data - 512:
                    for sent in whole[:end], gzip.compress(whole[:end]), as_zip({"case.tar": whole[:end]}):
                        self.assertIn("damaged-archive", problems(summary(sent, expect=3)))
                self.assertEqual(folded(whole[:lost.offset] + bytes(512)), NAMED)

    def test_a_zip_method_that_cannot_be_undone_is_no_damage(self):
        def with_method(method, name):
            content = bytearray(as_zip(SENT))
            local = zipfile.ZipFile(io.BytesIO(content)).getinfo(name).header_offset
            content[local + 8] = content[content.rindex(name.encode()) - 46 + 10] = method
            return bytes(content)
        deflate64, implode = 9, 6
        for method in deflate64, implode:
            refused = problems(summary(with_method(method, "case/perf.data"), expect=1))
            self.assertEqual(list(refused), ["unsupported-archive"])
            self.assertRegex(refused["unsupported-archive"], "unzip.*case/perf.data")
        result = summary(with_method(deflate64, "case/files/lib.so"))
        self.assertEqual((result["samples"], members(result)[1][2]), (2, "unsupported"))
        self.assertIn("case/files/lib.so", problems(result)["incomplete-symbols"])

    def test_strict_stops_at_it(self):
        folded(as_tar(SENT | {"last": b"x" * 50_000})[:-20_000], "--strict", expect=1)


class Joined(unittest.TestCase):
    FIRST, SECOND = {"perf.data": RECORDING}, {"lib.so": CODE}

    def test_archives_of_one_format_are_read_as_one(self):
        for name, pack in (PACKERS | {"zip.gz": lambda sent: gzip.compress(as_zip(sent))}).items():
            for one, other in (self.FIRST, self.SECOND), (self.SECOND, self.FIRST):
                with self.subTest(name, first=list(one)):
                    joined = pack(one) + pack({}) + pack(other)
                    self.assertEqual(folded(joined), NAMED)
                    self.assertEqual(folded(as_tar({"inner.zip": joined})), NAMED)

    def test_a_symbolic_link_in_any_of_several_zips_is_followed(self):
        folder = as_folder({"runs/1": RECORDING})
        (folder / "perf.data").symlink_to("runs/1")
        other = as_zip(self.SECOND)
        for form in [], ["-fz"]:
            packed_by("zip", "-qry", *form, "linked.zip", "runs", "perf.data", folder=folder)
            linked = (folder / "linked.zip").read_bytes()
            (folder / "linked.zip").unlink()
            for joined in linked + other, other + linked, other + bytes(9) + linked + other:
                self.assertEqual(folded(joined, "--entry", "perf.data"), NAMED)

    def test_zips_with_comments_padding_and_64_bits(self):
        folder = as_folder(self.FIRST | {"app.apk": as_zip({"classes.dex": b"dex"})})
        packed_by("zip", "-q0", "-fz", "wide.zip", "perf.data", "app.apk", folder=folder)
        comment = b"PK\3\4 is how a zip starts"
        for first in ((folder / "wide.zip").read_bytes(), packed_by("zip", "-q", "-", "perf.data", folder=folder),
                      as_zip(self.FIRST)[:-2] + struct.pack("<H", len(comment)) + comment,
                      as_zip(self.FIRST) + bytes(20_000)):
            self.assertEqual(folded(first + as_zip(self.SECOND)), NAMED)
            self.assertEqual(summary(first)["problems"], [])

    def test_a_zip_may_end_anywhere_in_a_block_that_is_read(self):
        def first(padding):
            return as_zip(self.FIRST | {"padding": bytes(padding)}, zipfile.ZIP_STORED)
        filling = (128 << 10) - len(first(0))
        inputs = [as_file("sent", first(filling + more) + as_zip({"perf.data": EXAMPLE.read_bytes()}))
                  for more in range(-5, 140, 3)]
        self.assertEqual(run_text("check", *inputs), "".join(f"{path}: complete, 666 samples\n" for path in inputs))

    def test_other_bytes_after_an_archive_are_damage(self):
        for name, pack in (PACKERS | {"zip.gz": lambda sent: gzip.compress(as_zip(sent))}).items():
            for rest in b"x", RECORDING, random.Random(1).randbytes(50_000), lzma.compress(b"x")[1:]:
                with self.subTest(name, rest=rest[:8]):
                    self.assertEqual(folded(pack(SENT) + rest, expect=3), NAMED)

    def test_the_damage_after_a_zip_has_its_offset(self):
        for whole in as_zip(SENT), as_zip(self.FIRST) + as_zip(self.SECOND):
            for rest in b"x", as_tar(SENT), as_zip(SENT)[1:]:
                found = summary(whole + rest, expect=3)["problems"]
                self.assertEqual([(each["code"], each["offset"]) for each in found], [("damaged-archive", len(whole))])

    def test_a_cut_directory_is_damage_whatever_follows(self):
        for cut in 1, 10, 22, 30, 60:
            for rest in b"", as_zip(self.SECOND):
                result = summary(as_zip(self.FIRST)[:-cut] + rest, expect=3)
                self.assertEqual((list(problems(result)), result["samples"]), (["damaged-archive"], 2))


class Limits(unittest.TestCase):
    @staticmethod
    def with_members(count):
        """Each name is a number and then its nines' complement, so all headers have one checksum."""
        rest = tarfile.TarInfo("000000999999").tobuf()[12:]

        def header(number):
            return b"%06d%06d%b" % (number, 999_999 - number, rest)
        return gzip.compress(b"".join(map(header, range(count - len(SENT)))) + as_tar(SENT), 1)

    def test_100000_members_and_no_more(self):
        result = summary(self.with_members(100_000))
        self.assertEqual((result["bundle"]["member_count"], result["missing_symbols"]), (100_000, []))
        self.assertIn("100,000", problems(summary(self.with_members(100_001), expect=4))["member-limit"])

    def test_a_bomb_stops_at_the_expansion_limit(self):
        header = tarfile.TarInfo("zeros")
        header.size = 1 << 40
        bomb = bz2.compress(header.tobuf()) + bz2.compress(bytes(8 << 20)) * 200
        self.assertIn("--max-expansion", problems(summary(bomb, "--max-expansion=20M", expect=4))["expansion-limit"])

    def test_a_hole_counts_as_expansion(self):
        folder = as_folder(SENT)
        os.truncate(folder / "case/notes.txt", 1 << 40)
        self.assertIn("expansion-limit", problems(summary(packed_by("tar", "-cS", "case", folder=folder), expect=4)))

    def test_an_inner_archive_counts_too(self):
        sent = as_tar(SENT | {"inner.tar.gz": PACKERS["tar.gz"]({"zeros": bytes(5 << 20)})})
        self.assertIn("expansion-limit", problems(summary(sent, "--max-expansion=2M", expect=4)))

    def test_archives_are_opened_four_deep(self):
        def nested(innermost, *kinds):
            for level, kind in enumerate(kinds):
                innermost = {f"level{level}.{kind}": PACKERS[kind](innermost)}
            return innermost
        for kinds in ("tar.bz2", "tar", "zip"), ("zip", "tar.zst", "tar.xz"):
            self.assertEqual(folded(as_zip(nested(SENT, *kinds))), NAMED)
        packed_recording = {"perf.data.xz": lzma.compress(RECORDING), "lib.so": CODE}
        self.assertEqual(folded(as_zip(nested(packed_recording, "zip", "zip", "zip"))), NAMED)

        too_deep = nested(SENT, "tar.gz", "zip", "zip", "zip")
        said = "only 4 deep.*level0.tar.gz"
        self.assertRegex(problems(summary(as_zip(too_deep), expect=1))["unsupported-archive"], said)
        self.assertRegex(problems(summary(as_zip(too_deep | {"perf.data": RECORDING})))["incomplete-symbols"], said)

    def test_text_that_starts_like_bzip2_is_no_damage(self):
        self.assertEqual(folded(as_tar(SENT | {"notes": b"BZh9 is how bzip2 starts"})), NAMED)

    def test_an_inner_tar_is_known_by_its_content(self):
        self.assertEqual(folded(as_zip({"attachment": as_tar(SENT)})), NAMED)

    def test_the_spool(self):
        size = sum(map(len, SENT.values()))
        summary(as_zip(SENT), f"--max-spool={size}")
        self.assertIn("--max-spool", problems(summary(as_zip(SENT), f"--max-spool={size - 1}", expect=4))["spool-limit"])

    if not SANITIZED:  # a sanitizer's shadow memory rules out a limit on address space
        def test_a_dictionary_beyond_the_memory_limit(self):
            content = bytearray(lzma.compress(as_tar(SENT), preset=0))
            block = slice(12, 20)
            content[16] = 40  # the dictionary's size: 4 GiB
            content[20:24] = struct.pack("<I", zipfile.crc32(content[block]))
            self.assertIn("memory-limit", problems(summary(content, "--max-memory=100M", expect=4)))
