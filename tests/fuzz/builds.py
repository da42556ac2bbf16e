"""Makes the builds that the suite tests, as OSS-Fuzz does: a copy of build.sh runs from outside the checkout.

Each sanitizer is built for libFuzzer, and ASan with UBSan for AFL++; with FUZZ_ALL_BUILDS=1, each is built for both."""
import os
import shutil
import subprocess

from fuzzers.driver.builds import Build
from support import ROOT, scratch

SANITIZERS = ["address+undefined", "memory", "coverage"]
AFL_SANITIZERS = SANITIZERS if os.environ.get("FUZZ_ALL_BUILDS") else SANITIZERS[:1]
BUILDS = [Build("libfuzzer", name) for name in SANITIZERS] + [Build("afl", name) for name in AFL_SANITIZERS]

if __name__ == "__main__":
    script = shutil.copy(ROOT / "build.sh", scratch())
    for build in BUILDS:
        subprocess.run(["bash", "-eux", script], cwd=ROOT, env=os.environ | build.contract(), check=True)
