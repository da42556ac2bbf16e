#include "service/pool.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "service/log.h"

enum { TRIAL_PAUSE_MS = 1000, TRIAL_PATIENCE_MS = 5000 };

bool pool_open(worker_pool *pool, spool_space *spool, uint64_t workers, uint64_t queue_limit) {
    *pool = (worker_pool){.spool = spool, .slot_count = workers, .queue_limit = queue_limit};
    TAILQ_INIT(&pool->queue);
    pool->slots = calloc(workers, sizeof *pool->slots);
    return pool->slots != NULL;
}

void pool_close(worker_pool *pool) {
    for (pool_slot *slot = pool->slots; slot < pool->slots + pool->slot_count; slot++) {
        if (slot->is_busy) decode_finish(&slot->running);
    }
    free(pool->slots);
}

bool pool_is_full(const worker_pool *pool) {
    return pool->busy == pool->slot_count && pool->queued >= pool->queue_limit;
}

static void conclude(worker_pool *pool, pool_task *task, const decode_result *result) {
    pool->endings[task ? result->run.ending : SANDBOX_CANCELLED]++;
    if (result->run.ending == SANDBOX_CANNOT_START) pool->sandbox_works = false;
    if (!task) return;
    task->slot = NULL;
    task->result = *result;
    task->done(task->owner);
}

static void dequeue(worker_pool *pool, pool_task *task) {
    TAILQ_REMOVE(&pool->queue, task, link);
    task->is_queued = false;
    pool->queued--;
}

static void keep_output(worker_pool *pool, pool_task *task, const char *bytes, size_t size) {
    if ((task->output.is_open || spool_file_open(pool->spool, &task->output)) &&
        spool_file_append(pool->spool, &task->output, bytes, size)) {
        return;
    }
    pool_cancel(pool, task);
    task->spool_was_full = true;
    task->done(task->owner);
}

static void fill_slots(worker_pool *pool);

static void read_output(void *owner) {
    static char block[DECODE_BLOCK];
    pool_slot *slot = owner;
    ssize_t count = read(slot->running.output, block, sizeof block);
    if (count > 0) {
        if (slot->task) keep_output(slot->pool, slot->task, block, (size_t)count);
        return;
    }
    loop_remove(&slot->output);
    decode_result result = decode_finish(&slot->running);
    slot->is_busy = false;
    slot->pool->busy--;
    conclude(slot->pool, slot->task, &result);
    fill_slots(slot->pool);
}

static bool start(worker_pool *pool, pool_task *task) {
    pool_slot *slot = pool->slots;
    while (slot->is_busy) slot++;
    *slot = (pool_slot){.pool = pool, .task = task};
    if (!decode_start(pool->spool->spawner, &task->job, task->input.fd, &slot->running)) {
        return false;
    }
    slot->output = (watch){slot->running.output, read_output, slot};
    if (!loop_add(&slot->output, EPOLLIN)) {
        decode_finish(&slot->running);
        return false;
    }
    slot->is_busy = true;
    task->slot = slot;
    pool->busy++;
    return true;
}

static void fill_slots(worker_pool *pool) {
    while (pool->queued > 0 && pool->busy < pool->slot_count) {
        pool_task *task = TAILQ_FIRST(&pool->queue);
        dequeue(pool, task);
        if (start(pool, task)) continue;
        decode_result result = decode_failure(SANDBOX_CANNOT_START, "no worker could be started");
        conclude(pool, task, &result);
    }
}

void pool_submit(worker_pool *pool, pool_task *task) {
    TAILQ_INSERT_TAIL(&pool->queue, task, link);
    task->is_queued = true;
    pool->queued++;
    fill_slots(pool);
}

void pool_cancel(worker_pool *pool, pool_task *task) {
    if (task->is_queued) dequeue(pool, task);
    if (!task->slot) return;
    decode_cancel(&task->slot->running);
    task->slot->task = NULL;
    task->slot = NULL;
}

/* Has a worker check an empty file, and waits for it: about as long as a process takes to start. */
static decode_result try_worker(worker_pool *pool) {
    static const job_request job = {.command = PD_COMMAND_CHECK};
    spool_file empty;
    decode trial;
    bool started = spool_file_open(pool->spool, &empty) &&
                   decode_start(pool->spool->spawner, &job, empty.fd, &trial);
    spool_file_close(pool->spool, &empty);
    if (!started) return decode_failure(SANDBOX_CANNOT_START, "no spool file could be made");
    poll(&(struct pollfd){.fd = trial.control, .events = POLLIN}, 1, TRIAL_PATIENCE_MS);
    return decode_finish(&trial);
}

bool pool_sandbox_works(worker_pool *pool) {
    if (!pool->sandbox_works && clock_microseconds() >= pool->next_trial) {
        decode_result result = try_worker(pool);
        pool->sandbox_works = result.run.status != PD_FAILED;
        pool->next_trial = loop_deadline(TRIAL_PAUSE_MS);
        if (!pool->sandbox_works) log_event("not-ready", "message", result.run.message);
    }
    return pool->sandbox_works;
}
