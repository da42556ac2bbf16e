/* Lists, by build id, the ELF files that lie directly in the --symbols folders. A client's worker
 * can then be given one without learning any name. The ids are read by a worker of their own. */
#ifndef SERVICE_SPAWNER_SYMBOL_INDEX_H
#define SERVICE_SPAWNER_SYMBOL_INDEX_H

#include <time.h>

#include "service/spawner/resources.h"

/* Start from zeros. */
typedef struct symbol_index {
    indexed_symbol_file *files;
    size_t count, capacity;
    bool is_settled; /* it is whole, and no file in it was new enough to be still arriving */
    struct timespec changed[JOB_MAX_SYMBOL_DIRECTORIES];
} symbol_index;

/* Reads the folders again if one has changed, and points `resources->symbols` to the result. */
void symbol_index_refresh(symbol_index *index, spawner_resources *resources);

#endif
