#include "sandbox/supervisor/input/unpacking.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/file_kinds.h"
#include "sandbox/os/files.h"

bool unpacking_may_be_needed(int fd, uint64_t start) {
    uint8_t first[PD_ARCHIVE_MAGIC_END];
    ssize_t size = pread(fd, first, sizeof first, (off_t)start);
    return pd_may_be_archive(pd_bytes_at(first, size < 0 ? 0 : (size_t)size));
}

unpacking *unpacking_open(const sandbox_request *request, int archive, uint64_t start,
                          const char *name, outcome *o) {
    worker_job *job = calloc(1, sizeof *job);
    unpacking *u = job ? calloc(1, sizeof *u) : NULL;
    bool is_open = u != NULL;
    if (is_open) {
        *u = (unpacking){
            {"unpacker", o, {-1, -1, -1}, .is_ready = false}, archive, start, .has_begun = false};
        u->expansion_ratio = request->settings.job.options.limits.expansion_ratio;
        spool_open(&u->spool, request);
        job->library_job.options = request->settings.job.options;
        (void)snprintf(job->library_job.input_name, PD_MAX_PATH, "%s", name);
        job->max_time_ms = request->settings.max_time_ms;
        job->max_spool = spool_limit(&u->spool, &request->settings);
        job->input_start = start;
        job->wants_progress = request->progress != NULL;
        /* Most unpackers are never needed, so the lack of a spool is reported only to one that is.
         */
        is_open = u->spool.fd < 0 ||
                  launch_unpacker(&u->child.process, request->program, archive, u->spool.fd, job);
    }
    if (!is_open) outcome_abort(o, SANDBOX_CANNOT_START, errno, "cannot start the unpacker");
    free(job);
    if (is_open) return u;
    unpacking_close(u);
    return NULL;
}

static uint64_t size_of(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

static uint64_t archive_size(const unpacking *u) {
    uint64_t size = size_of(u->archive);
    return size - pd_min(size, u->start);
}

/* All archives of a run share the fixed part of the expansion limit. */
static void count_expansion(const unpacking *u) {
    uint64_t earned = pd_multiply_capped(archive_size(u), u->expansion_ratio);
    outcome *o = u->child.outcome;
    o->overdrawn = pd_add_capped(o->overdrawn, u->spool.size - pd_min(u->spool.size, earned));
}

static void finish(unpacking *u) {
    int error = u->spool.fd < 0 ? u->spool.error : child_reap(&u->child);
    if (error > 0) spool_fail(u->child.outcome, error, "the archive needs an unpacked copy");
    u->spool.size = size_of(u->spool.fd);
    count_expansion(u);
    u->is_done = true;
}

void unpacking_step(unpacking *u) {
    worker_message message;
    if (u->child.process.control >= 0 && child_receive(&u->child, &message)) {
        if (message.kind == MESSAGE_WAIT && !u->has_begun) {
            child_answer(&u->child, -1,
                         (supervisor_reply){.size = archive_size(u),
                                            .overdrawn = u->child.outcome->overdrawn});
            u->has_begun = true;
        } else if (message.kind == MESSAGE_PROGRESS) {
            u->bytes_read = message.progress;
        } else {
            child_broke_protocol(&u->child, "spoke out of turn");
        }
    }
    /* It may not close its channel, so that ends only when it exits. */
    if (u->child.process.control < 0 && !u->is_done) finish(u);
}

void unpacking_close(unpacking *u) {
    if (!u) return;
    if (u->child.process.pid > 0) (void)launch_reap(&u->child.process);
    file_close(&u->spool.fd);
    free(u);
}
