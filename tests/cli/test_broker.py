"""Which symbol files a worker is lent, whatever it asks for."""
import os
import pathlib
import resource
import subprocess
import unittest

from support import scratch
from support.drivers.stand_in import STAND_IN, WITHOUT_CALL, script, stand_in

ELF, KALLSYMS, PERF_MAP = range(3)
MAGIC = b"\x7fELF"
ID = "ab" + "cd" * 19
BY_ID = f".build-id/ab/{ID[2:]}"


def tree(*names, magic=MAGIC):
    """Files that each hold the magic and the end of their own name."""
    root = scratch()
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(magic + name[-50:].encode())
    return root


def lent(*options, kind=ELF, pid=0, build_id="-", path="", prefix=(), **keywords):
    """The build id that came with each candidate, and its first bytes."""
    output = subprocess.check_output(
        [*prefix, STAND_IN, "script", *options, script(f"ask {kind} {pid} {build_id} {path}")],
        text=True, **keywords)
    return [(given_id, bytes.fromhex(start))
            for given_id, start in (line.split(":") for line in output.splitlines())]


def names(*options, **request):
    return [start.removeprefix(MAGIC).decode() for _, start in lent(*options, **request)]


class Finding(unittest.TestCase):
    def test_a_sysroot_and_a_flat_folder_in_order(self):
        places = [BY_ID, BY_ID + ".debug", "usr/bin/x", f"usr/lib/debug/{BY_ID}.debug",
                  "usr/bin/x.debug", "usr/bin/.debug/x.debug", "usr/lib/debug/usr/bin/x.debug",
                  "usr/lib/debug/usr/bin/x", "usr/lib/debug/bin/x", "x", "x.debug"]
        self.assertEqual(names("--symbols", tree(*places, "y"), build_id=ID, path="/usr/bin/x"),
                         [place[-50:] for place in places])

    def test_directories_in_the_order_given_and_no_file_twice(self):
        first, second = tree("x"), tree("lib/x")
        self.assertEqual(names("--symbols", first, "--symbols", second, "--symbols", first, path="/lib/x"),
                         ["x", "lib/x"])

    def test_an_unpacked_perf_archive(self):
        root = tree(f"bin/x/{ID}/elf")
        (root / ".build-id/ab").mkdir(parents=True)
        (root / BY_ID).symlink_to(f"../../bin/x/{ID}")
        self.assertEqual(names("--symbols", root, build_id=ID, path="/bin/x"), [f"bin/x/{ID}/elf"])

    def test_the_build_id_tree_itself_and_a_padded_id(self):
        self.assertEqual(names("--symbols", tree("ab/" + "cd" * 7), build_id=ID[:16] + "00" * 12),
                         ["ab/" + "cd" * 7])

    def test_the_kernel_and_its_modules(self):
        root = tree("vmlinux", "ext4.ko")
        self.assertEqual(names("--symbols", root, path="[kernel.kallsyms]_text"), ["vmlinux"])
        self.assertEqual(names("--symbols", root, path="[ext4]"), ["ext4.ko"])

    def test_kallsyms(self):
        root = tree(BY_ID + "/kallsyms", "named", magic=b"")
        found = lent("--symbols", root, "--kallsyms", root / "named", kind=KALLSYMS, build_id=ID)
        self.assertEqual([(given, start[-5:]) for given, start in found], [("", b"named"), (ID, b"lsyms")])

    def test_a_jit_map_by_its_pid_alone(self):
        root = tree("perf-7.map", "tmp/perf-7.map", "perf-8.map", "other", magic=b"")
        self.assertEqual(names("--symbols", root, kind=PERF_MAP, pid=7, path="/other"),
                         ["perf-7.map", "tmp/perf-7.map"])


class Refusing(unittest.TestCase):
    def test_nothing_without_an_option(self):
        self.assertEqual(lent(path=STAND_IN) + lent(kind=KALLSYMS), [])
        self.assertEqual(lent("--kallsyms", script("x"), path=STAND_IN), [])

    def test_only_elf_files(self):
        root = tree("etc/shadow", magic=b"")
        for kind in (ELF, KALLSYMS, PERF_MAP):
            self.assertEqual(lent("--symbols", root, kind=kind, path="/etc/shadow"), [])

    def test_nothing_outside_and_nothing_that_blocks(self):
        outer = tree("secret", "root/lib/fine")
        root = outer / "root"
        (root / "absolute").symlink_to(outer / "secret")
        (root / "relative").symlink_to("../secret")
        (root / "up").symlink_to("..")
        (root / "loop").symlink_to("loop")
        os.mkfifo(root / "fifo")
        for prefix in ((), (WITHOUT_CALL, "openat2")):
            self.assertEqual(names("--symbols", root, path="/lib/fine", prefix=prefix), ["root/lib/fine"])
            for path in ("/../secret", "../secret", "/lib/../../secret", "/absolute", "/relative",
                         "/up/secret", "/loop", "/fifo", "/lib", "/", "..", outer / "secret",
                         "/" + "x" * 4094):
                with self.subTest(path=path, prefix=prefix):
                    self.assertEqual(lent("--symbols", root, path=path, prefix=prefix), [])

    def test_links_and_dots_resolve_as_if_the_sysroot_were_the_root(self):
        root = tree("usr/lib/x.1", "usr/share/other")
        for link, target in (("absolute", "/usr/lib/x.1"), ("lib", "usr/lib"), ("usr/lib/x", "x.1"),
                             ("usr/share/up", "../../../../lib/./x"), ("usr/share/top", "/"),
                             ("chain", "usr/share/up")):
            (root / link).symlink_to(target)
        for prefix in ((), (WITHOUT_CALL, "openat2")):
            for path in ("/absolute", "/lib/x", "/chain", "/lib/../share/up", "/../lib//x",
                         "/usr/share/top/../lib/x"):
                with self.subTest(path=path, prefix=prefix):
                    self.assertEqual(names("--symbols", root, path=path, prefix=prefix), ["usr/lib/x.1"])
            self.assertEqual(names("--symbols", root, path="/lib/x/", prefix=prefix), [])

    def test_requests_are_counted(self):
        done = stand_in("script", "--kallsyms", script("x"), script("ask-often 65537"), expect=0)
        self.assertEqual(done.stdout, b"65536\n")
        self.assertIn(b"symbol-request-limit", done.stderr)


class Local(unittest.TestCase):
    def test_the_recorded_path_and_perfs_cache(self):
        home = tree(f".debug/{BY_ID}/elf", "bin/x")
        found = names("--local", build_id=ID, path=home / "bin/x", env={"HOME": home})
        self.assertEqual([name[-3:] for name in found], ["n/x", "elf"])

    def test_the_vdso(self):
        self.assertEqual([start[:4] for _, start in lent("--local", path="[vdso]")], [MAGIC])

    def test_the_running_kernel(self):
        (build_id, start), = lent("--local", kind=KALLSYMS)
        with open("/proc/kallsyms", "rb") as kallsyms:
            self.assertEqual(start, kallsyms.read(len(start)))
        notes = pathlib.Path("/sys/kernel/notes")
        if notes.exists() and b"GNU\0" in notes.read_bytes():
            self.assertIn(b"GNU\0" + bytes.fromhex(build_id), notes.read_bytes())
            self.assertGreaterEqual(len(build_id), 16)

    def test_all_of_its_symbols_with_or_without_room_for_a_copy(self):
        def fixed(text):  # modules and BPF programs come and go
            return [line for line in text.splitlines() if not line.endswith(b"]")]
        expected = fixed(pathlib.Path("/proc/kallsyms").read_bytes())
        for limit in (None, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99999, 99999))):
            done = stand_in("script", "--local", script("kallsyms"), expect=0, preexec_fn=limit)
            self.assertTrue(fixed(done.stdout) == expected)

    def test_nothing_from_proc_or_dev(self):
        for path in ("/proc/self/exe", "/proc/self/fd/0", "/proc/self/root" + str(STAND_IN), "/dev/stdin"):
            with open(STAND_IN, "rb") as elf:
                self.assertEqual(lent("--local", path=path, stdin=elf), [], path)
                self.assertEqual(lent("--local", path=path, stdin=elf, prefix=(WITHOUT_CALL, "openat2")), [], path)

    def test_a_jit_map_but_not_a_link_in_its_place(self):
        pid = 2 ** 30 + os.getpid()
        path = pathlib.Path(f"/tmp/perf-{pid}.map")
        self.addCleanup(path.unlink)
        path.write_text("map")
        self.assertEqual(names("--local", kind=PERF_MAP, pid=pid), ["map"])
        path.unlink()
        path.symlink_to(script("secret"))
        self.assertEqual(names("--local", kind=PERF_MAP, pid=pid), [])
        self.assertEqual(names("--local", kind=PERF_MAP, pid=pid, prefix=(WITHOUT_CALL, "openat2")), [])
