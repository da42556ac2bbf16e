"""Writes recordings of tracepoints from the text of their formats, with samples that are made up."""
import dataclasses
import random
import re
from typing import Iterable, Mapping, Sequence

from support.inputs.synthetic import PLAIN, RAW, SECOND, Event, as_file, ints, words

TRACEPOINT, TRACING_DATA = 2, 1
COMMON_FIELDS = ["unsigned short common_type:2", "unsigned char common_flags:1",
                 "unsigned char common_preempt_count:1", "int common_pid:4"]
HEADER_PAGE = ("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
               "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
               "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n")


@dataclasses.dataclass
class Format:
    system: str
    text: str

    @property
    def name(self) -> str:
        return f"{self.system}:{self.text.split()[1]}"

    @property
    def number(self) -> int:
        return int(self.text.split()[3])


def format_of(name: str, number: int, fields: Sequence[str], print_fmt: str) -> Format:
    """Each field is a declaration and its size, as in "int pid:4". They lie end to end after the common ones."""
    system, event = name.split(":")
    lines, offset = [], 0
    for field in [*COMMON_FIELDS, *fields]:
        declaration, size = field.rsplit(":", 1)
        is_signed = re.match(r"(int|long|short|s\d+) ", declaration) is not None
        lines.append(f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{is_signed:d};\n")
        offset += int(size)
    lines.insert(len(COMMON_FIELDS), "\n")
    return Format(system, f"name: {event}\nID: {number}\nformat:\n{''.join(lines)}\nprint fmt: {print_fmt}\n")


def tracing_data(formats: Sequence[Format], strings: Mapping[int, str]) -> bytes:
    def block(text: str) -> bytes:
        data = text.encode(errors="surrogateescape")
        return words(len(data)) + data

    systems = {each.system: [other.text for other in formats if other.system == each.system] for each in formats}
    listed = "".join(f'{address:#x} : "{text}"\n' for address, text in strings.items()).encode()
    return b"".join([
        b"\x17\x08Dtracing0.6\0\0\x08", ints(4096), b"header_page\0", block(HEADER_PAGE),
        b"header_event\0", block("\n"), ints(0, len(systems)),
        *(name.encode() + b"\0" + ints(len(texts)) + b"".join(map(block, texts)) for name, texts in systems.items()),
        ints(0, len(listed)), listed, words(0)])


def event_of(form: Format) -> Event:
    return Event(form.name, form.number, TRACEPOINT, form.number, PLAIN | RAW)


def recording_of(samples: Sequence[tuple[Format, bytes]], strings: Mapping[int, str] | None = None,
                 first: Iterable[bytes] = ()) -> bytes:
    """A sample's data is what follows the common fields. `strings` are the kernel's, by their addresses."""
    formats = list({form.number: form for form, _ in samples}.values())
    records = [event_of(form).sample(SECOND + index, raw=ints(form.number, 100) + data)
               for index, (form, data) in enumerate(samples)]
    return as_file([event_of(form) for form in formats], [*first, *records],
                   {TRACING_DATA: tracing_data(formats, strings or {})})


def made_up_data(form: Format, chance: random.Random, most_bits: int) -> bytes:
    """Values for any format: words for its strings, and numbers of up to `most_bits`. Lengths stay small."""
    fields = [(declaration, int(offset), int(size)) for declaration, offset, size
              in re.findall(r"field:(.*?);\s*offset:(\d+);\s*size:(\d+);", form.text)]
    data = bytearray(max(offset + size for _, offset, size in fields) + 64)
    for declaration, offset, size in fields:
        word = bytes(chance.choices(b"abcdefghij", k=chance.randint(1, 7)))
        if "__data_loc" in declaration:
            content = word + b"\0" if " char[" in declaration else chance.randbytes(32)
            value = ints(len(content) << 16 | len(data))
            data += content
        elif "[" in declaration:
            value = word[:size - 1].ljust(size, b"\0") if re.match("(const )?char ", declaration) else \
                chance.randbytes(size)
        else:
            bits = 3 if re.search(r"len|size|count|num|nr", declaration) else min(most_bits, 8 * size)
            value = chance.getrandbits(bits).to_bytes(size, "little")
        data[offset:offset + size] = value[:size]
    return bytes(data[8:]) + bytes(64)
