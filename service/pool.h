/* Gives uploads to a fixed number of workers, first come first served, and spools their output. */
#ifndef SERVICE_POOL_H
#define SERVICE_POOL_H

#include <sys/queue.h>

#include "common/compiler.h"
#include "service/loop.h"
#include "service/spawner.h"
#include "service/spool.h"

typedef struct pool_task {
    job_request job;
    spool_file input, output; /* both are the submitter's to close */
    void (*done)(void *owner);
    void *owner;

    /* Set before `done` is called. */
    decode_result result;
    bool spool_was_full;

    /* The pool's own. */
    bool is_queued;
    struct pool_slot *slot;
    TAILQ_ENTRY(pool_task) link;
} pool_task;

typedef struct pool_slot {
    struct worker_pool *pool;
    bool is_busy;
    pool_task *task; /* NULL once it is cancelled */
    decode running;
    watch output;
} pool_slot;

typedef struct worker_pool {
    spool_space *spool;
    pool_slot *slots;
    uint64_t slot_count, busy;
    uint64_t queue_limit, queued;
    TAILQ_HEAD(, pool_task) queue;
    uint64_t endings[SANDBOX_ENDING_COUNT];
    bool sandbox_works;
    uint64_t next_trial;
} worker_pool;

PD_MUST_USE bool pool_open(worker_pool *pool, spool_space *spool, uint64_t workers,
                           uint64_t queue_limit);
void pool_close(worker_pool *pool);

bool pool_is_full(const worker_pool *pool);

/* The pool must not be full. `done` may be called before this returns. */
void pool_submit(worker_pool *pool, pool_task *task);

/* `done` will not be called. Does nothing to a task that the pool does not hold. */
void pool_cancel(worker_pool *pool, pool_task *task);

/* Whether a worker could start when last needed. If not, tries one, at most once a second. */
bool pool_sandbox_works(worker_pool *pool);

#endif
