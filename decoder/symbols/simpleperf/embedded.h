/* The symbols that simpleperf puts in its recordings, by path. */
#ifndef PD_SYMBOLS_SIMPLEPERF_EMBEDDED_H
#define PD_SYMBOLS_SIMPLEPERF_EMBEDDED_H

#include <perfdecode/record.h>

#include "base/interner.h"
#include "base/table.h"
#include "bundle/symbol_file.h"
#include "common/cursor.h"
#include "symbols/symbol_table.h"

enum {
    PD_EMBEDDED_KERNEL,
    PD_EMBEDDED_MODULE,
    PD_EMBEDDED_ELF,
    PD_EMBEDDED_DEX,
    PD_EMBEDDED_SYMBOL_MAP
};

#define PD_NO_OFFSET UINT64_MAX

struct pd_embedded_description {
    pd_bytes path;
    uint64_t kind, lowest_address;
    uint64_t
        lowest_offset; /* where that is in the file, or in a module's memory; or PD_NO_OFFSET */
};

typedef struct pd_embedded_file {
    struct pd_embedded_description description;
    pd_symbol_table functions;
    /* Symbols may arrive between searches, so they are sorted in runs, each over twice as long as
     * the next. These are the runs' ends. */
    PD_VECTOR(size_t) runs;
    PD_VECTOR(pd_range) code_maps; /* the parts of the file that were mapped as code */
    bool is_jit;
} pd_embedded_file;

typedef struct pd_embedded {
    pd_interner paths;
    PD_VECTOR(pd_embedded_file *) files; /* by the number of their path */
    pd_table by_dso_id;
    pd_bytes kallsyms;
    bool has_files; /* one was described, as opposed to only mapped */
} pd_embedded;

/* The bytes of a FILE or FILE2 feature, which must last. */
void pd_embedded_take_feature(pd_context *cx, pd_embedded *embedded, uint32_t feature,
                              pd_cursor bytes);
void pd_embedded_take_record(pd_context *cx, pd_embedded *embedded, const pd_record *record);

/* NULL if the recording has no symbols for this path, so far. */
pd_embedded_file *pd_embedded_file_at(pd_context *cx, pd_embedded *embedded, pd_bytes path);

/* Whether its symbols say where the code was in memory, as opposed to where it is in a file. */
bool pd_has_run_time_addresses(const pd_embedded_file *file);

PD_MUST_USE bool pd_embedded_symbol_at(pd_context *cx, pd_embedded_file *file,
                                       const pd_module_key *key, uint64_t position,
                                       pd_symbol *symbol);

#endif
