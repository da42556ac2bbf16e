"""`pack`, on recordings whose samples hit known functions. Python's tarfile reads what it wrote."""
import gzip
import io
import lzma
import os
import pty
import struct
import tarfile
import unittest
import zipfile

from support import run, run_text, scratch
from support.inputs import branches, synthetic
from support.inputs.bundles import as_file, as_folder, as_zip
from support.inputs.libraries import SOURCE, library
from support.inputs.probe import BASE, PID, STACK, Probe, build_id, file_offsets, functions, parse_script, tool

FOLDER = "perfdecode-symbols"
LIBRARY, OTHER = library(SOURCE % 1, "-g"), library(SOURCE.replace("hidden", "other") % 2)
CODE = LIBRARY.read_bytes()
RECORDING = synthetic.BusyMachine(2, 50, 1).file()


def hitting(*places, probe=None):
    """A sample for each (recorded path, build id, file that has the function, function)."""
    probe = probe or Probe()
    for path, identity, file, function in places:
        probe.map(str(path), BASE, 1 << 20, identity=identity)
        probe.sample(BASE + file_offsets(file, [functions(file)[function].start])[0])
    return probe


def hitting_hidden(path, identity=b""):
    return hitting((path, identity, LIBRARY, "hidden")).file()


def pack(content, *options, expect=0):
    done = run("pack", *options, "-", input=content, expect=expect)
    return done.stdout, done.stderr.decode()


def members_of(bundle):
    with tarfile.open(fileobj=io.BytesIO(gzip.decompress(bundle)), mode="r:") as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def names_from(bundle, *options):
    return [stack[0].name for stack in parse_script(run_text("script", *options, "-", input=bundle))]


class Recordings(unittest.TestCase):
    def test_it_is_stored_byte_for_byte(self):
        whole, stream = RECORDING, synthetic.BusyMachine(2, 5, 1).pipe()
        for content, stored, status in ((whole, {"perf.data": whole}, 0), (stream, {"perf.data": stream}, 0),
                                        (whole[:9000], {"perf.data": whole[:9000]}, 3),
                                        (lzma.compress(whole), {"perf.data": whole}, 0),
                                        (as_zip({"a/b.data": whole, "notes": b"x"}), {"perf.data": whole}, 0)):
            self.assertEqual(members_of(pack(content, expect=status)[0]), stored)
            self.assertEqual(members_of(run("pack", as_file("x", content), expect=status).stdout), stored)

    def test_a_wrapper_stays(self):
        wrapped = gzip.compress(hitting_hidden(LIBRARY))
        bundle, _ = pack(wrapped)
        self.assertEqual(members_of(bundle)["perf.data.gz"], wrapped)
        self.assertEqual(names_from(bundle), ["hidden"])

    def test_a_directory_keeps_its_parts_and_nothing_else(self):
        folder = synthetic.BusyMachine(3, 5, 1).directory()
        parts = {f"perf.data/{path.name}": path.read_bytes() for path in folder.iterdir()}
        (folder / "kcore_dir").mkdir()
        (folder / "kcore_dir/kcore").write_bytes(CODE)
        bundle = run("pack", folder, expect=0).stdout
        self.assertEqual(members_of(bundle), parts)
        self.assertEqual(run_text("script", "-", input=bundle), run_text("script", folder))

    def test_a_bundle_packs_to_itself_once_the_files_are_gone(self):
        path = as_file("lib.so", CODE)
        bundle, _ = pack(hitting_hidden(path))
        path.unlink()
        self.assertEqual(pack(bundle)[0], bundle)


class SymbolFiles(unittest.TestCase):
    def test_only_those_that_a_frame_needs_are_taken_and_listed(self):
        identity, probe = build_id(LIBRARY), Probe()
        probe.map(str(OTHER), BASE + (1 << 20), 1 << 20)
        content = hitting((LIBRARY, identity, LIBRARY, "hidden"), probe=probe).file()
        bundle, said = pack(content)
        self.assertEqual(members_of(bundle), {"perf.data": content, f"{FOLDER}/{identity.hex()}/lib.so": CODE})
        self.assertEqual(said, f"perfdecode: packed the recording ({len(content):,} bytes)\n"
                               f"perfdecode: packed {LIBRARY} ({len(CODE):,} bytes)\n")

    def test_the_files_that_only_a_branch_reaches(self):
        event, paths = branches.branch_event(), (LIBRARY, OTHER)
        maps = [event.side_band(1, synthetic.ints(PID, PID) + synthetic.words(BASE + (place << 20), 1 << 20, 0) +
                                synthetic.name_field(str(path)), misc=2) for place, path in enumerate(paths)]
        ends = [BASE + (place << 20) + file_offsets(path, [functions(path)["shown"].start])[0]
                for place, path in enumerate(paths)]
        records = [*maps, branches.branch_sample(event, 1, [branches.Branch(*ends)], ip=1)]
        for content in synthetic.as_file([event], records), synthetic.as_pipe([event], records):
            self.assertIn("shown+0x0/shown+0x0/", run_text("script", "-F", "brstacksym", "-", input=pack(content)[0]))

    def test_a_debug_file_with_and_without_build_ids(self):
        for flag in "-Wl,--build-id", "-Wl,--build-id=none":
            path = library(SOURCE % 1, "-g", flag)
            content = hitting((path, b"", path, "hidden")).file()
            tool("objcopy", "--only-keep-debug", path, f"{path}.debug")
            tool("objcopy", "--strip-all", f"--add-gnu-debuglink={path}.debug", path)
            bundle, said = pack(content)
            self.assertIn(f"packed the debug file for {path} ", said)
            self.assertRegex(run_text("folded", "--lines", "-", input=bundle), r";hidden.*:1\b")
            self.assertEqual(members_of(pack(bundle)[0]), members_of(bundle))

    def test_split_dwarf(self):
        folder = scratch()
        (folder / "a.c").write_text("volatile int n;\nstatic inline __attribute__((always_inline)) void inner(void) "
                                    "{ n++; }\nvoid outer(void) { inner(); }\n")
        tool("env", "-C", folder, "cc", "-O1", "-g", "-gsplit-dwarf", "-fPIC", "-c", "a.c")
        tool("cc", "-shared", "-nostdlib", folder / "a.o", "-o", folder / "a.so")
        bundle, _ = pack(hitting((folder / "a.so", b"", folder / "a.so", "outer")).file())
        self.assertEqual(run_text("folded", "--inline", "-", input=bundle), "probe;outer;inner 1\n")

    def test_a_file_serves_no_path_but_its_own(self):
        """One path ends as the other does, and a third file of that name is missing."""
        first = as_file("lib.so", CODE)
        second = as_file(str(first)[1:], OTHER.read_bytes())
        bundle, _ = pack(hitting((first, b"", LIBRARY, "hidden"), (second, b"", OTHER, "other"),
                                 ("/nonexistent/lib.so", b"", LIBRARY, "hidden")).file())
        self.assertEqual(names_from(bundle), ["hidden", "other", None])

    def test_two_builds_that_had_one_path(self):
        content = hitting((LIBRARY, build_id(LIBRARY), LIBRARY, "hidden"),
                          (LIBRARY, build_id(OTHER), OTHER, "other")).file()
        self.assertEqual(names_from(pack(content, "--symbols", OTHER)[0]), ["hidden", "other"])

    def test_copies_are_stored_once_under_names_of_any_length(self):
        paths = [as_file("d" * length + "/lib.so", CODE) for length in (200, *range(35, 55))]
        bundle, _ = pack(hitting(*((path, b"", LIBRARY, "hidden") for path in paths)).file())
        self.assertEqual(list(members_of(bundle).items())[1:], [(f"{FOLDER}{path}", CODE) for path in paths])
        self.assertEqual(gzip.decompress(bundle).count(CODE), 1)
        self.assertEqual(names_from(bundle), ["hidden"] * len(paths))

    def test_no_name_leads_out_of_the_folder(self):
        bundle, _ = pack(hitting_hidden("/../../../etc/./lib.so"), "--symbols", LIBRARY)
        self.assertEqual(list(members_of(bundle)), ["perf.data", f"{FOLDER}/etc/lib.so"])
        self.assertEqual(names_from(bundle), ["hidden"])

    def test_tar_unpacks_it_into_a_folder_of_symbols(self):
        folder = as_folder({"case.tar.gz": pack(hitting_hidden(LIBRARY))[0]})
        self.assertEqual(tool("sh", "-c", 'tar -C "$0" -xf "$0/case.tar.gz" 2>&1', folder), "")
        self.assertEqual(names_from((folder / "perf.data").read_bytes(), "--symbols", folder), ["hidden"])

    def test_a_jit_map_of_another_pid_is_stored_under_the_recorded_one(self):
        probe, text = Probe(), b"%x 10 compiled\n" % BASE
        probe.map("//anon", BASE, 4096)
        probe.sample(BASE)
        bundle, _ = pack(probe.file(), "--symbols", as_file("perf-7.map", text))
        self.assertEqual(members_of(bundle)[f"{FOLDER}/tmp/perf-{PID}.map"], text)
        self.assertEqual(names_from(bundle), ["compiled"])

    def test_kallsyms(self):
        probe, start = Probe(), 0xffffffff81000000
        probe.map("[kernel.kallsyms]_text", start, 1 << 20, start, kernel=True)
        probe.sample(start + 0x10, kernel=True)
        text = b"%x T _text\n%x T busy\n%x T _etext\n" % (start, start + 0x10, start + 0x20)
        self.assertEqual(names_from(pack(probe.file(), "--kallsyms", as_file("k", text))[0]), ["busy"])

    def test_a_compressed_kernel_module_stays_compressed(self):
        folder, start = scratch(), 0xffffffffc0000000
        tool("cc", "-c", "-xc", "-", "-o", folder / "a.o", text="void work(void) {}")
        tool("ld", "-r", "--build-id", folder / "a.o", "-o", folder / "a.ko")
        module = lzma.compress((folder / "a.ko").read_bytes())
        path = as_file("pack-test.ko.xz", module)
        for identity in b"", build_id(folder / "a.ko"):
            probe = Probe()
            probe.features[6] = synthetic.sized_name("x86_64")
            probe.map(str(path), start, 4096, identity=identity, kernel=True)
            probe.sample(start, kernel=True)
            bundle, _ = pack(probe.file(), "--kallsyms", as_file("empty", b""))
            self.assertIn(module, members_of(bundle).values())
            self.assertEqual(names_from(bundle), ["work"])

    def test_an_apk_and_the_debug_file_of_a_library_in_it(self):
        stripped, debug = as_file("lib.so", CODE), scratch() / "renamed"
        tool("objcopy", "--only-keep-debug", stripped, debug)
        tool("strip", stripped)
        apk = as_zip({"a" * (4096 - 33) + ".so": stripped.read_bytes()}, zipfile.ZIP_STORED)
        probe = Probe()
        probe.map(str(as_file("base.apk", apk)), BASE, 1 << 20, offset=4096)
        probe.sample(BASE + file_offsets(LIBRARY, [functions(LIBRARY)["hidden"].start])[0])
        self.assertEqual(names_from(pack(probe.file(), "--symbols", debug)[0]), ["hidden"])

    def test_the_vdso(self):
        bundle, _ = pack(hitting_hidden("[vdso]"), "--symbols", as_file("vdso64.so", CODE))
        self.assertEqual(names_from(bundle), ["hidden"])

    def test_neither_a_document_nor_a_core_dump_is_taken(self):
        core = CODE[:16] + struct.pack("=H", 4) + CODE[18:]
        for content in b"a secret\n", as_zip({"secret": b"x"}), core:
            bundle, said = pack(hitting_hidden(as_file("lib.so", content)))
            self.assertEqual(list(members_of(bundle)), ["perf.data"])
            self.assertEqual("is a core dump" in said, content is core)


class Advice(unittest.TestCase):
    def test_each_missing_file_has_its_remedy(self):
        stripped = as_file("lib.so", CODE)
        tool("strip", stripped)
        _, said = pack(hitting(*((path, b"", LIBRARY, "hidden") for path in ("//anon", "/nonexistent/a.so", stripped)),
                               (OTHER, build_id(LIBRARY), LIBRARY, "hidden")).file())
        for path, remedy in (("/nonexistent/a.so", "is gone"), (stripped, "debug package"), (OTHER, "rebuilt"),
                             (f"/tmp/perf-{PID}.map", "--perf-basic-prof")):
            self.assertRegex(said, rf"{path} lacks names in 25.0% of the samples: .*{remedy}.* --symbols")

    def test_how_to_record_again(self):
        event = synthetic.Event()
        self.assertIn("perf record -g", pack(synthetic.as_file([event], [event.sample(1)]))[1])
        said = pack(hitting(*[(LIBRARY, b"", LIBRARY, "hidden")] * 10).file())[1]
        self.assertRegex(said.splitlines()[-1], r"--call-graph dwarf.*\[broken-stacks\]")

    def test_a_larger_dump_is_advised_for_stacks_that_outgrow_theirs(self):
        probe = Probe(os.uname().machine)
        probe.features[6] = synthetic.sized_name(os.uname().machine)
        path = library("void deep(void) { char room[4096]; %s }" % ("room[0] = 0;" * 50), "-fomit-frame-pointer")
        probe.map(str(path), BASE, 1 << 20)
        code = functions(path)["deep"]
        middle = BASE + file_offsets(path, [code[len(code) // 2]])[0]
        stack_pointer = {"x86_64": 7, "aarch64": 31}[os.uname().machine]
        probe.stack_sample(middle, {stack_pointer: STACK, stack_pointer + 1: middle}, bytes(64))
        self.assertIn("--call-graph dwarf,65528", pack(probe.file())[1])


class Output(unittest.TestCase):
    def test_it_reads_perf_data_by_default_and_writes_a_private_file(self):
        folder = as_folder({"perf.data": RECORDING})
        (folder / "perf.data").chmod(0o644)
        run("pack", "-o", "case.tar.gz", cwd=folder, expect=0)
        self.assertEqual((folder / "case.tar.gz").stat().st_mode & 0o777, 0o600)

    def test_a_failure_leaves_no_file(self):
        folder = scratch()
        pack(b"no recording", "-o", folder / "case", expect=1)
        pack(RECORDING[:9000], "--strict", "-o", folder / "case", expect=1)
        self.assertIn("--max-output", pack(RECORDING, "--max-output=100", "-o", folder / "case", expect=4)[1])
        self.assertEqual(list(folder.iterdir()), [])

    def test_a_terminal_is_refused(self):
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        self.assertIn(b"not for a terminal", run("pack", "-", input=RECORDING, stdout=ends[1], expect=2).stderr)


if __name__ == "__main__":
    unittest.main()
