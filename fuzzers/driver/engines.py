"""One run of one engine on one target."""
import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from .builds import Build
from .targets import RARE_FEATURE_HITS, ROOT, TIMEOUT_SECONDS, Failure, Target, files_in, name_by_content


def family_of(pid: int) -> list[int]:
    """A process and its descendants. AFL++'s leave its process group, so no signal finds them."""
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return []
    return [pid] + [member for child in children for member in family_of(int(child))]


def cpu_seconds_of(pid: int) -> float:
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return 0
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def copy_by_content(paths: Iterable[Path], directory: Path, max_len: int) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for path in paths:
        content = path.read_bytes()
        copy = directory / name_by_content(content)
        if 0 < len(content) <= max_len and not copy.exists():
            copy.write_bytes(content)


class Run:
    """Fuzzes from `inputs` until the first finding, or until it is stopped."""

    def __init__(self, build: Build, target: Target, inputs: list[Path], seed: int,
                 timeout: int = TIMEOUT_SECONDS, executions: int = 0) -> None:
        self.build, self.target = build, target
        self.cpu_seconds = 0.0
        self._family: list[int] = []
        self._scratch = Path(tempfile.mkdtemp(prefix="run-", dir=build.home))
        copy_by_content(inputs, self._scratch / "in", target.max_len)
        if not files_in(self._scratch / "in"):  # AFL++ needs one
            (self._scratch / "in" / "zeros").write_bytes(bytes(16))
        (self._scratch / "out").mkdir()
        describe = self._afl if build.engine == "afl" else self._libfuzzer
        command, environment = describe(seed, timeout, executions)
        environment["LLVM_PROFILE_FILE"] = os.devnull
        self._started = time.monotonic()
        with open(self._scratch / "log", "wb") as log:
            self._process = subprocess.Popen(command, cwd=self._scratch, stdin=subprocess.DEVNULL,
                                             env=os.environ | environment, stdout=log, stderr=log)

    def _libfuzzer(self, seed: int, timeout: int, runs: int) -> tuple[list[str], dict[str, str]]:
        command = [str(self.build.program(self.target)), f"-seed={seed}", f"-timeout={timeout}",
                   f"-max_len={self.target.max_len}", f"-runs={runs or -1}", "-rss_limit_mb=2560",
                   "-print_final_stats=1", "-print_funcs=0", "-artifact_prefix=finding-",
                   f"-use_counters={self.target.use_counters}", f"-entropic_scale_per_exec_time={int(not runs)}",
                   f"-entropic_feature_frequency_threshold={RARE_FEATURE_HITS}", "out", "in"]
        if self.target.dictionary:
            command.append(f"-dict={self.target.dictionary}")
        # Holding freed memory back is most of ASan's cost here, and one input frees little.
        return command, {"ASAN_OPTIONS": "symbolize=0:quarantine_size_mb=16:malloc_context_size=2"}

    def _afl(self, seed: int, timeout: int, runs: int) -> tuple[list[str], dict[str, str]]:
        program = str(self.build.program(self.target))
        command = ["afl-fuzz", "-i", "in", "-o", "out", "-s", str(seed), "-m", "none",
                   "-t", str(timeout * 1000), "-G", str(self.target.max_len), "-c", program]
        if self.target.dictionary:
            command += ["-x", str(self.target.dictionary)]
        if runs:
            command += ["-E", str(runs)]
        flags = ("NO_UI", "NO_AFFINITY", "SKIP_CPUFREQ", "I_DONT_CARE_ABOUT_MISSING_CRASHES",
                 "FAST_CAL", "DISABLE_TRIM", "CMPLOG_ONLY_NEW", "BENCH_UNTIL_CRASH",
                 "CRASHING_SEEDS_AS_NEW_CRASH")
        return command + ["--", program], {f"AFL_{flag}": "1" for flag in flags} | {
            "AFL_CUSTOM_MUTATOR_LIBRARY": str(ROOT / "build" / "fuzzers" / "libafl_mutator.so"),
            "AFL_FORKSRV_INIT_TMOUT": "60000",
            "ASAN_OPTIONS": "abort_on_error=1:symbolize=0:detect_leaks=0:quarantine_size_mb=16:"
                            "malloc_context_size=0",
            "UBSAN_OPTIONS": "abort_on_error=1:symbolize=0"}

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def is_over(self) -> bool:
        """Call it often: it also takes note of the CPU time."""
        self._family = family_of(self._process.pid) or self._family
        self.cpu_seconds = max(self.cpu_seconds, sum(map(cpu_seconds_of, self._family)))
        return self._process.poll() is not None or bool(self.findings())

    def require_no_error(self) -> None:
        if self._process.poll() and not self.findings():
            raise Failure(f"{self.build} could not fuzz {self.target.name}:\n{self._log()[-2000:]}")

    def stop(self) -> None:
        self.is_over()
        if self._process.poll() is None:
            self._process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(10)
        for pid in self._family:
            with contextlib.suppress(OSError):
                if Path(f"/proc/{pid}/cwd").resolve() == self._scratch.resolve():
                    os.kill(pid, signal.SIGKILL)
        self._process.wait()

    def _log(self) -> str:
        return (self._scratch / "log").read_text(errors="replace")

    def findings(self) -> list[Path]:
        patterns = ("finding-[clot]*", "out/default/crashes/id*", "out/default/hangs/id*")
        return [path for pattern in patterns for path in self._scratch.glob(pattern)]

    def executions(self) -> int:
        stats = self._scratch / "out" / "default" / "fuzzer_stats"
        text = stats.read_text() if stats.exists() else self._log()
        counts = re.findall(r"(?:execs_done *|number_of_executed_units): (\d+)", text)
        return int(counts[-1]) if counts else 0

    def new_inputs(self) -> list[Path]:
        out = self._scratch / "out"
        return files_in(out) + [path for path in files_in(out / "default" / "queue")
                                if ",orig:" not in path.name]

    def discard(self) -> None:
        shutil.rmtree(self._scratch)
