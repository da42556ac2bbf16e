"""All layers of compression share one allowance, which only the bytes that arrived earn: 256 MiB, and 1,000
times those bytes. The output's limit grows with the same bytes."""
import bz2
import gzip
import lzma
import os
import random
import socket
import struct
import subprocess
import tarfile
import unittest

from support import PERFDECODE, need_program, run, run_json, scratch
from support.drivers.stand_in import STAND_IN, script
from support.inputs import uploads
from support.inputs.bundles import as_file, as_tar, as_zip, special, zstd
from support.inputs.synthetic import (IP, STACK_USER, ZSTD_FEATURE, Event, as_directory, as_pipe, record, stored_block,
                                      words, zeros_block, zstd_header)
from support.inputs.synthetic import as_file as file_mode

MIB, GIB = 1 << 20, 1 << 30
RECORDING = uploads.recording()


def codes(path, *options, expect):
    if isinstance(path, bytes):
        path = as_file("sent", path)
    return [problem["code"] for problem in run_json("check", "--json", *options, path, expect=expect)["problems"]]


def header(name, size):
    entry = tarfile.TarInfo(name)
    entry.size = size
    return entry.tobuf()


def dense_records(count):
    """Compressed records that expand about 650 times, to 2 MB each."""
    block = stored_block(struct.pack("<IHH", 70, 0, 10008)) + zeros_block(10000)
    return [record(81, zstd_header(19) + block), *[record(81, block * 200)] * count]


class OneAllowance(unittest.TestCase):
    def assert_limit(self, sent, *options):
        self.assertEqual(codes(sent, *options, expect=4)[-1], "expansion-limit")

    def test_compressed_records_earn_nothing_inside_another_layer(self):
        recording = as_pipe([Event()], dense_records(200))
        codes(recording, expect=0)
        for pack in (gzip.compress, zstd, bz2.compress, lzma.compress, lambda data: as_zip({"perf.data": data}),
                     lambda data: as_tar({"perf.data.gz": gzip.compress(data)})):
            self.assert_limit(pack(recording))

    def test_a_bundle_earns_for_its_recording_with_all_its_bytes(self):
        recording = as_pipe([Event()], dense_records(200))
        sent = as_file("sent", as_zip({"perf.data": recording, "noise": random.Random(1).randbytes(MIB)}))
        for command in "check", "folded":
            run(command, sent, expect=0)

    def test_the_unpacker_and_the_worker_share_a_given_limit(self):
        sent = as_zip({"perf.data": as_pipe([Event()], dense_records(3)), "zeros": bytes(6 * MIB)})
        codes(sent, "--max-expansion=13M", expect=0)
        self.assert_limit(sent, "--max-expansion=10M")

    def test_neither_a_name_nor_a_magic_number_raises_the_fixed_part(self):
        zeros = zstd(bytes(32 * MIB))
        for name, start in ("data.0", b""), ("perf.data.old", b"PERFILE2"), ("data.0", uploads.samples(16)):
            head = as_tar({"perf.data": RECORDING})[:1024] + header(name, 512 + 384 * MIB) + start.ljust(512, b"A")
            self.assert_limit(bz2.compress(zstd(head) + zeros * 12 + zstd(bytes(1024))))

    def test_only_true_stack_dumps_expand_further(self):
        """Either recording is 390 MB, and packs into less than 100 KB."""
        event = Event(fields=IP | STACK_USER)
        for kind, expect in (9, 0), (70, 4):
            records = record(kind, words(0x1000, 65000) + bytes(65000) + words(65000), misc=2) * 128
            start = as_pipe([event], [])
            size = len(start) + 47 * len(records)
            sent = zstd(header("perf.data", size) + start) + zstd(records) * 47 + zstd(bytes(-size % 512 + 1024))
            self.assertLess(256 * MIB + 1000 * len(sent), size)
            self.assertEqual("expansion-limit" in codes(sent, expect=expect), expect == 4)

    def test_zeros_after_the_end_of_a_tar(self):
        whole = zstd(as_tar({"perf.data": RECORDING}))
        codes(whole + zstd(bytes(MIB)), expect=0)
        self.assert_limit(whole + zstd(bytes(32 * MIB)) * 12)

    def test_a_middle_layer_that_gives_nothing(self):
        skipped = struct.pack("<II", 0x184d2a50, 4 * MIB) + bytes(4 * MIB)
        sent = gzip.compress(zstd(as_tar({"perf.data": RECORDING})) + skipped)
        codes(sent, expect=0)
        self.assert_limit(sent, "--max-expansion=2M")

    def test_a_folder_in_a_zip_that_has_data(self):
        whole = as_zip({"perf.data": RECORDING, "folder/": bytes(4 * MIB)})
        self.assert_limit(gzip.compress(whole), "--max-expansion=2M")

    def test_a_member_that_is_all_hole(self):
        folder = scratch()
        (folder / "perf.data").write_bytes(RECORDING)
        (folder / "data.0").touch()
        os.truncate(folder / "data.0", GIB)
        for dialect in "gnu", "posix":
            self.assert_limit(subprocess.check_output([need_program("tar"), "-cS", "-H", dialect, "."], cwd=folder))

    def test_parts_that_are_links_to_one(self):
        event = Event()
        folder = as_directory([event], [], [event.sample(1) * 20_000])
        members = [(f"perf.data/{path.name}", path.read_bytes()) for path in folder.iterdir()]
        for kind, target in (tarfile.LNKTYPE, "perf.data/data.0"), (tarfile.SYMTYPE, "data.0"):
            links = [special(f"perf.data/data.{number}", kind, target) for number in range(1, 1000)]
            self.assert_limit(zstd(as_tar(members + links)))

    def test_linked_parts_on_a_disk_earn_once(self):
        for link in os.link, lambda part, name: os.symlink(part.name, name):
            folder = as_directory([Event()], [], [b"".join(dense_records(10))], ZSTD_FEATURE)
            for number in range(1, 30):
                link(folder / "data.0", folder / f"data.{number}")
            self.assert_limit(folder)
            self.assert_limit(folder, "--max-expansion=100K")

    def test_archives_of_symbols_share_it_too(self):
        archives = [f"--symbols={as_file('symbols.zip', as_zip({'zeros': bytes(3 * MIB)}))}" for _ in range(2)]
        for limit, is_reached in ("7M", False), ("5M", True):
            done = run("folded", f"--max-expansion={limit}", *archives, "-", input=RECORDING, expect=0)
            self.assertEqual(b"expands past" in done.stderr, is_reached)


class Streams(unittest.TestCase):
    def test_one_that_fails_is_not_taken_to_have_ended(self):
        """A socket that is closed with unread bytes resets its peer."""
        ours, theirs = socket.socketpair()
        with theirs:
            theirs.send(b"unread")
            ours.sendall(RECORDING)
            ours.close()
            result = run_json("check", "--json", "-", stdin=theirs, expect=3)
        self.assertEqual((result["samples"], result["problems"][0]["code"]), (5, "read-failed"))


class FullDisk(unittest.TestCase):
    def test_it_is_a_limit(self):
        unshare, folder = need_program("unshare"), scratch()
        if subprocess.run([unshare, "-m", "true"], stderr=subprocess.DEVNULL).returncode:
            self.skipTest("mounting a small disk needs root")
        recording = file_mode([Event()], [Event().sample(1) * 50_000])
        for sent in recording, as_zip({"perf.data": recording}):
            done = subprocess.run([unshare, "-m", "sh", "-c", 'mount -t tmpfs -o size=1m none "$TMPDIR" && exec "$@"',
                                   "-", PERFDECODE, "check", "-"], input=sent, capture_output=True,
                                  env=os.environ | {"TMPDIR": str(folder)})
            self.assertEqual(done.returncode, 4)
            self.assertRegex(done.stderr, rb"disk is full.*spool-full")


class Output(unittest.TestCase):
    """The worker has been taken over, and writes 40 MB more than a gibibyte."""
    FLOOD = "flood 17000"
    CLAIM_OF_AN_EXABYTE_READ = "send 03" + struct.pack("<Q", 1 << 60).hex()

    def flood(self, command, path, **options):
        return subprocess.run([STAND_IN, command, path], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options)

    def test_a_small_input_does_not_allow_that(self):
        acts = script(self.CLAIM_OF_AN_EXABYTE_READ, self.FLOOD)
        for done in self.flood("pprof", acts), self.flood("pprof", "-", input=acts.read_bytes()):
            self.assertEqual(done.returncode, 4)
            self.assertIn(b"output-limit", done.stderr)

    def test_the_limit_grows_with_a_file_and_with_a_stream(self):
        acts = script("say " + "x" * 50_000, self.FLOOD)
        for done in self.flood("pprof", acts), self.flood("pprof", "-", input=acts.read_bytes()):
            self.assertEqual((done.returncode, done.stderr), (0, b""))

    def test_it_grows_faster_for_a_command_that_copies_stack_dumps(self):
        acts = script("say " + "x" * 3000, self.FLOOD)
        self.assertEqual([self.flood(command, acts).returncode for command in ("repair", "pprof")], [0, 4])
