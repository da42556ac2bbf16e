"""Recordings with known contents, and the means to damage them."""
import csv
import pathlib
import struct
from typing import Any, Iterator

from support import ROOT, Argument, run_json_lines, scratch, shared

CORPUS = ROOT / "corpus" / "recordings"
SAMPLE = 9


def corpus_counts() -> dict[str, int]:
    """Samples in each recording of the corpus, as perf counted them."""
    lines = (ROOT / "corpus" / "sample-counts.txt").read_text().splitlines()
    return {name: int(count) for name, count in map(str.split, lines)}


def published() -> list[tuple[pathlib.Path, dict[str, str]]]:
    """Each published sample that can be read at all, with its row of the manifest."""
    folder = shared("perf-data-samples")
    with open(folder / "MANIFEST.tsv", newline="") as manifest:
        return [(folder / row["file"], row) for row in csv.DictReader(manifest, delimiter="\t")
                if "foreign-dialect" not in row["traits"]]


def unusual() -> list[tuple[pathlib.Path, int, str]]:
    """The big-endian, directory, killed and mis-framed recordings: path, samples and status."""
    folder = shared("recordings")
    rows = [[cell.strip(" `") for cell in line.split("|")[1:4]]
            for line in (folder / "README.md").read_text().splitlines() if line.startswith("| `")]
    return [(folder / name, int(count), status.split(",")[0]) for name, count, status in rows]


def data_range(file: bytes) -> range:
    """Where the records of a little-endian recording lie."""
    if struct.unpack_from("<Q", file, 8)[0] == 16:
        return range(16, len(file))
    offset, size = struct.unpack_from("<2Q", file, 40)
    return range(offset, offset + size if size else len(file))


def frames(file: bytes) -> Iterator[tuple[int, int, int]]:
    """Type, offset and size of each whole record, by the headers alone."""
    span = data_range(file)
    offset, end = span.start, min(span.stop, len(file))
    while offset + 8 <= end:
        kind, _, size = struct.unpack_from("<IHH", file, offset)
        if size < 8 or offset + size > end:
            return
        yield kind, offset, size
        offset += size


def samples_of(path: Argument, *arguments: str, **options: Any) -> list[dict[str, Any]]:
    """The samples' fields, without where they lie."""
    places = ("offset", "part", "compressed", "size", "extra_size")
    return [{key: value for key, value in sample.items() if key not in places}
            for sample in run_json_lines("records", "--type", "SAMPLE", *arguments, path, **options)]


def saved(content: bytes) -> pathlib.Path:
    path = scratch() / "perf.data"
    path.write_bytes(content)
    return path
