/* The uploads that wait for a worker, and those that have one. */
#ifndef SERVICE_DECODING_POOL_STATE_H
#define SERVICE_DECODING_POOL_STATE_H

#include <sys/queue.h>

#include "common/compiler.h"
#include "service/base/loop.h"
#include "service/base/reply_kind.h"
#include "service/decoding/storage.h"
#include "service/spawner/channel.h"

typedef struct pool_task {
    job_request job;
    client_account *account;
    stored_file input, output; /* both are the submitter's to close */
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

#endif
