/* A unit's table in .debug_line: a header that lists source files, and a program whose rows give
 * each address a file and a line. */
#ifndef PD_SYMBOLS_DWARF_LINE_TABLE_H
#define PD_SYMBOLS_DWARF_LINE_TABLE_H

#include "symbols/address_map.h"
#include "symbols/dwarf/entries.h"

typedef struct pd_listed_file {
    pd_dwarf_value name;
    uint64_t directory;
    pd_bytes path; /* once it has been asked for */
} pd_listed_file;

typedef PD_VECTOR(pd_listed_file) pd_listed_files;

typedef struct pd_line_row {
    uint64_t start; /* it lasts until the next */
    uint32_t file, line;
} pd_line_row;

typedef struct pd_line_table {
    bool was_parsed, was_run;
    pd_dwarf_format format;
    pd_listed_files directories, files; /* both count from 0, whatever the version */

    uint8_t instruction_size, line_range, first_special;
    int8_t line_base;
    pd_cursor operand_counts, program;

    PD_VECTOR(pd_line_row) rows;
    PD_VECTOR(struct pd_sequence {
        size_t first_row;
        size_t row_count;
    })
    sequences;
    pd_address_map sequence_at;
} pd_line_table;

/* The table with its header parsed. NULL if there is none. It is empty if it is malformed, which is
 * reported. For a split unit, ask with its skeleton. */
pd_line_table *pd_line_table_of(pd_dwarf_unit *unit);

/* The path of the file with this number, or nothing. */
pd_bytes pd_dwarf_file_path(pd_dwarf_unit *unit, uint64_t number);

/* The same table as pd_line_table_of, once its program has been run. */
const pd_line_table *pd_line_rows_of(pd_dwarf_unit *unit);

/* The row for an address, or NULL. */
const pd_line_row *pd_line_row_at(pd_dwarf_unit *unit, uint64_t address);

/* Joins the parts from the last absolute one on, in the arena. Nothing if that would be longer than
 * any path. */
pd_bytes pd_join_path(pd_context *cx, const pd_bytes *parts, size_t count);

#endif
