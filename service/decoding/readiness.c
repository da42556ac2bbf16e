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
    file_pool *empty_files = &check->pool->storage->empty_files;
    if (empty_files->count == 0 && !file_pool_is_failing(empty_files)) return;
    int empty = empty_files->count ? file_pool_take(empty_files, &(uint64_t){0}) : -1;
    if (empty < 0) {
        conclude(check, decode_failure(SANDBOX_CANNOT_START, "no spool file could be made"));
        return;
    }
    check->is_running = decode_start(empty_files->spawner, &job, empty, &check->running);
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
