#include "service/decoding/pool.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* So that a stream of light clients cannot starve the heavy ones. */
enum { MAX_OVERTAKES = 16 };

static uint64_t task_count(const client_account *account) {
    return account->queued + account->running;
}

static bool goes_before(const client_account *one, const client_account *other) {
    return one->running != other->running ? one->running < other->running : one->turn < other->turn;
}

/* The oldest task of the client that runs fewest decodes. Equal clients take turns. */
static pool_task *task_in_turn(const worker_pool *pool) {
    pool_task *next = NULL;
    for (pool_task *each = TAILQ_FIRST(&pool->queue); each; each = TAILQ_NEXT(each, link)) {
        if (!next || goes_before(each->account, next->account)) next = each;
    }
    return next;
}

/* Taking turns alone would make a newcomer wait for one decode of every busy client. So a task
 * that came alone overtakes the task in turn, if its client has had under half as much work done.
 * Among several such tasks, that of the lightest client goes first. */
static pool_task *next_task(const worker_pool *pool) {
    pool_task *next = task_in_turn(pool);
    if (!next || pool->overtakes == MAX_OVERTAKES) return next;
    uint64_t least = next->account->recent_work / 2;
    for (pool_task *each = TAILQ_FIRST(&pool->queue); each; each = TAILQ_NEXT(each, link)) {
        if (!each->came_alone || each->account->recent_work >= least) continue;
        next = each;
        least = each->account->recent_work;
    }
    return next;
}

/* The latest queued task of the client that has most tasks, or NULL. */
static pool_task *task_to_refuse(const worker_pool *pool) {
    pool_task *last = NULL;
    for (pool_task *each = TAILQ_FIRST(&pool->queue); each; each = TAILQ_NEXT(each, link)) {
        if (!last || task_count(each->account) >= task_count(last->account)) last = each;
    }
    return last;
}

static bool is_displaced_before(const worker_slot *one, const worker_slot *other) {
    uint64_t ones = one->task->account->running, others = other->task->account->running;
    return ones != others ? ones > others : one->start_time > other->start_time;
}

/* The latest decode of the client that runs most, if that is at least two more than `asker` runs;
 * else NULL. A client's oldest decode is therefore never chosen, and always makes progress. */
static worker_slot *slot_to_displace(const worker_pool *pool, const client_account *asker) {
    worker_slot *chosen = NULL;
    for (worker_slot *slot = pool->slots; slot < pool->slots + pool->slot_count; slot++) {
        if (!slot->is_busy || !slot->task || slot->is_displaced) continue;
        if (!chosen || is_displaced_before(slot, chosen)) chosen = slot;
    }
    return chosen && may_take_one(asker->running, chosen->task->account->running) ? chosen : NULL;
}

bool pool_is_full_for(const worker_pool *pool, const client_account *account) {
    if (pool->queued < pool->queue_limit || pool->busy < pool->slot_count) return false;
    const pool_task *last = task_to_refuse(pool);
    if (last && may_take_one(task_count(account), task_count(last->account))) return false;
    return account->queued > 0 || !slot_to_displace(pool, account);
}

bool pool_open(worker_pool *pool, storage_space *storage, uint64_t workers, uint64_t queue_limit) {
    *pool = (worker_pool){.storage = storage, .slot_count = workers, .queue_limit = queue_limit};
    TAILQ_INIT(&pool->queue);
    pool->slots = calloc(workers, sizeof *pool->slots);
    return pool->slots != NULL;
}

void pool_close(worker_pool *pool) {
    for (worker_slot *slot = pool->slots; slot < pool->slots + pool->slot_count; slot++) {
        if (slot->is_busy) decode_finish(&slot->running);
    }
    free(pool->slots);
}

static void count_as_queued(worker_pool *pool, pool_task *task) {
    task->is_queued = true;
    task->account->queued++;
    pool->queued++;
}

static void dequeue(worker_pool *pool, pool_task *task) {
    TAILQ_REMOVE(&pool->queue, task, link);
    task->is_queued = false;
    task->account->queued--;
    pool->queued--;
}

static void detach(worker_pool *pool, pool_task *task) {
    client_account *account = task->account;
    account->turn = ++pool->turns;
    account->recent_work -= account->recent_work / 8;
    account->recent_work += clock_microseconds() - task->slot->start_time;
    account->running--;
    task->slot->task = NULL;
    task->slot = NULL;
}

static void stop_decode(worker_slot *slot) {
    if (slot->is_displaced) return;
    decode_cancel(&slot->running);
    slot->pool->stopping++;
}

void pool_cancel(worker_pool *pool, pool_task *task) {
    if (task->is_queued) dequeue(pool, task);
    if (!task->slot) return;
    stop_decode(task->slot);
    detach(pool, task);
}

static void refuse(worker_pool *pool, pool_task *task, reply_kind why) {
    pool_cancel(pool, task);
    task->refusal = why;
    task->done(task->owner);
}

static void conclude(worker_pool *pool, pool_task *task, const decode_result *result) {
    pool->endings[result->run.ending]++;
    if (result->run.ending == SANDBOX_CANNOT_START) pool->sandbox_works = false;
    task->result = *result;
    task->done(task->owner);
}

static void end_decode(worker_pool *pool, worker_slot *slot) {
    pool_task *task = slot->task;
    loop_remove(&slot->output);
    decode_result result = decode_finish(&slot->running);
    slot->is_busy = false;
    pool->busy--;
    if (!task || slot->is_displaced) pool->stopping--;
    if (!task) {
        pool->endings[SANDBOX_CANCELLED]++;
        return;
    }
    detach(pool, task);
    if (slot->is_displaced && result.run.ending == SANDBOX_CANCELLED) {
        stored_file_close(pool->storage, &task->output);
        TAILQ_INSERT_HEAD(&pool->queue, task, link);
        count_as_queued(pool, task);
        pool->displacements++;
    } else {
        conclude(pool, task, &result);
    }
}

static void read_output(void *owner) {
    static char block[DECODE_BLOCK];
    worker_slot *slot = owner;
    worker_pool *pool = slot->pool;
    ssize_t count = read(slot->running.output, block, sizeof block);
    if (count <= 0) {
        end_decode(pool, slot);
        pool_advance(pool);
    } else if (slot->task &&
               !stored_file_append(pool->storage, &slot->task->output, block, (size_t)count)) {
        refuse(pool, slot->task, REPLY_SPOOL_FULL);
    }
}

/* Sets errno on failure. */
static bool start(worker_pool *pool, pool_task *task) {
    worker_slot *slot = pool->slots;
    while (slot->is_busy) slot++;
    *slot = (worker_slot){.pool = pool, .task = task, .start_time = clock_microseconds()};
    if (!decode_start(pool->storage->spawner, &task->job, task->input.fd, &slot->running)) {
        return false;
    }
    slot->output = (watch){.fd = slot->running.output, read_output, slot};
    if (!loop_add(&slot->output, EPOLLIN)) {
        decode_finish(&slot->running);
        errno = ENOMEM;
        return false;
    }
    pool->overtakes = task == task_in_turn(pool) ? 0 : pool->overtakes + 1;
    task->account->turn = ++pool->turns;
    dequeue(pool, task);
    slot->is_busy = true;
    task->slot = slot;
    task->account->running++;
    pool->busy++;
    return true;
}

/* False if the task has to wait until the spawner has caught up. */
static bool start_or_fail(worker_pool *pool, pool_task *task) {
    file_opening opening = stored_file_open(pool->storage, task->account, &task->output);
    if (opening == FILE_TRY_LATER) return false;
    task->output.start = pd_byte_writer_over(task->output_start, sizeof task->output_start);
    if (opening == FILE_FAILED) {
        refuse(pool, task, REPLY_SPOOL_FULL);
    } else if (!start(pool, task)) {
        if (errno == EAGAIN) return false;
        decode_result result = decode_failure(SANDBOX_CANNOT_START, "no worker could be started");
        dequeue(pool, task);
        conclude(pool, task, &result);
    }
    return true;
}

static void displace_for(worker_pool *pool, const client_account *asker) {
    worker_slot *slot = slot_to_displace(pool, asker);
    if (!slot) return;
    stop_decode(slot);
    slot->is_displaced = true;
}

/* Returns the next task that has to wait, or NULL. */
static pool_task *fill_free_workers(worker_pool *pool) {
    for (;;) {
        pool_task *next = next_task(pool);
        if (!next || pool->busy == pool->slot_count || !start_or_fail(pool, next)) return next;
    }
}

/* A task does not count against the limit if a worker is free for it, or is about to be. */
static void trim_queue(worker_pool *pool) {
    uint64_t about_to_start = pool->stopping + (pool->slot_count - pool->busy);
    while (pool->queued > pool->queue_limit + about_to_start) {
        refuse(pool, task_to_refuse(pool), REPLY_QUEUE_FULL);
    }
}

void pool_advance(worker_pool *pool) {
    pool_task *waiting = fill_free_workers(pool);
    if (waiting && pool->busy == pool->slot_count && !pool->stopping)
        displace_for(pool, waiting->account);
    trim_queue(pool);
}

void pool_submit(worker_pool *pool, pool_task *task) {
    task->came_alone = task_count(task->account) == 0;
    if (task->came_alone) task->account->turn = ++pool->turns;
    TAILQ_INSERT_TAIL(&pool->queue, task, link);
    count_as_queued(pool, task);
    pool_advance(pool);
}
