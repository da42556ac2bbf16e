"""Shares a span of time among targets, engines and sanitizers, on all cores."""
import collections
import dataclasses
import json
import math
import random
import time
from pathlib import Path

from .builds import Build, make_mutator
from .engines import Run, copy_by_content
from .findings import Finding, minimise, replay
from .targets import WORK, Target, files_in, name_by_content, shown

KEPT = WORK / "corpus"
HISTORY = WORK / "history.jsonl"
SHORTEST_TURN, LONGEST_TURN = 2, 300  # seconds; between turns, the engines share what they have found
MINIMISE_SECONDS = 10


@dataclasses.dataclass
class Turn:
    engine: str
    sanitizer: str
    target: str
    seconds: float
    cpu_seconds: float
    executions: int


class Campaign:
    def __init__(self, seed: int | None, executions: int) -> None:
        self.turns: list[Turn] = []
        self.findings: dict[Finding, tuple[Build, Target, bytes]] = {}
        self._random = random.Random(seed)
        self._repeatable = seed is not None
        self._executions = executions

    def start(self, build: Build, target: Target) -> Run:
        inputs = target.inputs()
        if not self._repeatable:
            inputs += [path for folder in (target.folder, *target.shared_folders)
                       for path in files_in(KEPT / folder)]
        return Run(build, target, inputs, self._random.randrange(1, 2**31),
                   executions=self._executions and self._executions + len(inputs))

    def finish(self, run: Run) -> None:
        run.require_no_error()
        run.stop()
        self.turns.append(Turn(run.build.engine, run.build.sanitizer, run.target.name, run.seconds,
                               run.cpu_seconds, run.executions()))
        copy_by_content(run.new_inputs(), KEPT / run.target.folder, run.target.max_len)
        for path in run.findings():
            finding = replay(run.build, run.target, [path]) or Finding(
                f"a failure of {run.target.name} that does not repeat", "", "")
            if finding not in self.findings:
                # Saved at once, as the machine may not last until the campaign's end.
                saved = save_finding(run.target, path.read_bytes())
                print(f"{run.target.name} ({run.build}) found: {finding}, with {shown(saved)}", flush=True)
                self.findings[finding] = run.build, run.target, saved.read_bytes()
        run.discard()

    def run(self, pairs: list[tuple[Build, Target]], seconds: float, cores: int) -> None:
        """Gives each pair the same number of turns, and enough turns to keep all cores busy."""
        rounds = 1 if self._executions else math.ceil(
            max(seconds / LONGEST_TURN, 1) * cores / len(pairs))
        waiting, deadline = collections.deque(pairs * rounds), time.monotonic() + seconds
        running: dict[Run, float] = {}
        try:
            while waiting or running:
                while waiting and len(running) < cores:
                    share = (deadline - time.monotonic()) / math.ceil(len(waiting) / cores)
                    running[self.start(*waiting.popleft())] = (
                        math.inf if self._executions else max(share, SHORTEST_TURN))
                time.sleep(0.1)
                for run in [run for run in running if run.is_over() or run.seconds > running[run]]:
                    del running[run]
                    self.finish(run)
        except KeyboardInterrupt:
            print("Interrupted")
        finally:
            for run in running:
                run.stop()
                copy_by_content(run.new_inputs(), KEPT / run.target.folder, run.target.max_len)
                run.discard()


def rates_table(turns: list[Turn]) -> str:
    """Executions per second of CPU time, which other work on the machine does not lower."""
    builds = list(dict.fromkeys((turn.engine, turn.sanitizer) for turn in turns))
    lines = ["| Target | " + " | ".join(" ".join(build) for build in builds) + " | Executions |",
             "|---|" + "--:|" * (len(builds) + 1)]
    for target in sorted({turn.target for turn in turns}):
        own = [turn for turn in turns if turn.target == target]
        cells = []
        for build in builds:
            same = [turn for turn in own if (turn.engine, turn.sanitizer) == build]
            cpu = sum(turn.cpu_seconds for turn in same)
            cells.append(f"{sum(turn.executions for turn in same) / cpu:,.0f}" if cpu else "")
        cells.append(f"{sum(turn.executions for turn in own):,}")
        lines.append(f"| `{target}` | " + " | ".join(cells) + " |")
    return "\n".join(lines) + (
        f"\n\nExecutions per CPU second. In all: {sum(turn.executions for turn in turns):,} "
        f"executions in {sum(turn.cpu_seconds for turn in turns):,.0f} s of CPU time.")


def history() -> list[Turn]:
    lines = HISTORY.read_text().splitlines() if HISTORY.exists() else []
    return [Turn(**json.loads(line)) for line in lines]


def save_finding(target: Target, content: bytes) -> Path:
    path = WORK / "findings" / f"{target.name}-{name_by_content(content)[:12]}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def report(finding: Finding, build: Build, target: Target, content: bytes) -> None:
    small = minimise(build, target, content, MINIMISE_SECONDS)
    print(f"\nFINDING: {finding}\n    {len(small):,} bytes, minimised from {len(content):,}\n"
          f"    ./build.sh fuzz reproduce --engine {build.engine} --sanitizer {build.sanitizer} "
          f"{target.name} {shown(save_finding(target, small))}", flush=True)


def fuzz(builds: list[Build], targets: list[Target], seconds: float, cores: int, seed: int | None,
         executions: int) -> bool:
    """True if nothing was found."""
    make_mutator()
    for build in builds:
        build.make(targets)
    print(f"Fuzzing {len(targets)} of the targets on {cores} of the cores", flush=True)
    campaign, started = Campaign(seed, executions), time.monotonic()
    campaign.run([(build, target) for target in targets for build in builds], seconds, cores)
    with open(HISTORY, "a", encoding="utf-8") as file:
        file.writelines(json.dumps(dataclasses.asdict(turn)) + "\n" for turn in campaign.turns)
    print(f"\n{rates_table(campaign.turns)}\nIt took {time.monotonic() - started:,.0f} s. "
          f"Findings: {len(campaign.findings)}. The corpus is kept in {shown(KEPT)}.", flush=True)
    for finding, origin in campaign.findings.items():
        report(finding, *origin)
    return not campaign.findings
