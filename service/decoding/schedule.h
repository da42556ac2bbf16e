/* Shares the workers and the queue among clients, by choosing which task starts, stops or is
 * refused. */
#ifndef SERVICE_DECODING_SCHEDULE_H
#define SERVICE_DECODING_SCHEDULE_H

#include "service/decoding/pool_state.h"

/* The queued task that should get the next free worker, or NULL. */
pool_task *schedule_next(const worker_pool *pool);

/* Call these just before a task enters the queue, leaves it for a worker, and leaves its worker. */
void schedule_note_arrival(worker_pool *pool, pool_task *task);
void schedule_note_start(worker_pool *pool, const pool_task *task);
void schedule_note_end(worker_pool *pool, const pool_task *task);

/* The latest queued task of the client that has most tasks, or NULL. */
pool_task *schedule_task_to_refuse(const worker_pool *pool);

/* The latest decode of the client that runs most, if that is at least two more than `asker` runs;
 * else NULL. A client's oldest decode is therefore never chosen, and always makes progress. */
worker_slot *schedule_slot_to_displace(const worker_pool *pool, const client_account *asker);

/* Whether one more task of this client would be refused now. */
bool schedule_is_full_for(const worker_pool *pool, const client_account *account);

#endif
