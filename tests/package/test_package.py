"""A newcomer's path, on machines with nothing installed. Debian 13 gets the README's two commands.
Debian 12 gets the first, and makes the package, which is installed on a second such machine that
never sees the checkout. That first command compiles everything; the other builds may use ccache."""
import concurrent.futures
import contextlib
import unittest

from support import EXAMPLE, ROOT, run, scratch
from support.drivers.containers import (BASE, DEBIAN_13, RUN, copy_checkout, need_base_image, podman, post_inside,
                                        running, start_suite, with_ccache, with_kept_packages)

FIRST_COMMAND = "./build.sh run corpus/recordings/example.data"
FOLDER = scratch()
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
    global builder, first_run, user, debian_13
    start_suite("package")
    unittest.addModuleCleanup(machines.close)
    # Installing packages keeps only one core busy, so the two systems go side by side.
    debian_13 = machines.enter_context(concurrent.futures.ThreadPoolExecutor()).submit(both_commands_on_debian_13)
    copy_checkout(FOLDER / "a clone")
    builder = fresh_machine(f"--volume={FOLDER}:/home", "--workdir=/home/a clone",
                            *with_ccache(), *with_kept_packages(BASE, "builder"))
    first_run = shell(builder, f"PATH=/usr/sbin:/usr/bin:/sbin:/bin {FIRST_COMMAND}")  # which has no ccache
    shell(builder, 'cp "$(./build.sh package)" /home/perfdecode.deb')

    user = fresh_machine(f"--volume={FOLDER}/perfdecode.deb:/tmp/perfdecode.deb:ro", "--workdir=/srv")
    shell(user, "cat > perf.data; apt-get -qq update; apt-get -qq install -y /tmp/perfdecode.deb",
          input=EXAMPLE.read_bytes())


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
        output = shell(builder, """apt-get -qq install -y /home/perfdecode.deb pkgconf >/dev/null
            cp examples/*.c corpus/recordings/example.data /srv; cd /srv
            for source in *.c; do
                cc "$source" $(pkg-config --cflags --libs perfdecode) -o example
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
