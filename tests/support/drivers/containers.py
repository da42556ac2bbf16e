"""Containers with no daemon and no registry: podman, with a store of its own in the cache.

The base image is made from this machine's Debian mirror, and stands in for the official one."""
import contextlib
import ctypes
import fcntl
import functools
import os
import pathlib
import re
import shlex
import shutil
import subprocess
import tempfile
import time
import unittest
import uuid
from typing import Any, Iterator

from support import ROOT, Argument, scratch
from support.drivers.service import Client
from support.drivers.stand_in import wait_for

BASE = "docker.io/library/debian:bookworm-slim"
DEBIAN_13 = "docker.io/library/debian:trixie-slim"
CODENAMES = {BASE: "bookworm", DEBIAN_13: "trixie"}
STORE = pathlib.Path(os.environ.get("PERFDECODE_CACHE", ROOT / "build"), "containers")
BASE_LIFETIME_SECONDS = 7 * 24 * 3600
# crun fails on hybrid cgroups, and podman's own limits may be above what the host allows.
PODMAN: list[Argument] = ["podman", "--root", STORE / "images", "--runroot",
                          f"/run/perfdecode-{uuid.uuid5(uuid.NAMESPACE_URL, str(STORE)).hex[:8]}",
                          "--runtime", "runc", "--cgroup-manager", "cgroupfs", "--events-backend", "none"]
# A container has a cgroup of its own, in which this process's niceness counts for nothing.
PRIORITY = ["--cpu-shares=2"] if os.nice(0) == 19 else []
# By default, podman makes parent cgroups that it never removes.
CGROUPS = ["--cgroup-parent=/", "--cgroups=no-conmon"]
RUN = ["run", "--rm", "--pull=never", "--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096", *CGROUPS, *PRIORITY]
BUILD_IMAGE = ["build", "--pull-never", "--layers", "--network=host", *PRIORITY]
CLONE_NEWNET = 0x40000000


def podman(*arguments: Argument, check: bool = True,
           **options: Any) -> "subprocess.CompletedProcess[bytes]":
    done = subprocess.run([*PODMAN, *arguments], capture_output=True, **options)
    if check and done.returncode != 0:
        raise AssertionError(f"podman {arguments} gave {done.returncode}:\n"
                             + (done.stdout + done.stderr).decode(errors="replace")[-8000:])
    return done


@contextlib.contextmanager
def running(*arguments: Argument) -> Iterator[str]:
    """Starts a container in the background, and gives its id."""
    container = podman(*RUN, "--detach", *arguments).stdout.decode().strip()
    try:
        yield container
    finally:
        podman("rm", "--force", "--time=0", container, check=False)


def pid_of(container: str) -> int:
    return int(podman("inspect", "--format", "{{.State.Pid}}", container).stdout)


@contextlib.contextmanager
def in_network_of(container: str) -> Iterator[None]:
    """Meanwhile, this thread's new sockets and processes are in the container's network namespace."""
    def enter(namespace: int) -> None:
        if ctypes.CDLL(None, use_errno=True).setns(namespace, CLONE_NEWNET) != 0:
            raise OSError(ctypes.get_errno(), "setns failed")

    with open("/proc/thread-self/ns/net", "rb") as ours, open(f"/proc/{pid_of(container)}/ns/net", "rb") as theirs:
        enter(theirs.fileno())
        try:
            yield
        finally:
            enter(ours.fileno())


def post_inside(container: str, target: str, body: bytes) -> bytes:
    """Posts to port 8080 on the container's own loopback, once its service listens."""
    wait_for(lambda: b'"listening"' in podman("logs", container).stderr)
    with in_network_of(container):
        return Client(8080).post(target, body).body


@contextlib.contextmanager
def locked(name: str) -> Iterator[None]:
    """Suites run side by side, and all checkouts share the store and the names of its images."""
    STORE.mkdir(parents=True, exist_ok=True)
    with open(STORE / f"{name}.lock", "w", encoding="ascii") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def start_suite(name: str) -> None:
    """For setUpModule: waits until no other checkout runs this suite, and provides the base image."""
    if os.geteuid() != 0:
        raise unittest.SkipTest("containers are tested as root")
    unittest.enterModuleContext(locked(name))
    need_base_image(BASE)


def need_base_image(image: str) -> None:
    """A Debian with nothing but apt, which reaches its mirror as this machine does.

    It is made anew each week, and so are the layers on top of it, which then get Debian's updates."""
    with locked(CODENAMES[image]):
        made = podman("image", "inspect", "--format={{.Created.Unix}}", image, check=False)
        if made.returncode != 0 or time.time() - int(made.stdout) > BASE_LIFETIME_SECONDS:
            shutil.rmtree(STORE / "packages" / CODENAMES[image], ignore_errors=True)
            make_base_image(image)
        podman("image", "prune", "--force", "--filter=until=24h", check=False)


def build_image(name: str, context: pathlib.Path, *options: str) -> str:
    """Gives the image's id, since another checkout may take the name over. Suites that need the same
    image take turns, so that the later one finds every layer made."""
    with locked(f"build-{name}"):
        return podman(*BUILD_IMAGE, *options, f"--tag=localhost/{name}", context).stdout.split()[-1].decode()


def product_image() -> str:
    return build_image("decoder", ROOT, *with_ccache())


def with_kept_packages(image: str, machine: str) -> list[str]:
    """Options with which apt installs as on a bare system, but does not download the same file twice."""
    folder = STORE / "packages" / CODENAMES[image] / machine
    folder.mkdir(parents=True, exist_ok=True)
    return [f"--volume={folder}:/var/cache/apt/archives"]


@functools.cache
def with_ccache() -> list[str]:
    """Options that give a container this machine's ccache and its objects, if it has one.

    ccache brings its own libraries, so no package is installed that could hide a missing one.
    It reuses an object only if the container has the same compiler and the same headers."""
    ccache = shutil.which("ccache")
    if not ccache:
        return []
    folder = scratch()
    folder.chmod(0o755)
    libraries = re.findall(r"/\S+", subprocess.check_output(["ldd", ccache], text=True))
    for path in libraries:
        shutil.copy(path, folder)
    shutil.copy(ccache, folder / "ccache.real")
    [loader] = (path.name for path in folder.glob("ld-*"))
    inside = "/usr/local/sbin"
    command = ["env", "CCACHE_DIR=/var/cache/ccache", f"{inside}/{loader}", "--library-path", inside,
               "--argv0", "ccache", f"{inside}/ccache.real"]
    (folder / "ccache").write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    (folder / "ccache").chmod(0o755)
    objects = subprocess.check_output([ccache, "--get-config", "cache_dir"], text=True).strip()
    os.makedirs(objects, exist_ok=True)
    return [f"--volume={folder}:{inside}:ro", f"--volume={objects}:/var/cache/ccache"]


def make_base_image(image: str) -> None:
    mirror = subprocess.check_output(["apt-get", "indextargets", "--format", "$(REPO_URI)",
                                      "Label: Debian"], text=True).split()
    if not mirror:
        raise unittest.SkipTest("needs a machine whose apt knows a Debian mirror")
    settings = subprocess.check_output(["apt-config", "dump", "Acquire::http", "Acquire::https",
                                        "Acquire::Check-Date", "Acquire::Check-Valid-Until"], text=True)
    with tempfile.TemporaryDirectory() as folder:
        archive = pathlib.Path(folder, "base.tar")
        options = [f"--aptopt={line}" for line in settings.splitlines()]
        options.append("--dpkgopt=force-unsafe-io")  # as the official image has it
        done = subprocess.run(["mmdebstrap", "--variant=apt", *options, CODENAMES[image], archive,
                               mirror[0]], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if done.returncode != 0:
            raise AssertionError(done.stdout)
        podman("import", archive, image)


def copy_checkout(target: pathlib.Path) -> None:
    """What a clone would hold, were everything committed."""
    listing = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), listing.decode().split("\0")):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, target / name)
