"""A newcomer's path, on machines with nothing installed. Debian 13 gets the README's two commands.
Debian 12 gets the first, and makes the packages, which are installed on other such machines that
never see the checkout. That first command compiles everything; the other builds may use ccache."""
import concurrent.futures
import contextlib
import io
import re
import shutil
import tarfile
import unittest

from support import EXAMPLE, ROOT, run, scratch
from support.drivers.containers import (BASE, DEBIAN_13, RUN, build_image, copy_checkout, in_network_of,
                                        need_base_image, podman, post_inside, running, start_suite, with_ccache,
                                        with_kept_packages)
from support.drivers.service import Client
from support.drivers.stand_in import wait_for

FIRST_COMMAND = "./build.sh run corpus/recordings/example.data"
FOLDER = scratch()
WITH_PACKAGES = f"--volume={FOLDER}/debs:/debs:ro"
machines = contextlib.ExitStack()


def fresh_machine(*options):
    return machines.enter_context(running("--network=host", *options, BASE, "sleep", "3600"))


def shell(machine, command, **options):
    return podman("exec", "-i", machine, "bash", "-ec", command, **({"input": b""} | options)).stdout


def both_commands_on_debian_13():
    need_base_image(DEBIAN_13)
    clone = scratch()
    copy_checkout(clone)
    with running("--network=host", f"--volume={clone}:/home", "--workdir=/home",
                 "--env=PERFDECODE_WERROR=ON", *with_ccache(), *with_kept_packages(DEBIAN_13, "builder"),
                 DEBIAN_13, "sleep", "3600") as machine:
        return shell(machine, FIRST_COMMAND), shell(machine, "./build.sh test")


def setUpModule():
    global builder, first_run, user, debian_13, with_systemd
    start_suite("package")
    unittest.addModuleCleanup(machines.close)
    # Installing packages keeps only one core busy, so the two systems go side by side.
    debian_13 = machines.enter_context(concurrent.futures.ThreadPoolExecutor()).submit(both_commands_on_debian_13)
    copy_checkout(FOLDER / "a clone")
    builder = fresh_machine(f"--volume={FOLDER}:/home", "--workdir=/home/a clone",
                            *with_ccache(), *with_kept_packages(BASE, "builder"))
    first_run = shell(builder, f"PATH=/usr/sbin:/usr/bin:/sbin:/bin {FIRST_COMMAND}")  # which has no ccache
    shell(builder, """mkdir /home/debs
        cp "$(./build.sh package)" /home/debs/perfdecode.deb
        cp "$(./build.sh package --dev)" /home/debs/perfdecode-dev.deb""")

    user = fresh_machine(WITH_PACKAGES, "--workdir=/srv")
    shell(user, "cat > perf.data; apt-get -qq update; apt-get -qq install -y /debs/perfdecode.deb",
          input=EXAMPLE.read_bytes())
    shutil.copy(ROOT / "tests/package/systemd.Dockerfile", FOLDER / "debs/Dockerfile")
    with_systemd = build_image("systemd", FOLDER / "debs")


class FreshClone(unittest.TestCase):
    def test_the_first_command_prints_only_the_summary(self):
        summary = run("corpus/recordings/example.data", cwd=ROOT, expect=0).stdout
        self.assertEqual(first_run, summary)
        self.assertEqual(debian_13.result()[0], summary)

    def test_the_second_command_passes(self):
        self.assertRegex(debian_13.result()[1], rb"\n[1-9]\d* passed, 0 failed\n\Z")

    def test_a_user_who_may_not_install_is_told_the_command(self):
        FOLDER.chmod(0o755)
        for verb, package in (("run", "libseccomp-dev"), ("test", "libcmocka-dev"),
                              ("lint", "libcmocka-dev"), ("fuzz", "libcmocka-dev")):
            with self.subTest(verb):
                done = podman(*RUN, "--network=none", "--user=1000", f"--volume={FOLDER}:/home:ro",
                              BASE, "/home/a clone/build.sh", verb, check=False)
                self.assertEqual((done.returncode, done.stdout), (1, b""))
                self.assertRegex(done.stderr.decode(), f"sudo apt-get install .*{package}")


class Installed(unittest.TestCase):
    def test_the_main_job(self):
        self.assertEqual(shell(user, "perfdecode folded perf.data"), run("folded", EXAMPLE).stdout)

    def test_an_archive_needs_no_other_package(self):
        self.assertEqual(shell(user, "tar -cz perf.data | perfdecode folded -"), run("folded", EXAMPLE).stdout)

    def test_it_suggests_debuginfod(self):
        self.assertIn(b"debuginfod", shell(user, "dpkg-query -W -f '${Suggests}' perfdecode"))

    def test_the_service(self):
        image = podman("commit", "--quiet", user).stdout.decode().strip()
        self.addCleanup(podman, "rmi", image)
        with running("--network=none", image, "perfdecode", "serve") as container:
            self.assertEqual(post_inside(container, "/v1/folded", EXAMPLE.read_bytes()),
                             run("folded", EXAMPLE).stdout)
            self.assertIn(b"//127.0.0.1:8080", podman("logs", container).stderr)

    def test_the_library(self):
        """On the machine that has a compiler, but from the installed files alone."""
        shell(builder, """apt-get -qq install -y /home/debs/*.deb pkgconf
            cp examples/*.c corpus/recordings/example.data /srv""")
        for library in ("perfdecode", "perfdecode-static"):
            with self.subTest(library):
                output = shell(builder, f"""cd /srv
                    for source in *.c; do
                        cc "$source" $(pkg-config --cflags --libs {library}) -o example
                        ./example example.data
                    done""")
                self.assertIn(b"cpu-clock", output)
                self.assertIn(b"\n\t/", output)

    def test_its_files(self):
        files = shell(user, "dpkg --verify perfdecode; dpkg --listfiles perfdecode").decode().split()
        for name in ("man/man1/perfdecode.1.gz", "bash-completion/completions/perfdecode",
                     "doc/perfdecode/copyright", "doc/perfdecode/notices/libiberty-dev",
                     "doc/perfdecode/notices/libarchive-dev", "doc/perfdecode/notices/liblzma-dev",
                     "doc/perfdecode/notices/libbz2-dev", "doc/perfdecode/notices/nettle-dev",
                     "doc/perfdecode/notices/libdeflate-dev"):
            self.assertIn("/usr/share/" + name, files)
        self.assertEqual([name for name in files if re.search(r"\.(h|a|pc|so)$", name)], [])
        self.assertTrue([name for name in files if name.endswith("/libperfdecode.so.0")])

    def test_an_upgrade_from_the_single_package(self):
        """Version 0.2.0 had the files of both. The new ones are unpacked in the order in which they clash."""
        machine = fresh_machine(WITH_PACKAGES, "--workdir=/srv")
        shell(machine, """for package in /debs/*.deb; do dpkg-deb --extract "$package" old; done
            mkdir old/DEBIAN
            dpkg-deb --field /debs/perfdecode.deb | sed 's/^Version:.*/Version: 0.2.0/' >old/DEBIAN/control
            dpkg-deb -Znone --build old
            apt-get -qq update
            apt-get -qq install -y ./old.deb pkgconf
            dpkg --auto-deconfigure --unpack /debs/perfdecode-dev.deb /debs/perfdecode.deb
            apt-get -qq install -y --fix-broken --no-remove --no-install-recommends""")
        self.assertEqual(shell(machine, "dpkg --audit; dpkg --verify perfdecode perfdecode-dev"), b"")
        self.assertEqual(shell(machine, "echo perfdecode $(pkg-config --modversion perfdecode)"),
                         run("--version").stdout)
        # No compiler was ever here, so only the package's own dependencies can have brought these.
        for name in re.findall(r" -l(\S+)", shell(machine, "pkg-config --libs perfdecode-static").decode()):
            shell(machine, f"test -f /usr/lib/*/lib{name}.a")


class Unit(unittest.TestCase):
    """Under a real systemd, which needs two more capabilities to set up the unit's namespaces."""

    def setUp(self):
        self.machine = self.enterContext(running(
            "--cgroupns=private", "--cap-add=SYS_ADMIN,SYS_PTRACE", "--security-opt=seccomp=unconfined",
            "--security-opt=apparmor=unconfined", "--network=none", "--tmpfs=/run", "--timeout=2400",
            WITH_PACKAGES, with_systemd))
        self.enterContext(in_network_of(self.machine))
        wait_for(lambda: self.shell("systemctl is-active multi-user.target || true") == "active")
        self.client = Client(8080)
        self.recording = EXAMPLE.read_bytes()

    def shell(self, command, **options):
        return shell(self.machine, command, **options).decode().strip()

    def show(self, name):
        return self.shell(f"systemctl show --value --property={name} perfdecode")

    def wait_until_it_listens(self):
        def listens():
            with contextlib.suppress(ConnectionRefusedError):
                return self.client.get("/readyz")
        self.assertEqual(wait_for(listens).status, 200)

    def start(self):
        self.shell("systemctl enable --now perfdecode")
        self.wait_until_it_listens()

    def test_systemd_finds_no_fault_and_little_exposure(self):
        self.assertEqual(self.shell("systemd-analyze verify perfdecode.service 2>&1"), "")
        self.shell("systemd-analyze security --threshold=15 perfdecode.service")

    def test_it_decodes_while_confined_and_drains_when_stopped(self):
        self.shell("systemctl set-environment PERFDECODE_IDLE_TIMEOUT=none")  # a busy machine makes us a slow client
        self.start()
        self.assertEqual(self.client.post("/v1/folded", self.recording).body, run("folded", EXAMPLE).stdout)
        # In a container, systemd leaves out the settings that it cannot apply.
        process = f"/proc/{self.show('MainPID')}"
        self.assertRegex(self.shell(f"cat {process}/status"), r"(?s)Uid:\s6\d{4}\s.*CapBnd:\s0{16}")
        self.assertRegex(self.shell(f"cat {process}/mountinfo"), r"(?s) / / ro\b.*systemd-private\S+ /var/tmp rw")

        with self.client.begin_admitted("/v1/folded", len(self.recording)) as upload:
            self.shell("systemctl stop --no-block perfdecode")
            self.client.wait_for_metric("draining", 1)
            upload.sendall(self.recording)
            self.assertEqual(self.client.finish(upload, "/v1/folded").body, run("folded", EXAMPLE).stdout)
        wait_for(lambda: self.show("ActiveState") != "deactivating")
        self.assertEqual(self.show("Result"), "success")

    def test_the_manuals_settings_work_and_no_system_call_is_refused(self):
        [settings] = re.findall(r"(?s)```ini\n(.*?)```", (ROOT / "docs/service.md").read_text())
        self.shell("mkdir -p /srv/symbols; cat >/srv/symbols/demo", input=(ROOT / "corpus/symbols/demo").read_bytes())
        self.shell("""mkdir /etc/systemd/system/perfdecode.service.d /etc/perfdecode
            cat >/etc/systemd/system/perfdecode.service.d/override.conf
            umask 077; echo secret >/etc/perfdecode/tokens""",
                   input=f"{settings}SystemCallErrorNumber=kill\n".encode())
        self.start()
        bundle = io.BytesIO()
        with tarfile.open(fileobj=bundle, mode="w:gz") as archive:
            archive.add(EXAMPLE, "perf.data")
        self.assertEqual(self.client.post("/v1/folded", b"").error, (401, "unauthorized"))
        self.assertEqual(self.client.post("/v1/folded", bundle.getvalue(), "Authorization: Bearer secret").body,
                         run("folded", "--symbols", ROOT / "corpus/symbols", EXAMPLE).stdout)

    def test_the_package_restarts_and_stops_it_but_never_starts_it(self):
        self.shell("dpkg --install /debs/perfdecode.deb")
        self.assertEqual((self.show("ActiveState"), self.show("UnitFileState")), ("inactive", "disabled"))
        self.start()
        before = self.show("MainPID")
        self.shell("dpkg --install /debs/perfdecode.deb")
        self.wait_until_it_listens()
        self.assertNotEqual(self.show("MainPID"), before)
        self.shell("dpkg --purge perfdecode")
        self.assertEqual((self.show("MainPID"), self.shell("find /etc -name 'perfdecode*'")), ("0", ""))
