#include "service/decoding/readiness.h"

#include <unistd.h>

#include "service/log/log.h"

enum { PAUSE_MS = 1000, TIMEOUT_MS = 5000 };

static void conclude(readiness_check *check, decode_result result) {
    check->pool->sandbox_works = result.run.status != PD_FAILED;
    check->has_ended_once = true;
    check->deadline = loop_deadline(PAUSE_MS);
    if (!check->pool->sandbox_works) log_event("not-ready", "message", result.run.message);
}

static decode_result stop(readiness_check *check) {
    check->is_running = false;
    loop_remove(&check->answer);
    return decode_finish(&check->running);
}

static void finish(void *check) {
    conclude(check, stop(check));
}

static void start(readiness_check *check) {
    static const job_request job = {.command = PD_COMMAND_CHECK};
    storage_space *storage = check->pool->storage;
    if (!storage->empty_count) {
        if (storage_is_failing(storage))
            conclude(check, decode_failure(SANDBOX_CANNOT_START, "no spool file could be made"));
        return;
    }
    int empty = storage->empty_files[--storage->empty_count];
    check->is_running = decode_start(storage->spawner, &job, empty, &check->running);
    close(empty);
    if (!check->is_running) {
        conclude(check, decode_failure(SANDBOX_CANNOT_START, "no worker could be started"));
        return;
    }
    check->deadline = loop_deadline(TIMEOUT_MS);
    check->answer = (watch){.fd = check->running.control, finish, check};
    if (!loop_add(&check->answer, EPOLLIN)) finish(check);
}

void readiness_advance(readiness_check *check) {
    if (check->pool->sandbox_works || clock_microseconds() < check->deadline) return;
    if (check->is_running) {
        finish(check);
    } else {
        start(check);
    }
}

void readiness_close(readiness_check *check) {
    if (check->is_running) stop(check);
}
