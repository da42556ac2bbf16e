"""The targets and their inputs, as each one's `fuzz:` comment declares them."""
from __future__ import annotations

import dataclasses
import hashlib
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT / "corpus"
WORK = ROOT / "build" / "fuzz"
TIMEOUT_SECONDS = 25  # for one input, as in OSS-Fuzz
# With its default of 255, libFuzzer spends most of a short campaign searching its list of rare features.
RARE_FEATURE_HITS = 1


class Failure(Exception):
    """Ends the command with a message."""


def files_in(directory: Path) -> list[Path]:
    return sorted(path for path in directory.glob("*") if path.is_file() and path.suffix != ".md")


def name_by_content(content: bytes) -> str:
    return hashlib.sha1(content).hexdigest()


def is_grown(path: Path) -> bool:
    """What an engine found is named by its hash; all else in corpus/ was put there on purpose."""
    return re.fullmatch("[0-9a-f]{12,40}", path.name) is not None


def shown(path: Path) -> str:
    return str(path).replace(f"{Path.cwd()}/", "", 1)


@dataclasses.dataclass(frozen=True)
class Target:
    name: str
    shared_folders: tuple[str, ...]
    dictionary: Path | None
    max_len: int
    use_counters: int
    is_tiny: bool = False

    @property
    def folder(self) -> str:
        """Of its inputs, which a target shares with its tiny twin."""
        return self.name.removesuffix("_tiny")

    @property
    def program(self) -> str:
        return f"fuzz_{self.name}"

    def inputs(self) -> list[Path]:
        """All that the repository holds for it."""
        return [path for folder in (self.folder, *self.shared_folders)
                for path in files_in(CORPUS / folder)]

    def seeds(self) -> list[Path]:
        """Those inputs that a recorder or the generator made, and that are short enough."""
        return [path for path in self.inputs() if path.stat().st_size <= self.max_len
                and not is_grown(path) and not path.name.startswith("regression-")]


def read_targets(source: Path) -> list[Target]:
    """The target, and its tiny twin if it has one."""
    settings = dict(re.findall(r"(\w+)=(\S+)", " ".join(re.findall(r"fuzz: (.*)", source.read_text()))))
    dictionary = settings.get("dict")
    target = Target(source.stem, tuple(filter(None, settings.get("seeds", "").split(","))),
                    ROOT / "fuzzers" / "dictionaries" / f"{dictionary}.dict" if dictionary else None,
                    int(settings.get("max_len", 65536)), int(settings.get("use_counters", 1)))
    twin = dataclasses.replace(target, name=f"{target.name}_tiny", is_tiny=True)
    return [target, twin] if "tiny" in settings else [target]


def targets_named(names: list[str], with_twins: bool = False) -> list[Target]:
    """All of them, twins too, if no name is given."""
    known = {target.name: target for source in sorted((ROOT / "fuzzers" / "targets").glob("*.c"))
             for target in read_targets(source)}
    for name in names:
        if name not in known:
            raise Failure(f"no target {name}; there are: {', '.join(known)}")
    return [target for target in known.values()
            if not names or target.name in names or (with_twins and target.folder in names)]
