/* The symbols that simpleperf puts in its recordings, by path. */
#ifndef PD_SYMBOLS_SIMPLEPERF_EMBEDDED_H
#define PD_SYMBOLS_SIMPLEPERF_EMBEDDED_H

#include <perfdecode/record.h>

#include "base/interner.h"
#include "base/table.h"
#include "common/cursor.h"
#include "symbols/symbol_table.h"

typedef struct pd_embedded_file pd_embedded_file;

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

PD_MUST_USE bool pd_embedded_symbol_at(pd_context *cx, pd_embedded_file *file,
                                       const pd_module_key *key, uint64_t position,
                                       pd_symbol *symbol);

#endif
