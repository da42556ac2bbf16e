/* Notes each symbol file that a search has accepted. summary says which members of a bundle were
 * used, and pack copies the files. */
#ifndef PD_SYMBOLS_USED_FILES_H
#define PD_SYMBOLS_USED_FILES_H

#include "symbols/elf/found_file.h"

typedef struct pd_used_file {
    pd_file_query query;  /* at the candidate that was accepted */
    pd_build_id build_id; /* the file's own; for kallsyms, that of its kernel. May be empty */
    /* For a JIT map that was matched by its addresses: 1 + its number in pd_search_any_jit_map. The
     * query then has only the pid that the map was given to. */
    size_t unowned_map;
} pd_used_file;

/* In the order in which they were accepted. One file may be listed several times. */
typedef struct pd_used_files {
    pd_symbol_source *source;
    PD_VECTOR(pd_used_file) all;
} pd_used_files;

void pd_note_used(pd_symbol_source *source, const pd_found_file *found);

/* The same, for the file that the query has just opened. */
void pd_note_last_used(pd_symbol_source *source, const pd_file_query *query, pd_build_id build_id);

void pd_note_adopted_map(pd_symbol_source *source, pd_member *member, size_t number, int32_t pid);

/* Opens whatever now lies in the file's place. */
PD_MUST_USE bool pd_used_file_open(const pd_used_files *used, const pd_used_file *which,
                                   pd_symbol_file *file);

#endif
