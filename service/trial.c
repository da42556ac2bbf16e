#include "service/trial.h"

#include <unistd.h>

#include "service/log.h"

enum { PAUSE_MS = 1000, PATIENCE_MS = 5000 };

static void conclude(worker_trial *trial, decode_result result) {
    trial->pool->sandbox_works = result.run.status != PD_FAILED;
    trial->has_ended_once = true;
    trial->deadline = loop_deadline(PAUSE_MS);
    if (!trial->pool->sandbox_works) log_event("not-ready", "message", result.run.message);
}

static decode_result stop(worker_trial *trial) {
    trial->is_running = false;
    loop_remove(&trial->answer);
    return decode_finish(&trial->running);
}

static void finish(void *trial) {
    conclude(trial, stop(trial));
}

static void start(worker_trial *trial) {
    static const job_request job = {.command = PD_COMMAND_CHECK};
    file_stock *stock = &trial->pool->spool->stock;
    if (stock->count == 0 && !stock_is_failing(stock)) return;
    int empty = stock->count ? stock_take(stock, &(uint64_t){0}) : -1;
    if (empty < 0) {
        conclude(trial, decode_failure(SANDBOX_CANNOT_START, "no spool file could be made"));
        return;
    }
    trial->is_running = decode_start(stock->spawner, &job, empty, &trial->running);
    close(empty);
    if (!trial->is_running) {
        conclude(trial, decode_failure(SANDBOX_CANNOT_START, "no worker could be started"));
        return;
    }
    trial->deadline = loop_deadline(PATIENCE_MS);
    trial->answer = (watch){.fd = trial->running.control, finish, trial};
    if (!loop_add(&trial->answer, EPOLLIN)) finish(trial);
}

void trial_advance(worker_trial *trial) {
    if (trial->pool->sandbox_works || clock_microseconds() < trial->deadline) return;
    if (trial->is_running) {
        finish(trial);
    } else {
        start(trial);
    }
}

void trial_close(worker_trial *trial) {
    if (trial->is_running) stop(trial);
}
