#include "sandbox/supervisor/input/unpacking.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "common/file_kinds.h"
#include "sandbox/os/files.h"

bool unpacking_may_be_needed(int fd, uint64_t start) {
    uint8_t first[PD_ARCHIVE_MAGIC_END];
    ssize_t size = pread(fd, first, sizeof first, (off_t)start);
    return pd_may_be_archive(pd_bytes_at(first, size < 0 ? 0 : (size_t)size));
}

void unpacking_open(unpacking *u, const sandbox_request *request, int archive, uint64_t start,
                    const char *name, outcome *o) {
    const job_settings *settings = &request->settings;
    *u = (unpacking){{"unpacker", o, .control = -1}, archive, start, .is_open = true};
    u->expansion_ratio = settings->job.options.limits.expansion_ratio;
    spool_open(&u->spool, request);
    /* Most unpackers are never needed, so the lack of a spool is reported only to one that is. */
    if (u->spool.fd < 0) return;

    worker_job job = {.library_job.options = settings->job.options,
                      .max_time_ms = settings->max_time_ms,
                      .max_spool = spool_limit(&u->spool, settings),
                      .input.start = start,
                      .wants_progress = request->progress != NULL};
    (void)snprintf(job.input.name, sizeof job.input.name, "%s", name);
    child_files files = {request->program, archive, u->spool.fd};
    if (!child_launch(&u->child, SANDBOX_UNPACKER_NAME, files, &job))
        outcome_abort(o, SANDBOX_CANNOT_START, errno, "cannot start the unpacker");
}

static uint64_t archive_size(const unpacking *u) {
    uint64_t size = file_size(u->archive);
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
    u->spool.size = file_size(u->spool.fd);
    count_expansion(u);
    u->is_done = true;
}

void unpacking_step(unpacking *u) {
    worker_message message;
    if (u->child.control >= 0 && child_receive(&u->child, &message)) {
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
    if (u->child.control < 0 && !u->is_done) finish(u);
}
