"""Writes an arm64 kernel module whose sections of stubs come before its code."""
import struct
from typing import Sequence

JUMP, CALL = 282, 283
TEXT = 3  # the index of the section


def arm64_module(branches: Sequence[tuple[int, int, int]], release: str = "6.12.0") -> bytes:
    """Its one function is `work`. A branch is a kind, a callee and an addend. Callee 0 is `work`
    itself, and the others are undefined."""
    callees = max((callee for _, callee, _ in branches), default=0)
    symbols = (bytes(24) + struct.pack("<IBxHQQ", 1, 0x12, TEXT, 0, 64) +
               struct.pack("<IBxHQQ", 6, 0x10, 0, 0, 0) * callees)
    relocations = b"".join(struct.pack("<QIIq", 0, kind, 1 + callee, addend) for kind, callee, addend in branches)
    # Name, type, flags, link, info, alignment, content.
    sections = [(".plt", 1, 6, 0, 0, 1, b"\0"), (".text.ftrace_trampoline", 1, 6, 0, 0, 1, b"\0"),
                (".text", 1, 6, 0, 0, 4, bytes(64)), (".rela.text", 4, 0, 5, TEXT, 8, relocations),
                (".symtab", 2, 0, 6, 1, 8, symbols), (".strtab", 3, 0, 0, 0, 1, b"\0work\0far\0"),
                (".modinfo", 1, 2, 0, 0, 1, f"license=GPL\0vermagic={release} SMP\0".encode()),
                ("__patchable_function_entries", 1, 3, 0, 0, 8, bytes(8))]
    names = b"\0" + b"".join(section[0].encode() + b"\0" for section in sections) + b".shstrtab\0"
    sections.append((".shstrtab", 3, 0, 0, 0, 1, names))
    body, headers = b"", bytes(64)
    for name, kind, flags, link, info, alignment, content in sections:
        headers += struct.pack("<IIQQQQIIQQ", names.index(b"\0" + name.encode() + b"\0") + 1, kind, flags, 0,
                               64 + len(body), len(content), link, info, alignment, 0)
        body += content
    return struct.pack("<16sHHIQQQIHHHHHH", b"\x7fELF\2\1\1", 1, 183, 1, 0, 0, 64 + len(body), 0, 64, 0, 0, 64,
                       len(sections) + 1, len(sections)) + body + headers
