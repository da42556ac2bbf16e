"""Fills OSS-Fuzz's $OUT: `python3 -m fuzzers.driver.package BUILT OUT [TARGET...]`."""
import shutil
import sys
import zipfile
from pathlib import Path

from .targets import CORPUS, RARE_FEATURE_HITS, TIMEOUT_SECONDS, Target, targets_named


def package(target: Target, built: Path, out: Path) -> None:
    (out / target.program).unlink(missing_ok=True)  # it may be running
    shutil.copy2(built / target.program, out)
    with zipfile.ZipFile(out / f"{target.program}_seed_corpus.zip", "w") as seeds:
        for path in target.inputs():
            if path.stat().st_size <= target.max_len:
                seeds.writestr("-".join(path.relative_to(CORPUS).parts), path.read_bytes())
    options = f"[libfuzzer]\nmax_len = {target.max_len}\ntimeout = {TIMEOUT_SECONDS}\n"
    options += f"use_counters = {target.use_counters}\nentropic_scale_per_exec_time = 1\n"
    options += f"entropic_feature_frequency_threshold = {RARE_FEATURE_HITS}\n"
    if target.dictionary:
        shutil.copyfile(target.dictionary, out / f"{target.program}.dict")
        options += f"dict = {target.program}.dict\n"
    (out / f"{target.program}.options").write_text(options)


if __name__ == "__main__":
    for each in targets_named(sys.argv[3:]):
        package(each, Path(sys.argv[1]), Path(sys.argv[2]))
