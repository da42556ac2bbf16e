"""Proves every contract in proofs/, or with --planted shows that each proof can fail."""
import argparse
import concurrent.futures
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.passed import ROOT, Record, files_included_by

PROVED_FOLDERS = ("common", "decoder", "sandbox", "proofs")

# An off-by-one in each proved part: the function, its file, and the text before and after.
PLANTED = [
    ("pd_take_bytes", "common/cursor.h", "size > c->left", "size > c->left + 1"),
    ("pd_align8", "common/checked.h", "pd_add_capped(size, 7)", "pd_add_capped(size, 8)"),
    ("pd_require_space", "common/byte_writer.h", "size > pd_space_left(w)", "size > pd_space_left(w) + 1"),
    ("pd_parse_frame", "decoder/framing/frame.c", "available < header", "available <= header"),
    ("frame_compressed2", "decoder/framing/frame.c", "size < COMPRESSED2_HEADER)", "size < COMPRESSED2_HEADER - 1)"),
    ("pd_window_fill", "decoder/framing/window.c", "window->capacity - used;", "window->capacity - used + 1;"),
    ("pd_vector_grow", "decoder/base/vector.c", "pd_max(needed,", "pd_max(needed - 1,"),
    ("take_string", "sandbox/protocol/messages.c", "i < capacity", "i <= capacity"),
    ("is_plain_ascii", "sandbox/supervisor/output/ascii_prefix_plain.c", "byte < 0x7f", "byte <= 0x7f"),
]


def functions_with_contracts() -> list[str]:
    text = "".join(path.read_text() for path in sorted((ROOT / "proofs").glob("*.acsl")))
    names = re.findall(r"\*/\n\w[\w *]*?(\w+)\(", text)
    return [name for name in names if not name.startswith("assumed_")]


def preprocessor_flags(root: Path) -> list[str]:
    return ["-x", "c", "-D_GNU_SOURCE", f"-I{root}", f"-I{root}/decoder", f"-I{root}/decoder/include"]


def prove(root: Path, functions: list[str], seconds: int) -> tuple[int, int, str]:
    """Gives the number of goals that were proved, the number of goals, and Frama-C's output."""
    includes = " ".join(preprocessor_flags(root))
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "all.c")
        source.write_text('#include "proofs/all.acsl"\n')
        done = subprocess.run(
            ["frama-c", "-machdep", "gcc_x86_64", "-c11", f"-cpp-extra-args={includes}", source,
             "-wp", "-wp-rte", "-wp-model", "Typed+cast", "-wp-prover", "cvc4,z3",
             "-wp-timeout", str(seconds), "-wp-par", "2", "-wp-fct", ",".join(functions)],
            cwd=root, env=os.environ | {"PWD": str(root)},  # Frama-C looks here for includes first
            text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    counts = re.search(r"Proved goals: *(\d+) / (\d+)", done.stdout)
    if done.returncode or not counts:
        sys.exit(done.stdout)
    return int(counts[1]), int(counts[2]), done.stdout


def is_noticed(planted: tuple[str, str, str, str]) -> bool:
    function, file, before, after = planted
    with tempfile.TemporaryDirectory() as scratch:
        for folder in PROVED_FOLDERS:
            shutil.copytree(ROOT / folder, Path(scratch, folder))
        text = (ROOT / file).read_text()
        if before not in text:
            sys.exit(f"{file} no longer holds `{before}`")
        Path(scratch, file).write_text(text.replace(before, after, 1))
        proved, goals, _ = prove(Path(scratch), [function], seconds=2)
    print(f"{function}, with `{after}`: {proved} of {goals} goals proved")
    return proved < goals


def record_of(functions: list[str], seconds: int) -> Record:
    """The planted faults have none: a goal that was not proved may only have run out of time."""
    def output_of(*command: str) -> str:
        return subprocess.check_output(command, text=True).strip()

    libc = Path(output_of("frama-c", "-print-share-path"), "libc")
    compiler = ["gcc", "-nostdinc", "-D__FRAMAC__", "-D__FC_MACHDEP_GCC_X86_64", f"-I{libc}", *preprocessor_flags(ROOT)]
    files = files_included_by(compiler, ROOT / "proofs" / "all.acsl", ROOT) or sys.exit("cannot preprocess all.acsl")
    versions = [output_of(tool, "--version") for tool in ("frama-c", "why3", "cvc4", "z3", "gcc")]
    return Record("proofs", [*versions, *functions, str(seconds)], [*files, Path(__file__)])


def main() -> bool:
    parser = argparse.ArgumentParser(prog="./build.sh prove", description=__doc__)
    parser.add_argument("functions", nargs="*", metavar="FUNCTION", help="default: all")
    parser.add_argument("--planted", action="store_true", help="plant off-by-ones, in a copy")
    parser.add_argument("--timeout", type=int, default=30, help="seconds for one goal")
    arguments = parser.parse_args()
    cores = len(os.sched_getaffinity(0))
    if arguments.planted:
        with concurrent.futures.ThreadPoolExecutor(cores) as pool:
            return all(list(pool.map(is_noticed, PLANTED)))
    functions = arguments.functions or functions_with_contracts()
    record = record_of(functions, arguments.timeout)
    if summary := record.recall():
        print(f"{summary}, by an earlier run on the same code")
        return True
    # Frama-C itself takes longer than the prover does, and uses one core.
    shares = [share for share in (functions[i::cores] for i in range(cores)) if share]
    with concurrent.futures.ThreadPoolExecutor(cores) as pool:
        results = list(pool.map(lambda share: prove(ROOT, share, arguments.timeout), shares))
    for _, _, output in results:
        print(*re.findall(r"^\[wp\] \[.*Goal (?!.*: Valid).*\n", output, re.MULTILINE), sep="", end="")
    proved, goals = sum(result[0] for result in results), sum(result[1] for result in results)
    summary = f"{proved} of {goals} goals proved, in {len(functions)} functions"
    print(summary)
    if proved == goals:
        record.keep(summary)
    return proved == goals


sys.exit(not main())
