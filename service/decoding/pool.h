/* Gives uploads to a fixed number of workers, and spools their output. */
#ifndef SERVICE_DECODING_POOL_H
#define SERVICE_DECODING_POOL_H

#include "service/decoding/pool_state.h"

PD_MUST_USE bool pool_open(worker_pool *pool, storage_space *storage, uint64_t workers,
                           uint64_t queue_limit);
void pool_close(worker_pool *pool);

/* `done` may be called before this returns. If the queue overflows, the latest task of the client
 * that has most is refused. */
void pool_submit(worker_pool *pool, pool_task *task);

/* `done` will not be called. Does nothing to a task that the pool does not hold. */
void pool_cancel(worker_pool *pool, pool_task *task);

/* Starts the tasks that had to wait for the spawner. */
void pool_advance(worker_pool *pool);

#endif
