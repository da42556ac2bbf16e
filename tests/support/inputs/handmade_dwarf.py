"""Writes DWARF by hand, in assembly, for what no compiler would write."""
import pathlib
from typing import Sequence

from support import scratch
from support.inputs.probe import tool

CODE_SIZE = 64
UNIT, FUNCTION, CALL, NAMED, ALIAS, BLOCK, RANGED_CALL, UNKNOWN_FORM = range(1, 9)
INDEXED_UNIT, INDEXED_FUNCTION, LONG_CALL, UNIT_WITHOUT_RANGES, INJECTED_UNIT = range(9, 14)
ABBREVIATIONS = {
    UNIT: "0x11, 1, 0x11, 0x01, 0x12, 0x0b, 0x10, 0x17",  # low_pc, high_pc, stmt_list
    UNIT_WITHOUT_RANGES: "0x11, 1, 0x10, 0x17",  # stmt_list
    INJECTED_UNIT: "0x11, 1, 0x10, 0x06",
    FUNCTION: "0x2e, 1, 0x03, 0x08, 0x11, 0x01, 0x12, 0x0b",  # name, low_pc, high_pc
    CALL: "0x1d, 1, 0x31, 0x10, 0x11, 0x01, 0x12, 0x0b, 0x58, 0x0b, 0x59, 0x0b",  # origin ... file, line
    NAMED: "0x2e, 0, 0x03, 0x08",
    ALIAS: "0x2e, 0, 0x47, 0x10",  # specification
    BLOCK: "0x0b, 1",
    RANGED_CALL: "0x1d, 0, 0x31, 0x10, 0x55, 0x17",  # origin, ranges
    LONG_CALL: "0x1d, 0, 0x31, 0x10, 0x11, 0x01, 0x12, 0x07",  # origin, low_pc, high_pc in 8 bytes
    UNKNOWN_FORM: "0x34, 0, 0x03, 0x7f",
    INDEXED_UNIT: "0x11, 1, 0x11, 0x2b, 0x12, 0x0b, 0x13, 0x0b, 0x73, 0x17",  # addrx3 ... language, addr_base
    INDEXED_FUNCTION: "0x2e, 1, 0x11, 0x81, 0x40, 0x12, 0x1b",  # LLVM_addrx_offset, addrx
}


def call(function: str, origin: str, inner: str = "") -> str:
    """An inlined call on line 7, which covers all of the function."""
    return f".byte {CALL}; .long {origin}; .quad {function}; .byte {CODE_SIZE}, 1, 7\n{inner}\n.byte 0\n"


def nested_calls(function: str, depth: int) -> str:
    return call(function, f"{function}_helper", nested_calls(function, depth - 1)) if depth else ""


def unit(function: str, children: str = "", others: str = "", version: int = 4, line_range: int = 14,
         program: str = "", has_ranges: bool = True) -> str:
    """A function with its code and its unit. All the code is on line 20 of FUNCTION.c. The unit also
    describes the function FUNCTION_helper, under a label of that name."""
    root = f".byte {UNIT}; .quad {function}; .byte {CODE_SIZE}" if has_ranges else f".byte {UNIT_WITHOUT_RANGES}"
    return f"""
        .text; .globl {function}; .type {function}, @function
        {function}: .skip {CODE_SIZE}; .size {function}, {CODE_SIZE}
        .section .debug_info
        .long 2f - 1f; 1: .short {version}; .long 0; .byte 8
        {root}; .long .L{function}_lines
        {function}_helper: .byte {NAMED}; .asciz "{function}_helper"
        {others}
        .byte {FUNCTION}; .asciz "{function}"; .quad {function}; .byte {CODE_SIZE}
        {children}
        .byte 0, 0; 2:
        .section .debug_line
        .L{function}_lines: .long 3f - 1f; 1: .short 2; .long 2f - 4f
        4: .byte 1, 1, -5, {line_range}, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0; .asciz "{function}.c"; .byte 0, 0, 0, 0
        2: {program}
        .byte 0, 9, 2; .quad {function}; .byte 3, 19, 1, 9; .short {CODE_SIZE}; .byte 0, 1, 1; 3:
    """


def units_with_one_line_program(functions: Sequence[str], size: int) -> list[str]:
    """Each has a line table of its own, but all the tables end in the same program, which does nothing."""
    negate_statement = 6
    units = [unit(function).replace(".long 3f - 1f", ".long .Lend - 1f").replace(".long 2f - 4f", ".long .Lprogram - 4f")
             for function in functions]
    return [*units, f".Lprogram: .fill {size}, 1, {negate_statement}; .Lend:"]


def injected_unit(bias: int) -> str:
    """As `perf inject --jit` writes it: the program defines the file, and ends where its last line starts.
    The first 9 bytes of `first` are on line 7 of hot.src, and the rest on line 8."""
    return f"""
        .text; .globl first; .type first, @function; first: .skip {CODE_SIZE}; .size first, {CODE_SIZE}
        .section .debug_info; .long 12; .short 2; .long 0; .byte 8, {INJECTED_UNIT}; .long 0
        .section .debug_line; .long 3f - 1f; 1: .short 2; .long 2f - 4f
        4: .byte 1, 1, -5, 14, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0
        2: .byte 0, 9, 2; .quad first + {bias}; .byte 0, 12, 3; .asciz "hot.src"; .byte 0, 0, 0
        .byte 3, 6, 1, 3, 1, 2, 9, 1, 0, 1, 1; 3:
    """


def indexed_unit(items: str) -> str:
    """A unit of version 5 in the rarest forms. `items` are the ranges of a call inlined into `first`.
    Address 0 of its table is the start of `first`, and each next one lies 4 bytes further."""
    return f"""
        .text; .globl first; .type first, @function; first: .skip {CODE_SIZE}; .size first, {CODE_SIZE}
        .section .debug_info
        .long 2f - 1f; 1: .short 5; .byte 1, 8; .long 0
        .byte {INDEXED_UNIT}, 0, 0, 0, {CODE_SIZE}, 0x0c; .long 8
        first_helper: .byte {NAMED}; .asciz "first_helper"
        .byte {INDEXED_FUNCTION}, 0; .long 2; .byte 16
        .byte {RANGED_CALL}; .long first_helper, 0
        .byte 0, 0; 2:
        .section .debug_addr; .long 4 + 17 * 8; .short 5; .byte 8, 0
        {"; ".join(f".quad first + {4 * index}" for index in range(17))}
        .section .debug_rnglists; {items}; .byte 0
    """


# One of each kind. They cover 4 bytes each, from the offsets 4, 12, 20, 28, 36 and 44.
EVERY_RANGE = (".byte 2, 1, 2, 3, 3, 4, 1, 4, 4, 4, 8, 5; .quad first + 28; .byte 4, 0, 4, 6; "
               ".quad first + 36, first + 40; .byte 7; .quad first + 44; .byte 4")


def link(units: Sequence[str], entry: str = "first") -> pathlib.Path:
    table = "".join(f".byte {code}, {forms}, 0, 0\n" for code, forms in ABBREVIATIONS.items())
    path = scratch() / "handmade"
    tool("cc", "-nostdlib", "-static", f"-Wl,-e,{entry},--build-id,-z,noseparate-code", "-x", "assembler", "-o", path,
         "-", text=f".section .debug_abbrev\n{table}.byte 0\n{''.join(units)}\n")
    return path


def faulty_units() -> dict[str, str]:
    """Each describes a function called `first`, and has one fault."""
    helper = call("first", "first_helper")
    return {
        "circle": unit("first", call("first", "one"), f"one: .byte {ALIAS}; .long two; two: .byte {ALIAS}; .long one"),
        "stray-reference": unit("first", call("first", "0x7fffffff")),
        "deep-calls": unit("first", nested_calls("first", 257)),
        "deep-blocks": unit("first", f".fill 1024, 1, {BLOCK}\n{helper}.skip 1024"),
        "unknown-form": unit("first", f"{helper}.byte {UNKNOWN_FORM}"),
        "unknown-code": unit("first", f"{helper}.byte 99"),
        "version": unit("first", helper, version=9),
        "stray-ranges": unit("first", f".byte {RANGED_CALL}; .long first_helper, 0x7fffffff"),
        "shared-ranges": unit("first", f".rept 300; .byte {RANGED_CALL}; .long first_helper, 0; .endr") +
        ".section .debug_ranges; .rept 300; .quad 0, 1; .endr; .quad 0, 0\n",
        "range-kind": indexed_unit(".byte 8"),
        "range-index": indexed_unit(".byte 3, 99, 4"),
        "line-range": unit("first", line_range=0),
        "line-program": unit("first", program=".byte 0, 127"),
    }
