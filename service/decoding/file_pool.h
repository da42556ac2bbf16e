/* Empty spool files, which the spawner makes in advance so that nobody has to wait for it. */
#ifndef SERVICE_DECODING_FILE_POOL_H
#define SERVICE_DECODING_FILE_POOL_H

#include <stdbool.h>
#include <stdint.h>

#include "common/compiler.h"

enum { FILE_POOL_SIZE = 32 };

/* Start from zeros and `spawner`. Orders are numbered from 1, and answered in turn. */
typedef struct file_pool {
    int spawner;
    int files[FILE_POOL_SIZE];
    unsigned count;
    uint64_t ordered, answered;
    uint64_t last_failure; /* the number of the latest order that failed, or 0 */
    uint64_t next_retry;
} file_pool;

enum { FILE_POOL_FAILED = -1, FILE_POOL_PENDING = -2 };

/* Returns a descriptor, or one of the above. The caller starts `*order` at 0 and keeps it between
 * tries. A caller is then not refused for a failure from before it first asked. */
PD_MUST_USE int file_pool_take(file_pool *pool, uint64_t *order);

/* Orders what is missing. While that fails, it only tries now and then. */
void file_pool_replenish(file_pool *pool);

/* Takes in the answers that have come. False if the spawner has gone. */
PD_MUST_USE bool file_pool_receive(file_pool *pool);

/* Whether the latest answer was a failure. */
bool file_pool_is_failing(const file_pool *pool);

#endif
