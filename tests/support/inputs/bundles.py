"""Packs files as a sender would, and as one would not."""
import bz2
import gzip
import io
import lzma
import pathlib
import subprocess
import tarfile
import zipfile
from typing import Callable, Iterable, Mapping, Union

from support import need_program, scratch

Members = Union[Mapping[str, bytes], Iterable[tuple[Union[str, tarfile.TarInfo], bytes]]]


def zstd(data: bytes) -> bytes:
    return subprocess.run([need_program("zstd"), "-c"], input=data, stdout=subprocess.PIPE, check=True).stdout


def special(name: str, kind: bytes, target: str = "") -> tuple[tarfile.TarInfo, bytes]:
    """A member that is no ordinary file; `kind` is such as tarfile.SYMTYPE."""
    header = tarfile.TarInfo(name)
    header.type, header.linkname = kind, target
    return header, b""


def as_tar(members: Members, dialect: int = tarfile.GNU_FORMAT) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=dialect) as archive:
        for name, content in members.items() if isinstance(members, Mapping) else members:
            header = tarfile.TarInfo(name) if isinstance(name, str) else name
            header.size = len(content)
            archive.addfile(header, io.BytesIO(content))
    return buffer.getvalue()


def as_zip(members: Mapping[str, bytes], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


PACKERS: dict[str, Callable[[Mapping[str, bytes]], bytes]] = {
    "tar": as_tar,
    "tar.gz": lambda members: gzip.compress(as_tar(members), 1),
    "tar.bz2": lambda members: bz2.compress(as_tar(members), 1),
    "tar.xz": lambda members: lzma.compress(as_tar(members), preset=0),
    "tar.zst": lambda members: zstd(as_tar(members)),
    "zip": as_zip,
}


def as_folder(members: Mapping[str, bytes]) -> pathlib.Path:
    folder = scratch()
    for name, content in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def as_file(name: str, content: bytes) -> pathlib.Path:
    return as_folder({name: content}) / name
