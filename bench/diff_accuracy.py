"""Counts how often diff is right about real runs of bench/several.c.

    python3 bench/diff_accuracy.py PERFDECODE FOLDER [TRIALS]

A trial draws three to six functions, and records them four times: as a baseline, again, at another
length, and with one function half as long again. Recordings that are in FOLDER are judged again.
"""
import collections
import json
import pathlib
import random
import subprocess
import sys
from typing import Any

FUNCTIONS = ["multiply", "divide", "shift", "chase", "store", "branch"]
RATE = 20_000
LEAST_SAMPLES = 500
ROUNDS = [1, 10, 100]  # in one round the functions run as phases, which a busy moment hits unevenly


def record(path: pathlib.Path, rounds: int, steps: list[float]) -> pathlib.Path:
    if not path.exists():
        subprocess.run(["perf", "record", "-q", "-N", "-B", "--no-bpf-event", "-e", "cpu-clock", "-F", str(RATE),
                        "-o", path, path.parent / "several", str(rounds),
                        *(str(int(each / rounds)) for each in steps)], check=True)
    return path


def ask(*words: Any) -> list[dict[str, Any]]:
    done = subprocess.run([sys.argv[1], "--json", "--local", *words], capture_output=True, check=True)
    functions: list[dict[str, Any]] = json.loads(done.stdout)["functions"]
    return functions


def steps_for_one_sample(folder: pathlib.Path) -> list[float]:
    steps = 50e6
    rows = ask("report", record(folder / "calibration.data", 100, [steps] * len(FUNCTIONS)))
    samples = {row["name"]: row["self_samples"] for row in rows}
    return [steps / samples[name] for name in FUNCTIONS]


def marks(rows: list[dict[str, Any]]) -> list[tuple[str, str]]:
    return [(row["name"], row["trend"]) for row in rows if row["trend"] != "same"]


def trial(folder: pathlib.Path, number: int, units: list[float]) -> dict[str, bool]:
    """Whether diff was right about each kind of pair."""
    chance = random.Random(f"{folder.name} {number}")
    chosen = chance.sample(range(len(FUNCTIONS)), chance.randint(3, 6))
    samples = {index: chance.uniform(200, 1000) for index in chosen} | {chosen[0]: 1.2 * LEAST_SAMPLES}
    steps = [samples.get(index, 0) * unit for index, unit in enumerate(units)]
    rounds, length = chance.choice(ROUNDS), chance.choice([0.5, 1.5, 2, 3])
    before = record(folder / f"{number}-before.data", rounds, steps)

    def compared(name: str, later_steps: list[float]) -> list[dict[str, Any]]:
        return ask("diff", before, record(folder / f"{number}-{name}.data", rounds, later_steps))

    right = {"unchanged, at equal length": not marks(compared("same", steps)),
             "unchanged, at another length": not marks(compared("length", [each * length for each in steps]))}
    steps[chosen[0]] *= 1.5
    rows, grown = compared("grown", steps), FUNCTIONS[chosen[0]]
    if any(row["name"] == grown and row["before_samples"] >= LEAST_SAMPLES for row in rows):
        right["one function grew by half"] = marks(rows) == [(grown, "grew")]
    return right


def main() -> None:
    folder = pathlib.Path(sys.argv[2]).resolve()
    if not folder.exists():
        folder.mkdir(parents=True)
        subprocess.run(["cc", "-O2", pathlib.Path(__file__).with_name("several.c"), "-o", folder / "several"],
                       check=True)
    units = steps_for_one_sample(folder)
    results = collections.defaultdict(list)
    for number in range(int(sys.argv[3]) if len(sys.argv) > 3 else 100):
        for kind, is_right in trial(folder, number, units).items():
            results[kind].append((number, is_right))
    for kind, verdicts in results.items():
        wrong = [number for number, is_right in verdicts if not is_right]
        print(f"{kind}: right in {len(verdicts) - len(wrong)} of {len(verdicts)} pairs; wrong in the trials {wrong}")


if __name__ == "__main__":
    main()
