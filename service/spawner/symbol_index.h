/* Lists, by build id, the ELF files that lie directly in the --symbols folders. A worker can then
 * be lent one without choosing it by name. The files are parsed by a confined process. */
#ifndef SERVICE_SPAWNER_SYMBOL_INDEX_H
#define SERVICE_SPAWNER_SYMBOL_INDEX_H

#include <time.h>

#include "sandbox/supervisor/request.h"

/* Start from zeros. */
typedef struct symbol_index {
    indexed_symbol_file *files;
    size_t count, capacity;
    bool is_settled; /* it is whole, and no file in it was new enough to be still arriving */
    struct timespec changed[JOB_MAX_SYMBOL_DIRECTORIES];
} symbol_index;

/* Reads the folders again if one has changed, and points `symbols` to the result. */
void symbol_index_refresh(symbol_index *index, sandbox_symbols *symbols);

#endif
