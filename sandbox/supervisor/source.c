#include "sandbox/supervisor/source.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/cursor.h"
#include "job/quantities.h"
#include "sandbox/os/beneath.h"
#include "sandbox/os/files.h"

bool source_part_number(const char *name, uint32_t *number) {
    pd_cursor text = pd_cursor_over(pd_string(name), false);
    uint64_t value;
    if (!pd_accept(&text, "data.") || (pd_peek(&text) == '0' && text.left > 1)) return false;
    if (!quantity_take_whole(&text, PD_MAIN_PART - 1, &value) || text.left) return false;
    *number = (uint32_t)value;
    return true;
}

int source_open_part(const source *s, uint32_t number) {
    char name[32];
    struct stat status;
    (void)snprintf(name, sizeof name, "data.%" PRIu32, number);
    return file_open_beneath(s->directory, name, FOLLOW_LINKS_INSIDE, &status);
}

static int by_number(const void *a, const void *b) {
    return pd_order(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* A part that is no ordinary file is listed too: it then fails to open, and is reported as lost. */
static bool read_listing(source *s, worker_job *job, DIR *listing, outcome *o) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry) break;
        uint32_t number;
        if (!source_part_number(entry->d_name, &number)) continue;
        if (job->part_count == PD_MAX_PARTS)
            return outcome_abort(o, SANDBOX_PART_LIMIT, 0,
                                 "the directory has more than 4,096 parts, which is a fixed limit");
        job->part_numbers[job->part_count++] = number;
        struct stat status;
        if (fstatat(s->directory, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            s->size = pd_add_capped(s->size, (uint64_t)status.st_size);
    }
    if (errno) return outcome_abort(o, SANDBOX_CANNOT_READ, errno, "cannot list the directory");
    qsort(job->part_numbers, job->part_count, sizeof *job->part_numbers, by_number);
    return true;
}

static bool open_directory(source *s, worker_job *job, outcome *o) {
    struct stat status;
    s->fd = file_open_beneath(s->directory, "data", FOLLOW_LINKS_INSIDE, &status);
    if (s->fd < 0 && (errno == ENOENT || errno == EINVAL))
        return outcome_abort(o, SANDBOX_CANNOT_READ, 0,
                             "this directory is not from `perf record --threads`: it holds no "
                             "ordinary file named data");
    if (s->fd < 0) return outcome_abort(o, SANDBOX_CANNOT_READ, errno, "cannot open its file data");
    s->size = (uint64_t)status.st_size;
    job->is_directory = job->seekable = true;

    int fd = openat(s->directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) {
        file_close(&fd);
        return outcome_abort(o, SANDBOX_CANNOT_READ, errno, "cannot list the directory");
    }
    bool listed = read_listing(s, job, listing, o);
    closedir(listing);
    return listed;
}

bool source_open(source *s, worker_job *job, int input, outcome *o) {
    *s = (source){.fd = input, .directory = -1};
    struct stat status;
    if (fstat(input, &status) != 0)
        return outcome_abort(o, SANDBOX_CANNOT_READ, errno, "cannot read");
    if (S_ISDIR(status.st_mode)) {
        s->directory = input;
        return open_directory(s, job, o);
    }
    bool is_stored = S_ISREG(status.st_mode) || S_ISBLK(status.st_mode);
    off_t start = is_stored ? lseek(input, 0, SEEK_CUR) : -1;
    if (start < 0) return true;
    job->seekable = true;
    job->input_start = (uint64_t)start;
    if (status.st_size > start) s->size = (uint64_t)(status.st_size - start);
    return true;
}

void source_close(source *s) {
    if (s->directory >= 0) file_close(&s->fd);
}
