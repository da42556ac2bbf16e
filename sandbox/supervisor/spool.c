#include "sandbox/supervisor/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "job/quantities.h"
#include "sandbox/os/files.h"

static bool create(spool *s) {
    /* /var/tmp comes before /tmp, which is often memory. Whoever sets TMPDIR means no other. */
    const char *chosen = getenv("TMPDIR");
    int flags = O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC;
    if (chosen && !*chosen) chosen = NULL;
    s->fd = open(chosen ? chosen : "/var/tmp", flags, 0600);
    if (s->fd < 0 && !chosen) s->fd = open("/tmp", flags, 0600);
    s->in_memory = s->fd < 0;
    if (s->in_memory) s->fd = memfd_create("perfdecode-spool", MFD_CLOEXEC);
    return s->fd >= 0;
}

bool spool_append(spool *s, pd_bytes bytes, const job_settings *settings, outcome *o) {
    static const char needs[] = "this input cannot seek, so it needs a temporary copy";
    if (s->fd < 0 && !create(s))
        return outcome_abort(o, SANDBOX_CANNOT_READ, errno, "%s, which cannot be made", needs);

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
    if (!file_write_all(s->fd, bytes))
        return outcome_abort(o, SANDBOX_CANNOT_READ, errno, "%s, which cannot be written to TMPDIR",
                             needs);
    return true;
}
