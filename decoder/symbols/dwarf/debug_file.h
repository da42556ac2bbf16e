/* A file's DWARF sections, and the list of its units. A unit is parsed only when it is needed. */
#ifndef PD_SYMBOLS_DWARF_DEBUG_FILE_H
#define PD_SYMBOLS_DWARF_DEBUG_FILE_H

#include "base/optional.h"
#include "base/table.h"
#include "symbols/dwarf/forms.h"
#include "symbols/elf/found_file.h"

typedef enum pd_dwarf_section {
    PD_DEBUG_INFO,
    PD_DEBUG_ABBREV,
    PD_DEBUG_STR,
    PD_DEBUG_STR_OFFSETS,
    PD_DEBUG_RNGLISTS,
    PD_DEBUG_CU_INDEX,
    PD_DEBUG_LINE_STR,
    PD_DEBUG_ADDR,
    PD_DEBUG_RANGES,
    PD_DEBUG_ARANGES,
    PD_DEBUG_LINE,
    PD_DEBUG_SECTIONS
} pd_dwarf_section;

/* What all the files that describe one module share. */
typedef struct pd_dwarf_module {
    pd_context *cx; /* an optional one, which owns all that is read and parsed */
    pd_symbol_source *source;
    pd_bytes path;
    pd_range code; /* spans its executable sections */
    uint64_t spare_steps;
} pd_dwarf_module;

typedef struct pd_dwarf_unit {
    uint64_t start; /* in .debug_info. References to entries count from there too */
    struct pd_dwarf_file *file;
    pd_cursor entries;
    uint64_t end;
    pd_dwarf_format format;
    uint64_t abbreviations_offset;
    uint64_t split_id; /* what a skeleton and its split unit have in common */
    uint64_t steps_left, steps_borrowed;
    bool was_opened, was_reported, is_indexed;

    /* The rest is known once it is open. If that failed, it has no abbreviations. */
    const struct pd_abbreviations *abbreviations;
    uint64_t strings_base, addresses_base, ranges_base, base_address;
    uint64_t split_ranges_base; /* before version 5, for the split unit of this skeleton */
    uint64_t lines_offset;
    bool has_lines;
    bool has_lost_base; /* its root gives a base address, but that cannot be read */
    uint16_t language;
    pd_bytes directory, split_name;
    struct pd_dwarf_unit *skeleton, *split;
    struct pd_scopes *scopes;
    struct pd_line_table *lines;
} pd_dwarf_unit;

/* What was parsed at each offset of a section, for the tables that units share. */
typedef struct pd_shared_tables {
    pd_table by_offset;
    PD_VECTOR(void *) all;
} pd_shared_tables;

typedef struct pd_dwarf_file {
    pd_dwarf_module *module;
    pd_found_file found;
    bool big_endian, has_read_lines;
    pd_bytes sections[PD_DEBUG_SECTIONS];
    PD_VECTOR(pd_dwarf_unit) units;   /* they never move */
    struct pd_dwarf_file *supplement; /* holds what dwz took out of this file; or NULL */
    bool lacks_supplement;
    bool is_injected; /* see injected.h */
    pd_shared_tables abbreviations, line_tables;
    pd_table identities; /* of functions, by the offsets of their entries */
} pd_dwarf_file;

/* Reads the sections, but may leave .debug_line for later. A split file is a .dwo or a .dwp. NULL
 * if they do not fit in memory. */
pd_dwarf_file *pd_dwarf_file_read(pd_dwarf_module *module, const pd_found_file *found,
                                  const pd_elf *elf, bool is_split);

/* Reads .debug_line, unless that has been tried. */
void pd_dwarf_file_read_lines(pd_dwarf_file *file);

static inline pd_cursor pd_dwarf_section_at(const pd_dwarf_file *file, pd_dwarf_section section,
                                            uint64_t offset) {
    return pd_after(pd_cursor_over(file->sections[section], file->big_endian), offset);
}

/* The unit that holds this offset in .debug_info, or NULL. */
pd_dwarf_unit *pd_dwarf_unit_at(const pd_dwarf_file *file, uint64_t offset);

/* The table with this offset and variant. A new one is `size` zeros. NULL if there is no memory. */
void *pd_shared_table(pd_context *cx, pd_shared_tables *tables, uint64_t offset, uint32_t variant,
                      size_t size);

/* Many entries can point at one long list or table, so work is counted. A unit has steps in
 * proportion to its size, and may borrow from the module no more than it leaves for the others.
 * False once it has run out. */
PD_MUST_USE bool pd_dwarf_spend(pd_dwarf_unit *unit, uint64_t steps);

/* Warns, once for each unit, that `part` of it cannot be used. */
void pd_report_bad_unit(pd_dwarf_unit *unit, const char *part);

#endif
