"""Builds the Dockerfile, and runs the image in each way that the manual shows."""
import io
import json
import os
import pathlib
import re
import shutil
import tarfile
import unittest

from support import EXAMPLE, ROOT, run, run_text, scratch
from support.drivers.containers import RUN, pid_of, podman, post_inside, product_image, running, start_suite
from support.drivers.stand_in import status_of, wait_for, worker_of

LOCKED_DOWN = ["--read-only", "--read-only-tmpfs=false", "--cap-drop=ALL",
               "--security-opt=no-new-privileges"]
OWNER = 4321


def setUpModule():
    global IMAGE
    start_suite("image")
    IMAGE = product_image()


def decoder(options, *arguments, **keywords):
    return podman(*RUN, "--network=none", *options, IMAGE, *arguments, **keywords)


def example_bundle():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.add(EXAMPLE, "perf.data")
        archive.add(ROOT / "corpus/symbols/demo", "bin/demo")
    return packed.getvalue()


class Image(unittest.TestCase):
    def setUp(self):
        """A user's folder, with a recording as private as perf leaves it."""
        self.folder = scratch()
        self.recording = pathlib.Path(shutil.copy(EXAMPLE, self.folder / "perf.data"))
        self.recording.chmod(0o600)
        for path in (self.folder, self.recording):
            os.chown(path, OWNER, OWNER)
        self.mount = f"--volume={self.folder}:/data:ro"

    def test_a_mounted_private_file(self):
        expected = run("perf.data", cwd=self.folder, expect=0).stdout
        for options in ([], [f"--user={OWNER}"], [f"--user={OWNER}", *LOCKED_DOWN]):
            with self.subTest(options):
                self.assertEqual(decoder([self.mount, *options], "perf.data").stdout, expected)

    def test_standard_input(self):
        expected = run("-", input=EXAMPLE.read_bytes(), expect=0).stdout
        for options in ([], ["--user=65532"], LOCKED_DOWN, ["--user=65532", *LOCKED_DOWN]):
            with self.subTest(options):
                self.assertEqual(decoder(["-i", *options], "-", input=EXAMPLE.read_bytes()).stdout,
                                 expected)

    def test_a_bundle_names_its_own_stacks(self):
        bundle = self.folder / "customer.tar.gz"
        bundle.write_bytes(example_bundle())
        expected = run("folded", "--symbols", ROOT / "corpus/symbols", EXAMPLE, expect=0).stdout
        self.assertIn(b"compare_words", expected)
        for options in ([], [f"--user={OWNER}", *LOCKED_DOWN]):
            with self.subTest(options):
                self.assertEqual(decoder([self.mount, *options], "folded", bundle.name).stdout, expected)
                self.assertEqual(decoder(["-i", *options], "folded", "-", input=bundle.read_bytes()).stdout,
                                 expected)
        with running("--network=none", IMAGE, "serve") as container:
            self.assertEqual(post_inside(container, "/v1/folded", bundle.read_bytes()), expected)

    def test_a_forgotten_mount_or_stream_shows_both_forms(self):
        for name in ("perf.data", "-"):
            done = decoder([], name, check=False)
            self.assertEqual(done.returncode, 1)
            self.assertIn(b'docker run --rm -v "$PWD":/data:ro decoder perf.data', done.stderr)
            self.assertIn(b"docker run --rm -i decoder - < perf.data", done.stderr)

    def test_root_without_capabilities_is_told_what_to_do(self):
        done = decoder([self.mount, *LOCKED_DOWN], "perf.data", check=False)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"--user", done.stderr)

    def test_an_output_file_belongs_to_the_user(self):
        decoder([f"--volume={self.folder}:/data"], "flamegraph", "-o", "graph.html", "perf.data")
        made = (self.folder / "graph.html").stat()
        self.assertEqual((made.st_uid, made.st_mode & 0o777), (OWNER, 0o600))

    def test_an_output_file_made_from_standard_input_does_too(self):
        for command in ("folded", "repair"):
            with self.subTest(command):
                decoder(["-i", f"--volume={self.folder}:/data"], command, "-o", command, "-",
                        input=EXAMPLE.read_bytes())
                made = self.folder / command
                self.assertEqual((made.stat().st_uid, made.stat().st_mode & 0o777), (OWNER, 0o600))
                self.assertEqual(made.read_bytes(), run(command, EXAMPLE, expect=0).stdout)

    def test_root_says_so_if_it_cannot_give_the_file_away(self):
        self.folder.chmod(0o777)
        done = decoder(["-i", f"--volume={self.folder}:/data", *LOCKED_DOWN], "folded", "-o", "out", "-",
                       input=EXAMPLE.read_bytes())
        self.assertIn(b"--user", done.stderr)

    def test_the_result_of_another_users_recording_is_not_given_away(self):
        os.chown(self.recording, OWNER + 1, OWNER + 1)
        decoder([f"--volume={self.folder}:/data"], "folded", "-o", "out", "perf.data")
        self.assertEqual((self.folder / "out").stat().st_uid, 0)

    def test_an_output_file_that_would_go_with_the_container_is_refused(self):
        for options, path in (([], "out"), ([], "/tmp/out"), (LOCKED_DOWN, "out"), ([self.mount], "../out")):
            with self.subTest(options=options, path=path):
                done = decoder(["-i", *options], "folded", "-o", path, "-", input=EXAMPLE.read_bytes(),
                               check=False)
                self.assertEqual(done.returncode, 2)
                self.assertIn(b'-v "$PWD":/data', done.stderr)

    def test_the_manuals_ways_round_that_work(self):
        done = decoder(["-i"], "folded", "-o", "/dev/stdout", "-", input=EXAMPLE.read_bytes())
        self.assertEqual(done.stdout, run("folded", EXAMPLE, expect=0).stdout)
        decoder(["-i", "--env=PERFDECODE_IN_IMAGE="], "folded", "-o", "out", "-", input=EXAMPLE.read_bytes())

    def test_the_manual_publishes_the_service_on_loopback_alone(self):
        pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("job/describe/*.in")]
        ports = [port for page in pages
                 for port in re.findall(r"docker run .*?(?:-p|--publish)[ =](\S+)", page.read_text())]
        self.assertTrue(ports)
        self.assertEqual([port for port in ports if not port.startswith("127.0.0.1:")], [])

    def test_only_the_supervisor_stays_root_and_a_signal_stops_it(self):
        os.mkfifo(self.folder / "fifo")
        with running("--network=none", self.mount, IMAGE, "fifo") as container:
            supervisor = pid_of(container)
            worker = worker_of(supervisor)
            self.assertEqual([status_of(pid)["Uid"].split()[0] for pid in (supervisor, worker)],
                             ["0", "65534"])
            podman("kill", "--signal=TERM", container)
            wait_for(lambda: not status_of(supervisor))

    def test_the_service(self):
        expected = run("folded", EXAMPLE, expect=0).stdout
        for options in ([], ["--user=65532", *LOCKED_DOWN]):
            with self.subTest(options), running("--network=none", *options, IMAGE, "serve") as container:
                self.assertEqual(post_inside(container, "/v1/folded", EXAMPLE.read_bytes()), expected)
                self.assertIn(b"//0.0.0.0:8080", podman("logs", container).stderr)
                self.assertNotEqual(status_of(pid_of(container))["Uid"].split()[0], "0")

    def test_its_labels(self):
        labels = json.loads(podman("image", "inspect", "--format={{json .Labels}}", IMAGE).stdout)
        self.assertEqual([labels[f"org.opencontainers.image.{name}"] for name in ("title", "version")],
                         run_text("--version").split())
        self.assertIn(labels["org.opencontainers.image.licenses"], (ROOT / "LICENSE").read_text().split())

    def test_it_holds_two_programs_and_the_notices(self):
        container = podman("create", IMAGE).stdout.decode().strip()
        self.addCleanup(podman, "rm", container)
        with tarfile.open(fileobj=io.BytesIO(podman("export", container).stdout)) as archive:
            files = {member.name: member for member in archive if member.isfile()}
        self.assertEqual([name for name, file in files.items() if file.mode & 0o111 and ".so" not in name],
                         ["usr/bin/perfdecode", "usr/libexec/perfdecode/perfdecode-serve"])
        for package in ("libc6-dev", "libseccomp-dev", "libzstd-dev", "zlib1g-dev", "libiberty-dev",
                        "libarchive-dev", "liblzma-dev", "libbz2-dev", "nettle-dev", "libdeflate-dev",
                        "libmicrohttpd12", "libgnutls30"):
            self.assertIn(f"usr/share/doc/perfdecode/notices/{package}", files)
