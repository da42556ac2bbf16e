"""Runs perfdecode and its peers side by side on the recordings in the current directory."""
import os
import shlex
import shutil
import subprocess
import sys
from typing import Callable, NamedTuple

from bench import agreement, counts
from bench.agreement import samples_in
from bench.measure import measure, mebibytes_of
from bench.release import RELEASE, build_release


class Race(NamedTuple):
    ours: str
    recording: str
    peer: str
    times_faster: float
    agreement: Callable[[str], float]
    least_agreement: float = 0.999


RACES = [
    Race("check", "fp", "report --stats", 3.5, agreement.counts),
    Race("check", "fpz", "report --stats", 1.5, agreement.counts),
    Race("summary", "fp", "report --stdio --no-children -g none", 10, agreement.modules),
    Race("report --local", "fp", "report --stdio --children -g none", 50, agreement.functions),
    Race("folded --local", "fp", "report --stdio --no-children -g folded,0,caller,count", 25, agreement.stacks),
    Race("folded --local", "fp", "script | FOLD", 20, agreement.stacks),
    Race("script --local", "fp", "script", 20, agreement.script),
    Race("folded --local", "dwarf", "script --no-inline", 10, agreement.stacks, 0.99),
    Race("folded --local", "build", "script", 15, agreement.stacks),
    Race("script", "sched", "script", 6, agreement.tracepoint_text),
    Race("sched latency", "sched", "sched latency", 1.5, agreement.delays, 0.98),
]
SAMPLY = "samply import --save-only --unstable-presymbolicate -o samply.json"
HOTSPOT = "hotspot-perfparser --output /dev/null --input"
PEER_RACES = [
    Race("flamegraph --local --no-inline", "fp", SAMPLY, 30, agreement.samply_samples),
    Race("flamegraph --local --no-inline", "dwarf", SAMPLY, 4, agreement.samply_samples),
    Race("folded --local --inline --lines", "inlined", HOTSPOT, 4, agreement.hotspot_samples),
]


class ReleaseRace(NamedTuple):
    command: str
    recording: str
    most: float  # of the release's time
    counts_in: Callable[[bytes], counts.Counts]
    counting_options: str = ""


RELEASE_RACES = [
    ReleaseRace("check", "fp", 0.8, counts.of_check, "--json"),
    ReleaseRace("summary", "fp", 0.75, counts.of_summary, "--json"),
    ReleaseRace("report --local", "fp", 0.8, counts.of_report, "--json"),
    ReleaseRace("folded --local", "fp", 0.85, counts.of_folded),
    ReleaseRace("folded --local", "build", 0.9, counts.of_folded),
    ReleaseRace("flamegraph --local --no-inline", "fp", 0.7, counts.of_flamegraph),
    ReleaseRace("flamegraph --local --no-inline", "dwarf", 0.8, counts.of_flamegraph),
    ReleaseRace("folded --local --inline --lines", "inlined", 0.85, counts.of_folded),
    ReleaseRace("script --local", "fp", 1.3, counts.of_script),
]
missed: list[str] = []


def row(*cells: str) -> None:
    print("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |", flush=True)


def table(*headings: str) -> None:
    print()
    row(*headings)
    print("|" + "---|" * len(headings))


def target(text: str, met: bool) -> str:
    if not met:
        missed.append(text)
    return text if met else f"{text}: **missed**"


def version_of(perf: str) -> str:
    return agreement.output_of(f"{perf} --version").split()[-1]


def races(chosen: str) -> None:
    """The targets are for this machine's perf."""
    table("perfdecode", "Recording", "Took", "MiB", "perf", f"{version_of('perf')} took", "MiB", "Faster", "Target",
          "Agreement", f"{version_of('perf-newest')} took", "Faster")
    for race in RACES:
        if chosen not in f"races {race.ours} {race.recording}":
            continue
        file = f"{race.recording}.data"
        if agreement.counts(file, "perf-newest") != 1:
            raise SystemExit(f"the newest perf counts other samples in {file}")
        words, pipe, _ = race.peer.partition(" | ")
        arguments = f"{words} -i {file}{pipe and pipe + agreement.FOLD}"
        ours, theirs, newest = measure(f"perfdecode {race.ours} {file}", f"perf {arguments}", f"perf-newest {arguments}")
        ratio, share = theirs.seconds / ours.seconds, race.agreement(file)
        row(f"`{race.ours}`", race.recording, f"{ours.seconds:.3f} s", f"{ours.mebibytes:.0f}",
            f"`{race.peer.replace('FOLD', 'awk')}`", f"{theirs.seconds:.2f} s", f"{theirs.mebibytes:.0f}", f"{ratio:.1f}×",
            target(f"{race.times_faster}×", ratio >= race.times_faster),
            target(f"{share:.2%}", share >= race.least_agreement),
            f"{newest.seconds:.2f} s", f"{newest.seconds / ours.seconds:.1f}×")


def peers() -> None:
    table("perfdecode", "Recording", "Took", "MiB", "Peer", "Took", "MiB", "Faster", "Target", "Its samples")
    for race in PEER_RACES:
        file, name = f"{race.recording}.data", race.peer.split()[0]
        if not shutil.which(name):
            row(f"`{race.ours}`", race.recording, "", "", name, "", "", "", target("not installed", False), "")
            continue
        ours, theirs = measure(f"perfdecode {race.ours} {file}", f"{race.peer} {file}")
        ratio, share = theirs.seconds / ours.seconds, race.agreement(file)
        row(f"`{race.ours}`", race.recording, f"{ours.seconds:.3f} s", f"{ours.mebibytes:.0f}", name,
            f"{theirs.seconds:.2f} s", f"{theirs.mebibytes:.0f}", f"{ratio:.1f}×",
            target(f"{race.times_faster}×", ratio >= race.times_faster),
            target(f"{share:.2%}", share >= race.least_agreement))


def bytes_from(command: str) -> bytes:
    return subprocess.run(shlex.split(command), check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout


def release() -> None:
    programs = "perfdecode", shlex.quote(str(build_release()))
    table("perfdecode", "Recording", "Took", "MiB", f"{RELEASE} took", "MiB", "Ratio", "Target", "Counts")
    for race in RELEASE_RACES:
        commands = [f"{program} {race.command} {race.recording}.data" for program in programs]
        ours, theirs = measure(*commands)
        ratio = ours.seconds / theirs.seconds
        our_counts, their_counts = (race.counts_in(bytes_from(f"{command} {race.counting_options}"))
                                    for command in commands)
        are_same = our_counts == their_counts and any(our_counts.values())
        row(f"`{race.command}`", race.recording, f"{ours.seconds:.3f} s", f"{ours.mebibytes:.0f}",
            f"{theirs.seconds:.3f} s", f"{theirs.mebibytes:.0f}", f"{ratio:.2f}×",
            target(f"{race.most}×", ratio <= race.most), target("the same", are_same))


def floors() -> None:
    table("perfdecode", "Took", "MiB", "Beside", "Took", "Ratio", "Target")
    for ours, other, most, mebibytes in (
        ("check fp.data", "floor read fp.data", 0, 16),
        ("check fpz.data", "floor zstd fpz.data", 1.15, 16),
        ("records fp.data", "floor read fp.data", 0, 16),
        ("folded --local fp.data", "floor read fp.data", 0, 128),
        ("folded --local fpz.data", "perfdecode folded --local fp.data", 1.25, 128),
        ("report --local fp.data", "perfdecode folded --local fp.data", 0, 128),
        ("script --local fp.data", "perfdecode folded --local fp.data", 0, 128),
        ("script sched.data", "floor read sched.data", 0, 64),
        ("sched latency sched.data", "floor read sched.data", 0, 64),
        ("pprof --local fp.data", "perfdecode folded --local fp.data", 1.5, 128),
        ("flamegraph --local fp.data", "perfdecode folded --local fp.data", 1.5, 128),
    ):
        first, second = measure(f"perfdecode {ours}", other)
        ratio = first.seconds / second.seconds
        targets = [target(f"{most}×", ratio <= most)] if most else []
        targets.append(target(f"{mebibytes} MiB", first.mebibytes < mebibytes))
        row(f"`{ours}`", f"{first.seconds:.3f} s", f"{first.mebibytes:.0f}", f"`{other.removeprefix('perfdecode ')}`",
            f"{second.seconds:.3f} s", f"{ratio:.2f}×", ", ".join(targets))


def sizes() -> None:
    table("perfdecode", "Recording", "Took", "MiB", "Beside fp", "Target")
    small, = measure("perfdecode summary small.data")
    row("`summary`", f"{os.path.getsize('small.data') / 1000:.0f} KB", f"{small.seconds * 1000:.1f} ms", "", "",
        target("5 ms", small.seconds < 0.005))
    for copies in (10, 2**32 // os.path.getsize("fp.data") + 1):
        with open("large.data", "wb") as large:
            subprocess.run(["floor", "repeat", "fp.data", str(copies)], stdout=large, check=True)
            os.fsync(large.fileno())
        if samples_in("large.data") != copies * samples_in("fp.data"):
            raise SystemExit(f"wrong count in {copies} copies of fp.data")
        for command in ("check", "folded --local"):
            many, one = measure(f"perfdecode {command} large.data", f"perfdecode {command} fp.data")
            ratio, growth = many.seconds / one.seconds, many.mebibytes - one.mebibytes
            row(f"`{command}`", f"fp {copies} times, {os.path.getsize('large.data') / 2**30:.1f} GiB",
                f"{many.seconds:.2f} s", f"{many.mebibytes:.0f}", f"{ratio:.1f}×, {growth:+.0f} MiB",
                target(f"{copies * 1.1:.0f}×", ratio <= copies * 1.1))
        os.remove("large.data")


def bundles() -> None:
    table("Bundle of 1 GiB", "`folded`", "MiB", "`tar -x`, then `folded`", "Ratio", "More memory")
    os.makedirs("sent", exist_ok=True)
    shutil.copy("load", "sent")
    with open("sent/perf.data", "wb") as large:
        subprocess.run(["floor", "repeat", "fp.data", str(2**30 // os.path.getsize("fp.data") + 1)], stdout=large, check=True)
    unpacked = "perfdecode folded --symbols sent sent/perf.data"
    alone = mebibytes_of(unpacked)
    for name, option in ("sent.tar", "--no-auto-compress"), ("sent.tar.zst", "--zstd"), ("sent.tar.gz", "-Igzip -1"):
        subprocess.run(["tar", option, "-cf", name, "sent"], check=True)
        os.sync()
        ours, by_hand = measure(f"perfdecode folded {name}", f"sh -c 'tar -xf {name} && {unpacked}'")
        ratio, growth = ours.seconds / by_hand.seconds, ours.mebibytes - alone
        row(name.removeprefix("sent."), f"{ours.seconds:.2f} s", f"{ours.mebibytes:.0f}", f"{by_hand.seconds:.2f} s",
            f"{ratio:.2f}×, " + target("at most 1.3×", ratio <= 1.3), f"{growth:.0f} MiB, " + target("under 128", growth < 128))
        os.remove(name)
    shutil.rmtree("sent")


def merging() -> None:
    """The recordings are made once. Each is a run of its own, so the program lies at other addresses in each."""
    os.makedirs("fleet", exist_ok=True)
    files = [f"fleet/{number}.data" for number in range(1000)]
    for file in files:
        if not os.path.exists(file):
            record = f"perf record -q -N --no-bpf-event --buildid-mmap -e cpu-clock -F 4000 -g -o {file} ./inlined 0.05"
            subprocess.run(record.split(), check=True)
    table("Recordings", "Samples", "Stacks", "`folded --local --merge`", "MiB", "`folded --local` on each", "Faster",
          "Target")
    peaks = []
    for count in 100, 1000:
        names = " ".join(files[:count])
        lines = agreement.output_of(f"perfdecode folded --local --weight samples --merge {names}").splitlines()
        samples = sum(int(line.rsplit(" ", 1)[1]) for line in lines)
        if samples != sum(map(samples_in, files[:count])):
            raise SystemExit(f"the merge of {count} recordings lacks samples")
        merged, each = measure(f"perfdecode folded --local --merge {names}",
                               f"sh -ec 'for file in {names}; do perfdecode folded --local $file; done'", peaks_of=1)
        peaks.append(merged.mebibytes)
        row(f"{count:,}", f"{samples:,}", f"{len(lines):,}", f"{merged.seconds:.2f} s", f"{merged.mebibytes:.0f}",
            f"{each.seconds:.2f} s", f"{each.seconds / merged.seconds:.1f}×",
            target("1×", merged.seconds <= each.seconds) + ", " +
            target("1.25× the memory", peaks[-1] <= 1.25 * peaks[0]))


def main() -> int:
    chosen = " ".join(sys.argv[1:])
    if chosen in ("", "merging"):
        merging()
    if chosen == "merging":
        return int(bool(missed))
    for name in ("fp", "fpz", "dwarf", "inlined", "build", "sched"):
        print(f"{name}: {os.path.getsize(f'{name}.data') / 1e6:.0f} MB, {samples_in(f'{name}.data'):,} samples")
    if chosen not in ("peers", "release", "floors", "sizes", "bundles"):
        races(chosen)
    if chosen in ("", "peers"):
        peers()
    if chosen in ("", "release"):
        release()
    if chosen in ("", "floors"):
        floors()
    if chosen in ("", "sizes"):
        sizes()
    if chosen in ("", "bundles"):
        bundles()
    print(f"\n{len(missed)} missed")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
