"""What is kept of a release: its inputs, headers, C example, repaired files and answers.

To add a release: PYTHONPATH=tests python3 -m compat.release COMMIT"""
import json
import os
import pathlib
import shutil
import subprocess
import sys
from typing import Any

from compat.observe import OBSERVERS, RECORDINGS, run
from support import ROOT, Argument, scratch

KEPT = pathlib.Path(__file__).parent / "releases"
DEMO_BUILD_ID = "95a5a986ca40b73fa597695e487f9db21f59f533"


def output_of(*command: Argument, **options: Any) -> bytes:
    done = subprocess.run(command, capture_output=True, **options)
    assert done.returncode == 0, f"{command} failed:\n{(done.stdout + done.stderr).decode()}"
    return bytes(done.stdout)


def is_in_history(commit: str) -> bool:
    return subprocess.run(["git", "-C", ROOT, "cat-file", "-e", commit], capture_output=True).returncode == 0


def build(commit: str) -> pathlib.Path:
    """Unoptimised, and with no warnings: a newer compiler must still build an old release."""
    tree = scratch()
    output_of("tar", "-x", "-C", tree, input=output_of("git", "-C", ROOT, "archive", commit))
    output_of("cmake", "-S", tree, "-B", tree / "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Debug",
              "-DCMAKE_C_FLAGS=-w", "-DCMAKE_C_FLAGS_DEBUG=",
              *(["-DCMAKE_C_COMPILER_LAUNCHER=ccache"] if shutil.which("ccache") else []),
              env=os.environ | {"CCACHE_BASEDIR": str(tree)})
    output_of("ninja", "-C", tree / "build", "product", env=os.environ | {"CCACHE_BASEDIR": str(tree)})
    return tree


def gather(commit: str) -> pathlib.Path:
    """Builds the release, and returns a folder with all that is kept of it."""
    tree, folder = build(commit), scratch()
    program = tree / "build" / "perfdecode"
    for name in RECORDINGS:
        shutil.copy(tree / "corpus" / "recordings" / f"{name}.data", folder)
    shutil.copytree(tree / "corpus" / "symbols", folder / "symbols")
    shutil.copytree(tree / "decoder" / "include", folder / "include")
    shutil.copy(tree / "examples" / "count_samples.c", folder)
    (folder / "cut.data").write_bytes((folder / "example.data").read_bytes()[:20001])
    (folder / "text").write_text("This is no recording.\n" * 10)
    cached = folder / "cache" / ".build-id" / DEMO_BUILD_ID[:2] / DEMO_BUILD_ID[2:]
    cached.mkdir(parents=True)
    shutil.copy(folder / "symbols" / "demo", cached / "elf")

    (folder / "repaired").mkdir()
    for name in [*RECORDINGS, "cut"]:
        for suffix, flag in (("", ""), ("-scrubbed", "--scrub")):
            repaired = run(program, folder, f"repair {flag} {name}.data").stdout
            (folder / "repaired" / f"{name}{suffix}.data").write_bytes(repaired)
    for name, observe in OBSERVERS.items():
        (folder / f"{name}.json").write_text(json.dumps(observe(program, folder)))
    return folder


def kept_commits() -> list[str]:
    return sorted(path.name.removesuffix(".tar.xz") for path in KEPT.glob("*.tar.xz"))


def unpack(commit: str) -> pathlib.Path:
    folder = scratch()
    shutil.unpack_archive(KEPT / f"{commit}.tar.xz", folder)
    return folder


if __name__ == "__main__":
    shutil.make_archive(str(KEPT / sys.argv[1]), "xztar", gather(sys.argv[1]))
