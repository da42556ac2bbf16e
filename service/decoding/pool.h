/* Gives uploads to a fixed number of workers, and spools their output. It shares the workers and
 * the queue among clients, by choosing which task starts, stops or is refused. */
#ifndef SERVICE_DECODING_POOL_H
#define SERVICE_DECODING_POOL_H

#include "service/base/loop.h"
#include "service/base/reply_kind.h"
#include "service/decoding/storage.h"
#include "service/spawner/channel.h"

enum { SMALL_REPLY = 16 << 10 };

typedef struct pool_task {
    job_request job;
    client_account *account;
    stored_file input, output; /* both are the submitter's to close */
    uint8_t output_start[SMALL_REPLY];
    void (*done)(void *owner);
    void *owner;

    /* Set before `done` is called. */
    reply_kind refusal; /* if there is none, there is a result */
    decode_result result;

    /* The pool's own. */
    bool is_queued;
    bool came_alone; /* its client had no other task when it was submitted */
    struct worker_slot *slot;
    TAILQ_ENTRY(pool_task) link;
} pool_task;

typedef struct worker_slot {
    struct worker_pool *pool;
    bool is_busy;
    pool_task *task;   /* NULL once it is cancelled */
    bool is_displaced; /* its task is being stopped for another client's, and will start again */
    uint64_t start_time;
    decode running;
    watch output;
} worker_slot;

typedef struct worker_pool {
    storage_space *storage;
    worker_slot *slots;
    uint64_t slot_count, busy;
    uint64_t stopping; /* busy, but cancelled or displaced */
    uint64_t queue_limit, queued;
    TAILQ_HEAD(, pool_task) queue;
    uint64_t turns;
    unsigned overtakes; /* since a task last started in its turn */
    uint64_t endings[SANDBOX_ENDING_COUNT], displacements;
    bool sandbox_works; /* when last needed */
} worker_pool;

PD_MUST_USE bool pool_open(worker_pool *pool, storage_space *storage, uint64_t workers,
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
