/* kallsyms files and JIT maps, once parsed. They have no build id, so a later recording of a merge
 * knows one by its bytes. Most serve one machine or one process alone, so each has its own region,
 * and is freed when a few recordings in a row have not used it. */
#ifndef PD_SYMBOLS_PARSED_TEXTS_H
#define PD_SYMBOLS_PARSED_TEXTS_H

#include "symbols/jit/perf_map.h"
#include "symbols/kernel/kallsyms.h"
#include "symbols/lookup/search.h"

typedef struct pd_parsed_text {
    struct pd_parsed_text *next;
    pd_region region;
    uint64_t last_use; /* the number of a recording */
    pd_file_kind kind;
    pd_bytes text;
    pd_kallsyms kallsyms;
    pd_perf_map perf_map;
} pd_parsed_text;

typedef struct pd_parsed_texts {
    pd_parsed_text *earlier, *current; /* those that only earlier recordings have used; the rest */
} pd_parsed_texts;

/* Closes the file. `kind` is PD_FILE_KALLSYMS or PD_FILE_PERF_MAP. NULL if there is no memory, or
 * for a kallsyms that has none of the kernel's symbols. */
pd_parsed_text *pd_parse_text(pd_symbol_source *source, pd_parsed_texts *texts, pd_file_kind kind,
                              const pd_symbol_file *file);

/* Call it between recordings. With `frees_all`, it keeps none. */
void pd_age_texts(const pd_symbol_source *source, pd_parsed_texts *texts, bool frees_all);

#endif
