/* The internal state of the symbols stage. */
#ifndef PD_SYMBOLS_STATE_H
#define PD_SYMBOLS_STATE_H

#include "base/interner.h"
#include "base/optional.h"
#include "symbols/elf/object.h"
#include "symbols/jit/jitdump_cfi.h"
#include "symbols/jit/unowned_map.h"
#include "symbols/parsed_texts.h"
#include "symbols/simpleperf/embedded.h"
#include "symbols/source_frame.h"

typedef struct pd_module_data {
    pd_module_symbols module; /* first, so that the two share an address */
    pd_embedded_file *embedded;
    bool was_searched;
    pd_module_state file_state;
    pd_object *object;
    /* For the kernel, its modules and a jitdump: a table, and what to add to a position to search
     * it. */
    pd_symbol_table *functions;
    uint64_t shift;
    pd_region *region; /* owns that table, and so the names that searching it demangles */
    const pd_perf_map *perf_map;
    pd_jitdump *jitdump;
    pd_file_query jitdump_query; /* finds its file again */
    pd_jit_cfi jit_cfi;
    struct pd_debug_info *jit_lines;
    /* For the kernel's lines, wherever its names come from. */
    bool has_sought_vmlinux;
    pd_object *vmlinux;
    uint64_t vmlinux_shift;
} pd_module_data;

/* A recording gives the kernel's address as that of one of these two symbols. */
typedef struct pd_reference_symbols {
    const pd_symbol_table *table; /* where they were found */
    uint64_t text, stext;
} pd_reference_symbols;

/* A recording has one kallsyms, for its kernel and all of its modules. */
typedef struct pd_kernel_symbols {
    const pd_module_key *kernel; /* the first that was given */
    bool was_searched;
    pd_module_state state;
    pd_build_id build_id;
    pd_kallsyms kallsyms;
    pd_region *region; /* owns that */
    pd_reference_symbols references;
} pd_kernel_symbols;

/* Call-frame instructions that a recording may spend on very long functions. */
enum { PD_SPARE_CFI_STEPS = PD_OR_TINY(1 << 26, 256) };

/* Rows by object and file offset, or by jitdump and position. */
typedef struct pd_row_cache {
    pd_optional memory; /* owns `known` */
    struct pd_known_rows {
        pd_table by_position;
        PD_VECTOR(pd_cfi_row) rows;
        pd_interner rules; /* few arrays of them are distinct */
    } known;
    pd_cfi_row latest; /* the row that was worked out last, and its rules */
    pd_rule latest_rules[PD_COLUMNS];
    uint64_t steps_left; /* of call-frame instructions */
} pd_row_cache;

/* Inlined functions and lines. Debug information may be closed at any time, so what is given out
 * of it is copied here. */
typedef struct pd_source_state {
    bool wants_lines;
    PD_VECTOR(struct pd_debug_info *) of_object;
    uint32_t debug_info_count;
    PD_VECTOR(pd_source_function) functions;
    PD_VECTOR(pd_bytes) files;
    pd_table function_of, file_of; /* by debug information, and the identity or address in it */
    uint64_t copied_bytes;
    pd_source_frames frames; /* the latest answer */
} pd_source_state;

struct pd_symbols {
    /* These four last from one recording of a merge to the next. */
    pd_symbol_source source;
    pd_objects objects;
    pd_parsed_texts texts;
    pd_source_state sources;

    pd_interner keys;
    PD_VECTOR(pd_module_data *) modules;
    pd_buffer scratch;
    pd_embedded embedded;
    pd_kernel_symbols kernel;
    pd_row_cache rows;
    pd_unowned_maps unowned_maps;
    bool has_unowned_maps;
};

/* Looks for the module's files, even if the recording has its symbols. */
void pd_search_files(pd_symbols *symbols, pd_module_data *data);

/* The parts of that search that are for JIT code, and for the kernel and its modules. */
pd_module_state pd_search_jit_files(pd_symbols *symbols, pd_module_data *data);
pd_module_state pd_search_kernel_files(pd_symbols *symbols, pd_module_data *data);

/* The kernel's ELF file, or NULL. The position becomes an address in that file. */
pd_object *pd_vmlinux_at(pd_symbols *symbols, pd_module_data *data, uint64_t *position);

#endif
