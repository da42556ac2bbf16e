"""A tracepoint's fields as keys and weights, and a memory sample's latency."""
import gzip
import struct
import unittest

from support import run, run_json, run_text, scratch
from support.inputs.synthetic import PLAIN, Event, as_file, ints, record, words
from support.inputs.tracepoints import format_of, recording_of

OPEN = format_of("fs:open", 300, ["__data_loc char[] filename:4", "int ret:4", "void * file:8", "u8 id[2]:2"], '""')
ALLOCATE = format_of("kmem:kmalloc", 301, ["size_t bytes_req:8", "int ret:4"], '""')


def opens(name, result):
    return OPEN, struct.pack("<IiQ2s", (len(name) + 1) << 16 | 26, result, 0xFF00, b"\1\xab") + name + b"\0"


def allocates(size):
    return ALLOCATE, words(size) + ints(0)


def saved(samples):
    path = scratch() / "perf.data"
    path.write_bytes(recording_of(samples))
    return path


MIXED = saved([*[opens(b"/etc/passwd", 3)] * 3, opens(b"/no\x1b", -2), opens(b"/etc/hosts", 40),
               *map(allocates, [8, 8, 8, 64, 4096, 1 << 40])])


def rows(*options, path=MIXED, weight="self"):
    keys = options[options.index("--sort") + 1].split(",")
    found = run_json("report", "--json", *options, path)["rows"]
    return {tuple(row[key] for key in keys): row[weight] for row in found}


class Keys(unittest.TestCase):
    def test_rows_are_of_the_event_that_has_the_field(self):
        self.assertEqual(rows("--sort", "field:filename", weight="self_samples"),
                         {("/etc/passwd",): 3, ("/no\x1b",): 1, ("/etc/hosts",): 1})
        self.assertIn(b"6 samples were left out, for lack of a field",
                      run("report", "--sort", "field:filename", MIXED, expect=0).stderr)

    def test_a_number_stays_a_number(self):
        self.assertEqual(rows("--event", "fs:open", "--sort", "field:ret,field:file,field:id", weight="self_samples"),
                         {(3, "0xff00", "01ab"): 3, (-2, "0xff00", "01ab"): 1, (40, "0xff00", "01ab"): 1})

    def test_the_table_escapes_text(self):
        self.assertRegex(run_text("report", "--sort", "field:filename,field:ret,field:file", MIXED),
                         r"(?s)field:filename +field:ret +field:file\n.*/no\\x1b +-2 +0xff00\n")

    def test_where(self):
        for condition, names in [("field:ret=-2", ["/no\x1b"]), ("field:ret=0x28", ["/etc/hosts"]),
                                 ("field:filename=/etc/passwd", ["/etc/passwd"]), ("field:ret=none", [])]:
            self.assertEqual([name for name, in rows("--where", condition, "--sort", "field:filename")], names)

    def test_script_keeps_the_samples_without_the_field(self):
        self.assertEqual(run_text("script", "-F", "field:bytes_req", MIXED).split(),
                         ["[unknown]"] * 5 + ["8", "8", "8", "64", "4096", str(1 << 40)])

    def test_an_unknown_field_gets_the_list_of_those_that_there_are(self):
        self.assertIn(b"no tracepoint with the field name; its fields are filename, ret, file, id, bytes_req [",
                      run("report", "--sort", "field:name", MIXED).stderr)

    def test_wrong_usage(self):
        for option in ["--sort=field:", "--sort=field:a b", "--weight=field:", "--weight=cpu", "--where=field:=1"]:
            run("report", option, MIXED, expect=2)
        self.assertIn(b"one field too many",
                      run("report", "--sort", ",".join(f"field:f{n}" for n in range(9)), MIXED, expect=1).stderr)

    def test_merging_and_comparing_go_by_the_values(self):
        other = saved([opens(b"/etc/hosts", 40)] * 300 + [opens(b"/etc/passwd", 3)] * 3)
        self.assertEqual(rows("--merge", "--sort", "field:filename,field:ret", other, weight="self_samples"),
                         {("/etc/passwd", 3): 6, ("/no\x1b", -2): 1, ("/etc/hosts", 40): 301})
        compared = run_json("diff", "--json", "--weight=samples", "--sort=field:filename", MIXED, other)["rows"]
        self.assertEqual({row["field:filename"]: (row["before_self"], row["after_self"]) for row in compared},
                         {"/etc/passwd": (3, 3), "/no\x1b": (1, 0), "/etc/hosts": (1, 300)})


class Weights(unittest.TestCase):
    def test_a_field_weighs_in_every_output(self):
        total = 3 * 8 + 64 + 4096 + (1 << 40)
        self.assertEqual(rows("--weight", "field:bytes_req", "--sort", "field:bytes_req"),
                         {(8,): 24, (64,): 64, (4096,): 4096, (1 << 40,): 1 << 40})
        self.assertEqual(run_text("folded", "--weight", "field:bytes_req", MIXED).split()[-1], str(total))
        self.assertIn(f"field:bytes_req {total:,}; shares are by field:bytes_req",
                      run_text("report", "--weight", "field:bytes_req", MIXED))
        self.assertEqual(run_json("report", "--json", "--weight=field:bytes_req", MIXED)["weight"], "field:bytes_req")
        varint = bytes(total >> shift & 127 | (total >> shift > 127) << 7 for shift in range(0, 42, 7))
        self.assertIn(varint, gzip.decompress(run("pprof", "--weight", "field:bytes_req", MIXED, expect=0).stdout))

    def test_the_last_weight_counts(self):
        self.assertEqual(run_text("folded", "--weight=field:bytes_req", "--weight=samples", MIXED).split()[-1], "6")

    def test_a_negative_number_or_text_weighs_nothing(self):
        done = run("folded", "--event", "fs:open", "--weight", "field:ret", MIXED, expect=0)
        self.assertEqual(done.stdout.split()[-1], b"49")
        self.assertRegex(done.stderr, rb"1 sample was left out, .* a number of at least 0")
        self.assertEqual(run_text("folded", "--weight", "field:filename", MIXED), "")

    def test_latency_is_a_whole_weight_or_the_first_of_a_struct(self):
        for field, expected in [(1 << 14, (5 << 32) + 30), (1 << 24, 30)]:
            event = Event("loads", fields=PLAIN | field)
            samples = [record(9, event.sample(time)[8:] + words(weight), misc=2)
                       for time, weight in [(1, 10), (2, 5 << 32 | 20)]]
            folded = run_text("folded", "--weight", "latency", "-", input=as_file([event], samples))
            self.assertEqual(folded.split()[-1], str(expected))
        self.assertIn(b"the samples have no latency; `perf record -W`", run("report", "--weight=latency", MIXED).stderr)
