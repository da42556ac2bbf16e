"""--merge, and the keys `recording` and `host`."""
import gzip
import os
import resource
import subprocess
import tarfile
import unittest

from support import PERFDECODE, run, run_json, run_text, scratch
from support.drivers.stand_in import script, stand_in, start, status_of, wait_for, worker_of
from support.inputs import synthetic, uploads
from support.inputs.bundles import as_file, as_folder, as_tar, as_zip, special
from support.inputs.flamegraph import head_of
from support.inputs.libraries import SOURCE, library
from support.inputs.probe import Probe, functions, probe_file
from support.inputs.stories import Program

HOSTNAME = 3


def recording(count, host="", event="cpu-clock", thread="app"):
    made = synthetic.Event(event)
    records = [made.execs(100, thread), *(made.sample(synthetic.SECOND + step) for step in range(count))]
    return synthetic.as_file([made], records, {HOSTNAME: synthetic.sized_name(host)} if host else {})


def program(**counts):
    made = Program()
    for name, count in counts.items():
        made.run(f"main;{name}", count)
    return made


def rows(keys, *arguments, expect=0, **options):
    result = run_json("report", "--json", "--no-children", f"--sort={keys}", *arguments, expect=expect, **options)
    return sorted((*(row[key] for key in keys.split(",")), row["self_samples"]) for row in result["rows"])


def lines(*arguments, **options):
    return run_text("folded", "--weight=samples", *arguments, **options).splitlines()


def problems(*arguments, expect, **options):
    result = run_json("report", "--json", "--merge", "--sort=thread", *arguments, expect=expect, **options)
    return [(problem["code"], problem["message"]) for problem in result["problems"]]


def hitting(path, *names, identity=None):
    found = functions(path)
    return probe_file(path, [found[name].start for name in names], identity).file()


class Inputs(unittest.TestCase):
    def test_inputs_of_every_kind_add_up_in_any_place(self):
        machine = synthetic.BusyMachine(cpus=14, samples_each=2, depth=0)
        packed = as_tar({"perf.data": machine.file()})
        stored = [as_file("x", machine.file()), machine.directory(), as_file("x", gzip.compress(machine.pipe())),
                  as_file("x", packed), machine.compressed_directory(19), as_file("x", as_zip({"y": packed}))]
        for turn, stream in enumerate([machine.pipe(), machine.file(), gzip.compress(packed)] * 3):
            inputs = [*stored, "-"]
            self.assertEqual(rows("thread", "--merge", *inputs[turn % 7:], *inputs[:turn % 7], input=stream),
                             [("job0", 7 * 14), ("job1", 7 * 14)])

    def test_there_may_be_more_inputs_than_open_files(self):
        def few_files():
            resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
        machine = synthetic.BusyMachine(cpus=2, samples_each=1, depth=0)
        kinds = [as_file("x", machine.file()), machine.directory(), as_file("x", as_tar({"perf.data": machine.file()}))]
        self.assertEqual(lines("--merge", *kinds * 45, preexec_fn=few_files), ["job0;[job0] 270"])

    def test_every_recording_of_an_archive_counts_at_any_depth(self):
        inner = [gzip.compress(as_tar({"perf.data": recording(count)})) for count in (4, 8)]
        upload = as_tar({"perf.data": recording(1), "perf.data.old": recording(2), "a.tgz": inner[0],
                         "b.tgz": inner[1], "more/c.data.gz": gzip.compress(recording(16))})
        self.assertEqual(rows("recording", "--merge", as_file("x", upload)),
                         [("a.tgz/perf.data", 4), ("b.tgz/perf.data", 8), ("more/c.data", 16), ("perf.data", 1),
                          ("perf.data.old", 2)])

    def test_a_link_or_a_derived_recording_is_not_counted_again(self):
        upload = as_tar([("a.data", recording(1)), ("perf.data", recording(2)), ("perf.data.merged", recording(2)),
                         special("latest", tarfile.SYMTYPE, "perf.data")])
        self.assertEqual(rows("recording", "--merge", as_file("x", upload)), [("a.data", 1), ("perf.data", 2)])
        self.assertRegex(dict(problems(as_file("x", upload), expect=0))["entry-chosen"], "perf.data.merged, latest$")

    def test_every_merging_command_has_the_sum(self):
        inputs = [program(sort=5, hash=3).bundle(), program(hash=4, new=1).bundle()]
        self.assertEqual(lines("--merge", *inputs), ["app;main;hash 7", "app;main;new 1", "app;main;sort 5"])
        report = run_json("report", "--json", "--merge", *inputs, expect=0)
        self.assertEqual([(row["name"], row["total_samples"]) for row in report["functions"]],
                         [("hash", 7), ("sort", 5), ("new", 1), ("main", 13)])
        self.assertEqual(report["recordings"], 2)
        head = head_of(run("flamegraph", "--merge", *inputs, expect=0).stdout)
        self.assertEqual((head["samples"], head["merged"], "before" in head), (13, 2, False))

    def test_only_those_commands_merge(self):
        one = as_file("x", recording(1))
        self.assertIn(b"--merge adds up many", run("report", one, one, expect=2).stderr)
        for command in "script", "diff", "summary":
            run(command, "--merge", one, expect=2)


class Faults(unittest.TestCase):
    def setUp(self):
        self.folder = as_folder({"good": recording(3), "text": b"some text", "empty": b"", "hollow/x": b"",
                                 "cut": uploads.damaged(), "symbols.tar": as_tar({"lib.so": b"\x7fELF"}),
                                 "mixed.tar": as_tar({"a.data": b"", "b.data": recording(3)})})

    def test_an_invalid_input_is_named_and_left_out_wherever_it_stands(self):
        for bad in "text", "empty", "absent", "hollow", "symbols.tar":
            for inputs in [bad, "good", "good"], ["good", bad, "good"], ["good", "good", bad]:
                self.assertEqual(rows("thread", "--merge", *inputs, expect=3, cwd=self.folder), [("app", 6)])
                [(code, message)] = problems(*inputs, expect=3, cwd=self.folder)
                self.assertEqual((code, message.split(":")[0]), ("input-left-out", bad))

    def test_so_is_an_invalid_member(self):
        self.assertRegex(dict(problems("good", "mixed.tar", expect=3, cwd=self.folder))["input-left-out"],
                         "^mixed.tar/a.data: left out as empty-input")

    def test_damage_is_named_for_each_input_and_loses_nothing_else(self):
        found = problems("cut", "good", "./cut", expect=3, cwd=self.folder)
        self.assertEqual({message.split(":")[0] for code, message in found if code.startswith("truncated")},
                         {"cut", "./cut"})
        alone = rows("thread", "cut", expect=3, cwd=self.folder)[0][1]
        self.assertEqual(rows("thread", "--merge", "cut", "good", expect=3, cwd=self.folder), [("app", alone + 3)])

    def test_with_nothing_valid_or_under_strict_there_is_no_result(self):
        for inputs in ["text"], ["text", "absent"], ["--strict", "good", "text"], ["--strict", "cut", "good"]:
            self.assertEqual(run("folded", "--merge", *inputs, expect=1, cwd=self.folder).stdout, b"")

    def test_a_limit_ends_the_merge_and_names_the_input(self):
        (self.folder / "bomb").write_bytes(uploads.bomb())
        done = run("folded", "--merge", "--max-expansion=1M", "good", "bomb", "good", expect=4, cwd=self.folder)
        self.assertRegex(done.stderr, rb"bomb: .*expansion-limit")

    def test_so_does_the_time_limit(self):
        os.mkfifo(self.folder / "silent")
        done = run("folded", "--merge", "--max-time=2", "good", "silent", "good", expect=4, cwd=self.folder)
        self.assertRegex(done.stderr, rb"silent: .*time-limit")

    def test_all_inputs_share_one_allowance(self):
        packed = as_file("x", gzip.compress(recording(4000)))
        run("folded", "--merge", "--max-expansion=1M", packed, packed, expect=0)
        run("folded", "--merge", "--max-expansion=1M", *[packed] * 8, expect=4)

    def test_a_warning_that_all_have_is_listed_once(self):
        found = problems("--comm=other", *["good"] * 30, expect=0, cwd=self.folder)
        self.assertEqual([message.split(":")[0] for _, message in found], ["good, and likewise 29 more"])

    def test_events_go_by_name_and_the_others_are_told(self):
        inputs = [as_file("x", recording(count, event=event))
                  for count, event in [(3, "page-faults"), (4, "branches"), (2, "page-faults")]]
        self.assertEqual(lines("--merge", *inputs), ["app;[app] 5"])
        self.assertIn("left out: branches (4)", dict(problems(*inputs, expect=0))["event-chosen"])
        self.assertEqual(lines("--merge", "--event=branches", *inputs), ["app;[app] 4"])

    def test_an_event_is_one_however_it_was_sampled(self):
        names = ["cycles:P", "cycles:ppp", "cycles", "cycles/period=9/", "cpu_core/cycles/P", "cycles:u"]
        inputs = [as_file("x", recording(32 >> place, event=name)) for place, name in enumerate(names)]
        self.assertEqual(lines("--merge", *inputs), ["app;[app] 62"])
        self.assertIn("left out: cycles:u (1)", dict(problems(*inputs, expect=0))["event-chosen"])
        self.assertEqual(lines("--merge", "--event=cycles:u", *inputs), ["app;[app] 1"])
        self.assertRegex(run_text("report", "--merge", "--event=cycles", *reversed(inputs)), "^cycles: 63 samples")


class Keys(unittest.TestCase):
    def setUp(self):
        self.folder = as_folder({"a": recording(1, "web1"), "b": recording(2, "web1"), "c": recording(4, "db"),
                                 "one.tar": as_tar({"perf.data": recording(8, "db")}),
                                 "two.tar": as_tar({"x.data": recording(16), "y.data": recording(32, "web1")})})
        self.all = ["--merge", "a", "b", "c", "one.tar", "two.tar"]

    def test_they_sort(self):
        self.assertEqual(rows("host", *self.all, cwd=self.folder), [("", 16), ("db", 12), ("web1", 35)])
        self.assertEqual(rows("recording", *self.all, cwd=self.folder),
                         [("a", 1), ("b", 2), ("c", 4), ("one.tar", 8), ("two.tar/x.data", 16), ("two.tar/y.data", 32)])

    def test_they_choose(self):
        self.assertEqual(lines("--where=host=db", *self.all, cwd=self.folder), ["app;[app] 12"])
        self.assertEqual(lines("--where=recording=b", "--where=recording=two.tar/x.data", *self.all, cwd=self.folder),
                         ["app;[app] 18"])

    def test_they_need_no_merge(self):
        self.assertEqual(rows("recording,host", "c", cwd=self.folder), [("c", "db", 4)])
        self.assertEqual(rows("recording", "one.tar", cwd=self.folder), [("perf.data", 8)])
        self.assertEqual(lines("--where=host=db", "--where=recording=c", "c", cwd=self.folder), ["app;[app] 4"])
        self.assertEqual(lines("--where=host=db", "a", cwd=self.folder), [])


class Symbols(unittest.TestCase):
    def test_each_bundle_keeps_its_own_names_for_the_same_addresses(self):
        first, second = program(sort=1), program(hash=2)
        packed = {"a.tar": as_tar(first.members()), "b.zip": as_zip(second.members())}
        for inputs in ([first.bundle(), second.bundle()], [as_file("x", as_tar(packed))],
                       [as_file("x", as_tar(first.members("a/") | second.members("b/")))]):
            self.assertEqual(lines("--merge", *inputs), ["app;main;hash 2", "app;main;sort 1"])
            self.assertEqual(lines(*inputs), ["app;main;hash 0 2", "app;main;sort 1 0"])

    def test_one_machines_map_does_not_name_anothers_code(self):
        members = program(sort=1).members("a/") | {"b/perf.data": program(hash=2).members()["perf.data"]}
        self.assertEqual([line for line in lines("--merge", as_file("x", as_tar(members))) if "sort" in line],
                         ["app;main;sort 1"])

    def test_hundreds_of_files_of_one_name_each_serve_their_own(self):
        members = {}
        for host in range(300):
            members |= program(**{f"f{host}": 1}).members(f"{host}/")
        self.assertEqual(lines("--merge", as_file("x", as_tar(members))),
                         sorted(f"app;main;f{host} 1" for host in range(300)))

    def test_builds_of_one_module_share_functions_by_name(self):
        for flags in [], ["-Wl,--build-id=none"]:
            builds = [library(padding + SOURCE % 1, *flags) for padding in ("", "int pad(int x) { return x * 7; }\n")]
            inputs = [as_file("x", as_tar({"perf.data": hitting(path, "hidden", "shown"), "lib.so": path.read_bytes()}))
                      for path in builds]
            self.assertEqual(rows("module,function", "--merge", *inputs, inputs[0]),
                             [("/lib.so", "hidden", 3), ("/lib.so", "shown", 3)])

    def test_one_build_is_one_module_under_any_path(self):
        path = library(SOURCE % 1)
        renamed = as_file("other.so", path.read_bytes())
        inputs = [as_file("x", hitting(each, "hidden")) for each in (path, renamed)]
        self.assertEqual(rows("module,function", "--merge", "--symbols", path, *inputs), [("/lib.so", "hidden", 2)])

    def test_static_functions_of_one_name_stay_apart_within_a_build(self):
        other = as_file("other.c", b"static int hidden(void) { return 9; }\nint also(void) { return hidden(); }\n")
        path = library(SOURCE % 1, other)
        found = functions(path)
        first, second = (found[name].start - len(found["hidden"]) for name in ("shown", "also"))
        inputs = [as_file("x", probe_file(path, hits).file()) for hits in ([first], [second] * 2, [first] * 4)]
        self.assertEqual(rows("function", "--merge", "--symbols", path, *inputs), [("hidden", 2), ("hidden", 5)])

    def test_a_later_input_is_read_from_its_own_copy_of_a_file(self):
        path = library(SOURCE % 1, "-g")
        inputs = [as_file("x", as_tar({"perf.data": hitting(path, "shown"), "renamed": path.read_bytes()})),
                  as_file("x", as_tar({"perf.data": hitting(path, "hidden"), "lib.so": path.read_bytes()}))]
        self.assertEqual(rows("function,line", "--merge", *inputs), [("hidden", 1, 1), ("shown", 2, 1)])

    def test_an_input_without_symbols_stays_nameless_in_either_order(self):
        path = library(SOURCE % 1)
        bare = as_file("x", hitting(path, "hidden"))
        bundle = as_file("x", as_tar({"perf.data": bare.read_bytes(), "lib.so": path.read_bytes()}))
        for inputs in (bare, bundle), (bundle, bare):
            self.assertEqual(lines("--merge", *inputs), ["probe;[lib.so] 1", "probe;hidden 1"])

    def test_a_kernel_that_moved_between_boots_is_one(self):
        inputs = []
        for base in 0xffffffff81000000, 0xffffffff9a000000:
            probe = Probe()
            probe.map("[kernel.kallsyms]_text", base, 1 << 20, base, b"k" * 20, kernel=True)
            probe.sample(base + 0x110, kernel=True)
            kallsyms = f"{base:x} T _text\n{base + 0x100:x} T work\n{base + 0x200:x} T rest\n"
            inputs.append(as_file("x", as_tar({"perf.data": probe.file(), "kallsyms": kallsyms.encode()})))
        self.assertEqual(rows("function", "--merge", *inputs, *inputs), [("work", 4)])


class Pairs(unittest.TestCase):
    def setUp(self):
        self.upload = as_file("x", as_tar({"folder/perf.data": recording(2), "folder/perf.data.old": recording(1),
                                           "other/a,b.data": recording(4), "notes/readme": b"text"}))

    def test_any_two_of_an_archive_can_be_named_as_members_or_folders(self):
        self.assertEqual(lines("--before=perf.data.old", "--after=folder", self.upload), ["app;[app] 1 2"])
        self.assertEqual(lines("--before=other", "--after=folder/perf.data.old", self.upload), ["app;[app] 4 1"])
        self.assertIn(b"no-such-entry", run("diff", "--before=folder", "--after=notes", self.upload, expect=1).stderr)
        run("diff", "--before=folder", self.upload, expect=2)

    def test_inner_archives_can_be_named(self):
        upload = as_tar({name: as_tar({"perf.data": recording(count)}) for name, count in [("a.tar", 1), ("b.tar", 2)]})
        self.assertEqual(lines("--before=b.tar", "--after=a.tar", as_file("x", upload)), ["app;[app] 2 1"])

    def test_the_old_one_comes_first_whatever_its_folder_is_called(self):
        upload = as_tar({"old/perf.data": recording(2), "old/perf.data.old": recording(1)})
        self.assertIn(b"comparing old/perf.data.old (before)", run("diff", as_file("x", upload)).stderr)

    def test_a_name_with_a_comma_is_quoted_in_a_list(self):
        self.assertIn(b'folder/perf.data, "other/a,b.data"; choose', run("report", self.upload, expect=1).stderr)


class Sandbox(unittest.TestCase):
    def test_a_worker_gets_each_input_once(self):
        inputs = [script("send 0c", "send 0c", "send 0c"), script(), script()]
        self.assertIn(b"an input that does not exist", stand_in("folded", "--merge", *inputs, expect=5).stderr)

    def test_the_opener_ends_with_the_supervisor(self):
        with start("folded", "--merge", script("hang"), script()) as supervisor:
            worker = worker_of(supervisor.pid)
            with open(f"/proc/{supervisor.pid}/task/{supervisor.pid}/children") as listing:
                [opener] = set(map(int, listing.read().split())) - {worker}
            supervisor.kill()
        wait_for(lambda: status_of(opener).get("State", "Z")[0] in "ZX")

    def test_one_inputs_spool_is_freed_before_the_next(self):
        folder, fifo = scratch(), scratch() / "fifo"
        os.mkfifo(fifo)
        packed = as_file("x", as_tar({"perf.data": recording(1)}))
        with subprocess.Popen([PERFDECODE, "folded", "--merge", packed, packed, packed, fifo],
                              env=os.environ | {"TMPDIR": str(folder)}, stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL) as supervisor:
            with open(fifo, "wb") as feed:
                with open(f"/proc/{supervisor.pid}/task/{supervisor.pid}/children") as listing:
                    held = [entry.path for pid in [supervisor.pid, *listing.read().split()]
                            if os.access(f"/proc/{pid}/fd", os.R_OK) for entry in os.scandir(f"/proc/{pid}/fd")]
                self.assertEqual([path for path in held if is_filled_spool(path, folder)], [])
                feed.write(recording(1))
        self.assertEqual(supervisor.returncode, 0)


def is_filled_spool(path, folder):
    try:
        return os.readlink(path).startswith(str(folder)) and os.stat(path).st_size > 0
    except OSError:
        return False
