#include "service/decoding/schedule.h"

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
pool_task *schedule_next(const worker_pool *pool) {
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

void schedule_note_arrival(worker_pool *pool, pool_task *task) {
    task->came_alone = task_count(task->account) == 0;
    if (task->came_alone) task->account->turn = ++pool->turns;
}

void schedule_note_start(worker_pool *pool, const pool_task *task) {
    client_account *account = task->account;
    pool->overtakes = task == task_in_turn(pool) ? 0 : pool->overtakes + 1;
    account->turn = ++pool->turns;
}

void schedule_note_end(worker_pool *pool, const pool_task *task) {
    client_account *account = task->account;
    account->turn = ++pool->turns;
    account->recent_work -= account->recent_work / 8;
    account->recent_work += clock_microseconds() - task->slot->start_time;
}

pool_task *schedule_task_to_refuse(const worker_pool *pool) {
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

worker_slot *schedule_slot_to_displace(const worker_pool *pool, const client_account *asker) {
    worker_slot *chosen = NULL;
    for (worker_slot *slot = pool->slots; slot < pool->slots + pool->slot_count; slot++) {
        if (!slot->is_busy || !slot->task || slot->is_displaced) continue;
        if (!chosen || is_displaced_before(slot, chosen)) chosen = slot;
    }
    return chosen && may_take_one(asker->running, chosen->task->account->running) ? chosen : NULL;
}

bool schedule_is_full_for(const worker_pool *pool, const client_account *account) {
    if (pool->queued < pool->queue_limit || pool->busy < pool->slot_count) return false;
    const pool_task *last = schedule_task_to_refuse(pool);
    if (last && may_take_one(task_count(account), task_count(last->account))) return false;
    return account->queued > 0 || !schedule_slot_to_displace(pool, account);
}
