/* Gives uploads to a fixed number of workers, and spools their output. Clients take turns. */
#ifndef SERVICE_POOL_H
#define SERVICE_POOL_H

#include <sys/queue.h>

#include "common/compiler.h"
#include "service/loop.h"
#include "service/outcome.h"
#include "service/spawner.h"
#include "service/spool.h"

typedef struct pool_task {
    job_request job;
    client_account *account;
    spool_file input, output; /* both are the submitter's to close */
    void (*done)(void *owner);
    void *owner;

    /* Set before `done` is called. */
    http_outcome refusal; /* if there is none, there is a result */
    decode_result result;

    /* The pool's own. */
    bool is_queued;
    bool came_alone; /* its client had no other task when it was submitted */
    struct pool_slot *slot;
    TAILQ_ENTRY(pool_task) link;
} pool_task;

typedef struct pool_slot {
    struct worker_pool *pool;
    bool is_busy;
    pool_task *task;   /* NULL once it is cancelled */
    bool is_displaced; /* its task is being stopped for another client's, and will start again */
    uint64_t start_time;
    decode running;
    watch output;
} pool_slot;

typedef struct worker_pool {
    spool_space *spool;
    pool_slot *slots;
    uint64_t slot_count, busy;
    uint64_t stopping; /* busy, but cancelled or displaced */
    uint64_t queue_limit, queued;
    TAILQ_HEAD(, pool_task) queue;
    uint64_t turns;
    unsigned overtakes; /* since a task last started in its turn */
    uint64_t endings[SANDBOX_ENDING_COUNT], displacements;
    bool sandbox_works; /* when last needed */
} worker_pool;

PD_MUST_USE bool pool_open(worker_pool *pool, spool_space *spool, uint64_t workers,
                           uint64_t queue_limit);
void pool_close(worker_pool *pool);

/* Whether one more task of this client would be refused now. */
bool pool_is_full_for(const worker_pool *pool, const client_account *account);

/* `done` may be called before this returns. If the queue overflows, the latest task of the client
 * that has most is refused. */
void pool_submit(worker_pool *pool, pool_task *task);

/* `done` will not be called. Does nothing to a task that the pool does not hold. */
void pool_cancel(worker_pool *pool, pool_task *task);

/* Starts the tasks that had to wait for the spawner. */
void pool_advance(worker_pool *pool);

#endif
