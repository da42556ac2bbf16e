#include "sandbox/supervisor/input/spool.h"

#include <errno.h>
#include <fcntl.h>

#include "job/quantities.h"
#include "sandbox/os/files.h"
#include "sandbox/os/temp_file.h"

static int open_directory(const sandbox_request *request) {
    if (request->has_spool_directory) return fcntl(request->spool_directory, F_DUPFD_CLOEXEC, 0);
    return temp_directory_open_default();
}

void spool_open(spool *s, const sandbox_request *request) {
    int directory = open_directory(request);
    s->in_memory = directory < 0;
    s->fd = temp_file_nameless(directory);
    s->error = errno;
    file_close(&directory);
}

uint64_t spool_limit(const spool *s, const job_settings *settings) {
    return pd_min(settings->max_spool,
                  s->in_memory ? settings->job.options.limits.max_memory : UINT64_MAX);
}

bool spool_fail(outcome *o, int error, const char *what) {
    if (error != ENOSPC && error != EDQUOT)
        return outcome_abort(o, SANDBOX_CANNOT_READ, error, "%s, which cannot be written to TMPDIR",
                             what);
    return outcome_abort(o, SANDBOX_SPOOL_FULL, 0,
                         "%s, and the disk is full; free some space, or set TMPDIR to a folder "
                         "with more",
                         what);
}

bool spool_append(spool *s, pd_bytes bytes, const job_settings *settings, outcome *o) {
    static const char needs[] = "this input cannot seek, so it needs a temporary copy";
    if (s->fd < 0) return spool_fail(o, s->error, needs);

    uint64_t max_memory = settings->job.options.limits.max_memory;
    s->size += bytes.size;
    if (s->size > settings->max_spool)
        return outcome_abort(o, SANDBOX_SPOOL_LIMIT, 0,
                             "%s, which is over the limit of %s; name a file, or raise --max-spool",
                             needs, quantity_show_size(settings->max_spool).text);
    if (s->in_memory && s->size > max_memory)
        return outcome_abort(
            o, SANDBOX_SPOOL_LIMIT, 0,
            "%s. With no TMPDIR to write to, that is in memory, and over the limit "
            "of %s; name a file, or raise --max-memory",
            needs, quantity_show_size(max_memory).text);
    return file_write_all(s->fd, bytes) || spool_fail(o, errno, needs);
}
