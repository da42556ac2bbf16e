"""Containers with no daemon and no registry: podman, with a store of its own under build/.

The base image is made from this machine's Debian mirror, and stands in for the official one."""
import contextlib
import fcntl
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
import unittest
import uuid
from typing import Any, Iterator

from support import ROOT, Argument
from support.stand_in import wait_for

BASE = "docker.io/library/debian:bookworm-slim"
DEBIAN_13 = "docker.io/library/debian:trixie-slim"
CODENAMES = {BASE: "bookworm", DEBIAN_13: "trixie"}
STORE = ROOT / "build" / "containers"
# crun fails on hybrid cgroups, and podman's own limits may be above what the host allows.
PODMAN: list[Argument] = ["podman", "--root", STORE / "images", "--runroot",
                          f"/run/perfdecode-{uuid.uuid5(uuid.NAMESPACE_URL, str(ROOT)).hex[:8]}",
                          "--runtime", "runc", "--cgroup-manager", "cgroupfs", "--events-backend", "none"]
RUN = ["run", "--rm", "--pull=never", "--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096"]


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


def post_inside(container: str, target: str, body: bytes) -> bytes:
    """Posts to port 8080 on the container's own loopback, once its service listens."""
    wait_for(lambda: b'"listening"' in podman("logs", container).stderr)
    client = ("import http.client, sys; c = http.client.HTTPConnection('127.0.0.1', 8080); "
              "c.request('POST', sys.argv[1], sys.stdin.buffer.read()); "
              "sys.stdout.buffer.write(c.getresponse().read())")
    return subprocess.check_output(["nsenter", "--net", f"--target={pid_of(container)}",
                                    sys.executable, "-c", client, target], input=body)


def need_base_image(image: str = BASE) -> None:
    """A Debian with nothing but apt, which reaches its mirror as this machine does."""
    if os.geteuid() != 0:
        raise unittest.SkipTest("containers are tested as root")
    STORE.mkdir(parents=True, exist_ok=True)
    with open(STORE / f"{CODENAMES[image]}.lock", "w", encoding="ascii") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # suites run side by side
        if podman("image", "exists", image, check=False).returncode != 0:
            make_base_image(image)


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
