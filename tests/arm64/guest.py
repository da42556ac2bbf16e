"""Runs shell commands on an arm64 kernel in qemu, with the programs that `setup` has built."""
import base64
import pathlib
import re
import shutil
import subprocess
from typing import NamedTuple

from support import BUILD, scratch

HOME = BUILD / "arm64"
BUILT = HOME / "build"
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t devtmpfs dev /dev; mount -t tmpfs tmp /tmp
ip link set lo up
cd /work
for command in /commands/*; do
    sh $command </dev/null >/out 2>/err
    echo "RESULT $? $(base64 -w0 /out) $(base64 -w0 /err) END"
done
poweroff -f
"""


class Result(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes


def binutil(name: str, *arguments: str | pathlib.Path) -> str:
    return subprocess.check_output([f"aarch64-linux-gnu-{name}", *arguments], text=True)


def copy_libraries(program: pathlib.Path, system: str, into: pathlib.Path) -> None:
    """Takes each from `system` if that has it, and else from Debian 12."""
    folders = [HOME / root / prefix / "aarch64-linux-gnu"
               for root in (system, "debian-12") for prefix in ("lib", "usr/lib")]
    for name in re.findall(r"\(NEEDED\).*\[(.*)\]", binutil("readelf", "--dynamic", program)):
        if not (into / name).exists():
            shutil.copy(next(folder / name for folder in folders if (folder / name).exists()), into)
            copy_libraries(into / name, system, into)


def make_root(system: str, files: dict[str, bytes], commands: list[str]) -> pathlib.Path:
    root = scratch()
    root.chmod(0o755)
    for folder in ("bin", "lib", "proc", "sys", "dev", "tmp", "work", "commands"):
        (root / folder).mkdir()
    suffix = "-unstable" if system == "unstable" else ""
    shutil.copy(BUILT / f"perfdecode{suffix}", root / "bin/perfdecode")
    shutil.copy(BUILT / f"tests/stand_in{suffix}", root / "bin/stand_in")
    shutil.copy(BUILT / "perfdecode-serve", root / "bin")
    shutil.copy(HOME / "debian-12/bin/busybox", root / "bin")
    copy_libraries(BUILT / "perfdecode-serve", system, root / "lib")
    for name, content in files.items():
        (root / "work" / name).write_bytes(content)
    for number, command in enumerate(commands):
        (root / "commands" / f"{number:04}").write_text(command)
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)
    return root


def run_in_guest(system: str, files: dict[str, bytes], commands: list[str]) -> list[Result]:
    """`system` says whose glibc to use: debian-12 or unstable. The commands run in turn, as root, in
    a folder with the files. /sys is not mounted."""
    initrd = scratch() / "initrd"
    subprocess.run(["sh", "-c", 'find . | cpio -o -H newc -R 0:0 --quiet >"$0"', initrd],
                   cwd=make_root(system, files, commands), check=True)
    [kernel] = HOME.glob("debian-12/boot/vmlinuz-*")
    # The architecture's own cipher for pointer authentication is very slow to emulate.
    console = subprocess.run(
        ["qemu-system-aarch64", "-M", "virt", "-cpu", "max,pauth-impdef=on,sve=off", "-smp", "2",
         "-m", "1G", "-nographic", "-nic", "none", "-no-reboot", "-kernel", kernel, "-initrd", initrd,
         "-append", "loglevel=1 panic=-1 cryptomgr.notests"], stdin=subprocess.DEVNULL, timeout=900,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace", check=False).stdout
    results = [Result(int(status), base64.b64decode(out), base64.b64decode(err))
               for status, out, err in re.findall(r"RESULT (\d+) (\S*) (\S*) END", console)]
    if len(results) != len(commands):
        raise AssertionError(f"the guest ran {len(results)} of {len(commands)} commands:\n{console[-3000:]}")
    return results
