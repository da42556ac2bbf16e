"""Remembers that a slow check has passed, by the content of all that it read.

A failure is never remembered, and neither the checkout's path nor any file's time is part of a key."""
import contextlib
import hashlib
import os
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def files_included_by(compiler: list[str], source: Path, folder: Path) -> list[Path] | None:
    """The source and all its headers, the system's too. None if it cannot be preprocessed."""
    done = subprocess.run([*compiler, "-M", "-MT", "rule", source], cwd=folder, text=True,
                          capture_output=True, check=False)
    if done.returncode:
        return None
    return [folder / name for name in shlex.split(done.stdout.replace("\\\n", " "))[1:]]


class Record:
    """The result of one check. `settings` are its command and the versions of its tools."""

    def __init__(self, kind: str, settings: list[str], files: list[Path]) -> None:
        self._folder = Path(os.environ["PERFDECODE_CACHE"], "passed", kind)
        self._settings, self._files = settings, files
        self._key = self._current_key()

    def _current_key(self) -> str:
        contents = [f"{path} {hashlib.sha256(path.read_bytes()).hexdigest()}" for path in self._files]
        text = "\0".join([*self._settings, *contents]).replace(str(ROOT), "")
        return hashlib.sha256(text.encode()).hexdigest()

    def recall(self) -> str | None:
        try:
            return (self._folder / self._key).read_text()
        except OSError:
            return None

    def keep(self, output: str) -> None:
        """Keeps nothing if a file was edited while the check ran, or if the cache is not writable."""
        if self._current_key() != self._key:
            return
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            partial = self._folder / f"{self._key}.{os.getpid()}"
            partial.write_text(output)
            partial.rename(self._folder / self._key)
