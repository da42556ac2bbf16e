"""Builds the last release from git, for the benchmarks that take turns with it."""
import pathlib
import shutil
import subprocess

RELEASE = "f0e2243"
ROOT = pathlib.Path(__file__).resolve().parents[1]


def build_release() -> pathlib.Path:
    """Its perfdecode, built once and as its users build it. perfdecode-serve lies beside that."""
    tree = ROOT / "build" / f"release-{RELEASE}"
    if not (tree / "built").exists():
        source = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], stdout=subprocess.PIPE)
        if source.returncode != 0:
            raise SystemExit(f"the release {RELEASE} is not in this checkout's history; fetch all of it first")
        shutil.rmtree(tree, ignore_errors=True)
        tree.mkdir(parents=True)
        subprocess.run(["tar", "-x", "-C", tree], input=source.stdout, check=True)
        subprocess.run([tree / "build.sh"], check=True)
        (tree / "built").touch()
    return tree / "build" / "perfdecode"
