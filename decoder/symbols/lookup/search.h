/* The order in which symbol files are looked for: what the user gave, the bundle that the recording
 * came in, this machine, and a symbol server. */
#ifndef PD_SYMBOLS_LOOKUP_SEARCH_H
#define PD_SYMBOLS_LOOKUP_SEARCH_H

#include "symbols/lookup/catalog.h"

enum { PD_MAX_SYMBOL_BUNDLES = 64 };

/* What decides where the recorded kernel put the code of its modules. */
typedef struct pd_processor {
    bool is_x86, may_be_cortex_a53;
} pd_processor;

/* It must not move once it is open. */
typedef struct pd_symbol_source {
    pd_context *cx;
    /* Owns what is read from files, if later recordings are to use that too. Else NULL. */
    pd_region *region;
    uint64_t recording; /* counts those that have been begun */
    pd_file_provider provider;
    pd_catalog given, bundled;
    bool has_read_given;
    pd_member *last_opened; /* NULL if that file was no member */
    pd_processor processor;
    pd_interner damaged; /* the recorded paths for which this input has met a damaged file */
    uint64_t input_number;
    struct pd_used_files *used; /* NULL, or where used_files.h lists those that were accepted */
} pd_symbol_source;

/* `input` may be NULL. */
void pd_symbol_source_open(pd_symbol_source *source, pd_context *cx, const pd_files *files,
                           pd_job_input *input);

/* Goes on to the input's chosen recording. Returns whether the input is a new one. */
bool pd_symbol_source_begin(pd_symbol_source *source, pd_job_input *input);

/* Whether the query has stopped at a member of the input. */
bool pd_search_is_in_input(const pd_file_query *query);

/* Opens the query's candidate, or else the next that there is, and moves the query there. To go on,
 * add 1 to its candidate. */
PD_MUST_USE bool pd_search_next(pd_symbol_source *source, pd_file_query *query,
                                pd_symbol_file *file);

/* Opens just the candidate at which such a search had stopped. */
PD_MUST_USE bool pd_search_reopen(pd_symbol_source *source, const pd_file_query *query,
                                  pd_symbol_file *file);

/* Opens each JIT map that lies in a bundle, from number 0 on. */
PD_MUST_USE bool pd_search_any_jit_map(pd_symbol_source *source, size_t number,
                                       pd_symbol_file *file);

/* Warns, once for each recorded path, that the file found for it is damaged. */
void pd_search_note_damage(pd_symbol_source *source, pd_bytes path, pd_file_damage damage);
bool pd_search_met_damage(const pd_symbol_source *source, pd_bytes path);

#endif
