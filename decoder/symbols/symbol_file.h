/* Reads the symbol files that the caller provides. They are as hostile as the recording. */
#ifndef PD_SYMBOLS_SYMBOL_FILE_H
#define PD_SYMBOLS_SYMBOL_FILE_H

#include <perfdecode/job.h>

#include "base/allocate.h"

enum { PD_MAX_CANDIDATES = 32 };

typedef struct pd_symbol_source {
    pd_context *cx;
    pd_files files;
} pd_symbol_source;

/* Like pd_file_request, but it points to its path, so it is small enough to keep. */
typedef struct pd_file_query {
    pd_file_kind kind;
    uint32_t candidate;
    int32_t pid;
    pd_build_id build_id;
    pd_bytes path;
} pd_file_query;

typedef struct pd_symbol_file {
    const pd_symbol_source *source;
    pd_file info;
} pd_symbol_file;

/* False if there is no such candidate. */
PD_MUST_USE bool pd_symbol_file_open(const pd_symbol_source *source, const pd_file_query *query,
                                     pd_symbol_file *file);
void pd_symbol_file_close(const pd_symbol_file *file);

/* The caller releases the bytes that these return. They are empty unless everything could be
 * read. */
pd_bytes pd_symbol_file_read(const pd_symbol_file *file, uint64_t offset, uint64_t size);
pd_bytes pd_symbol_file_read_all(const pd_symbol_file *file);

static inline void pd_release_bytes(pd_context *cx, pd_bytes block) {
    pd_release(cx, (void *)block.data);
}

/* Whether a file's id is the one in the recording. The bytes past an id's size are zeros. */
bool pd_build_id_fits(const pd_build_id *recorded, const pd_build_id *found);

/* From the first PD_MAX_BUILD_ID bytes. An id of nothing but zeros is no id. */
pd_build_id pd_build_id_from(pd_bytes bytes);

#endif
