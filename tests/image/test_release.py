"""The steps of the release workflow, with podman standing in for docker, and a script for gh."""
import json
import os
import re
import shlex
import shutil
import subprocess
import tarfile
import unittest

from support import EXAMPLE, ROOT, run, run_text, scratch
from support.drivers.containers import BUILD_IMAGE, PODMAN, RUN, podman, product_image, start_suite, with_ccache

SOURCE = "https://source.invalid/perfdecode"
VERSION = run_text("--version").split()[1]
TAG = f"v{VERSION}"
ARCHITECTURE = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
NAME = f"perfdecode_{VERSION}_{ARCHITECTURE}"
FILES = [f"perfdecode-dev_{VERSION}_{ARCHITECTURE}.deb", f"{NAME}.deb", f"{NAME}.image.tar.gz", f"{NAME}.static.tar.gz"]
TOOLS, RELEASE = scratch(), scratch()


def step(*command):
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | {
        "PATH": f"{TOOLS}:{os.environ['PATH']}", "PERFDECODE_SOURCE_URL": SOURCE})


def add_tool(name, script):
    (TOOLS / name).write_text(f"#!/bin/bash\n{script}\n")
    (TOOLS / name).chmod(0o755)


def podman_with(*arguments):
    return shlex.join(map(str, [*PODMAN, *arguments]))


def setUpModule():
    start_suite("release")
    product_image()  # whose layers the release then uses
    add_tool("docker", f"""case $1 in
        build) exec {podman_with(*BUILD_IMAGE, *with_ccache())} "${{@:2}}" ;;
        run) [[ $* == *--network* ]] || set -- run --network=host "${{@:2}}"
             exec {podman_with(*RUN, *with_ccache())} "${{@:2}}" ;;
        *) exec {podman_with()} "$@" ;;
        esac""")
    add_tool("gh", f'printf "%s\\n" "$@" >{TOOLS}/arguments; cat >{TOOLS}/notes')
    for name in (f"perfdecode:{VERSION}", f"perfdecode:{VERSION}-build"):  # so that they are pruned in time
        unittest.addModuleCleanup(podman, "untag", f"localhost/{name}", f"localhost/{name}", check=False)
    done = step(ROOT / "build.sh", "release", TAG, RELEASE)
    assert done.returncode == 0, done.stderr[-8000:]


class Release(unittest.TestCase):
    def test_the_workflow_runs_only_these_steps(self):
        self.assertEqual(re.findall(r"run: (.*)", (ROOT / ".github/workflows/release.yml").read_text()),
                         ['./build.sh release "$GITHUB_REF_NAME"',
                          'bash packaging/draft-release.sh "$GITHUB_REF_NAME" build/release'])

    def test_its_files(self):
        self.assertCountEqual(os.listdir(RELEASE), FILES)

    def test_a_tag_of_another_version_is_refused(self):
        folder = scratch()
        done = step(ROOT / "build.sh", "release", "v0.0.1", folder)
        self.assertEqual((done.returncode, os.listdir(folder)), (1, []))
        self.assertIn(TAG, done.stderr)

    def test_the_static_executable_needs_no_other_file_and_has_its_notices(self):
        folder = scratch()
        shutil.unpack_archive(RELEASE / f"{NAME}.static.tar.gz", folder)
        self.assertTrue((folder / NAME / "notices/libseccomp-dev").is_file())
        done = podman(*RUN, "-i", "--network=none", "--rootfs", folder / NAME, "/perfdecode", "folded", "-",
                      input=EXAMPLE.read_bytes())
        self.assertEqual(done.stdout, run("folded", EXAMPLE, expect=0).stdout)

    def test_the_image_says_where_it_came_from(self):
        with tarfile.open(RELEASE / f"{NAME}.image.tar.gz") as archive:
            [manifest] = json.load(archive.extractfile("manifest.json"))
            labels = json.load(archive.extractfile(manifest["Config"]))["config"]["Labels"]
        self.assertEqual([name.split("/")[-1] for name in manifest["RepoTags"]], [f"perfdecode:{VERSION}"])
        commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
        self.assertEqual([labels[f"org.opencontainers.image.{name}"] for name in ("version", "revision", "source")],
                         [VERSION, commit, SOURCE])
        self.assertRegex(labels["org.opencontainers.image.created"], r"\A\d{4}-\d\d-\d\dT")

    def test_the_draft_has_the_files_their_checksums_and_the_notes(self):
        folder = shutil.copytree(RELEASE, scratch() / "release")
        done = step("bash", ROOT / "packaging/draft-release.sh", TAG, folder)
        self.assertEqual(done.returncode, 0, done.stderr)
        arguments = (TOOLS / "arguments").read_text().splitlines()
        self.assertEqual(arguments[:4], ["release", "create", TAG, "--draft"])
        self.assertCountEqual(arguments[-5:], [*FILES, "SHA256SUMS"])
        checked = subprocess.check_output(["sha256sum", "--check", "SHA256SUMS"], cwd=folder, text=True)
        self.assertEqual(len(checked.splitlines()), len(FILES))

        section = (ROOT / "CHANGELOG.md").read_text().split(f"\n## {VERSION}\n")[1].split("\n## ")[0]
        notes = (TOOLS / "notes").read_text()
        self.assertEqual(notes.replace(f"{SOURCE}/blob/{TAG}/", "").strip(), section.strip())
        self.assertEqual([link for link in re.findall(r"\]\((.*?)\)", notes) if "://" not in link], [])
