#include "sandbox/supervisor/input/source.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/paths.h"
#include "sandbox/os/beneath.h"
#include "sandbox/os/files.h"

int source_open_part(const source *s, uint32_t number) {
    char name[32];
    struct stat status;
    (void)snprintf(name, sizeof name, "data.%" PRIu32, number);
    return file_open_beneath(s->directory, name, FOLLOW_LINKS_INSIDE, &status);
}

static int by_number(const void *a, const void *b) {
    return pd_order(*(const uint32_t *)a, *(const uint32_t *)b);
}

typedef struct part_file {
    uint64_t device, inode, size;
} part_file;

static int by_identity(const void *a, const void *b) {
    const part_file *one = a, *other = b;
    int order = pd_order(one->device, other->device);
    return order ? order : pd_order(one->inode, other->inode);
}

static void add_sizes(source *s, part_file *files, size_t count) {
    qsort(files, count, sizeof *files, by_identity);
    for (size_t i = 0; i < count; i++) {
        s->size = pd_add_capped(s->size, files[i].size);
        if (i && by_identity(&files[i - 1], &files[i]) == 0)
            s->repeated = pd_add_capped(s->repeated, files[i].size);
    }
}

/* A part that is no ordinary file is listed too: it then fails to open, and is reported as lost. */
static bool read_listing(source *s, worker_input *described, DIR *listing, outcome *o) {
    static part_file files[PD_MAX_PARTS];
    size_t file_count = 0;
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry) break;
        uint32_t number;
        if (!pd_is_numbered(pd_string(entry->d_name), "data.", "", &number)) continue;
        if (described->part_count == PD_MAX_PARTS)
            return outcome_abort(o, SANDBOX_PART_LIMIT, 0,
                                 "the directory has more than 4,096 parts, which is a fixed limit");
        described->part_numbers[described->part_count++] = number;
        struct stat status;
        int fd = file_open_beneath(s->directory, entry->d_name, FOLLOW_LINKS_INSIDE, &status);
        if (fd >= 0)
            files[file_count++] =
                (part_file){status.st_dev, status.st_ino, (uint64_t)status.st_size};
        file_close(&fd);
    }
    if (errno) return outcome_abort(o, SANDBOX_CANNOT_READ, errno, "cannot list the directory");
    qsort(described->part_numbers, described->part_count, sizeof *described->part_numbers,
          by_number);
    add_sizes(s, files, file_count);
    return true;
}

static bool open_directory(source *s, worker_input *described, outcome *o) {
    struct stat status;
    s->fd = file_open_beneath(s->directory, "data", FOLLOW_LINKS_INSIDE, &status);
    if (s->fd < 0 && (errno == ENOENT || errno == EINVAL))
        return outcome_abort(o, SANDBOX_CANNOT_READ, 0,
                             "this is no whole directory from `perf record --threads`: it holds no "
                             "ordinary file named data");
    if (s->fd < 0) return outcome_abort(o, SANDBOX_CANNOT_READ, errno, "cannot open its file data");
    s->size = (uint64_t)status.st_size;
    described->is_directory = described->seekable = true;

    int fd = openat(s->directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) {
        file_close(&fd);
        return outcome_abort(o, SANDBOX_CANNOT_READ, errno, "cannot list the directory");
    }
    bool listed = read_listing(s, described, listing, o);
    closedir(listing);
    return listed;
}

static bool open_pipe(source *s) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return false;
    s->stream = s->fd;
    s->fd = ends[0];
    s->pipe = ends[1];
    (void)fcntl(s->pipe, F_SETPIPE_SZ, 1 << 20); /* a larger pipe only saves turns of the loop */
    return fcntl(s->pipe, F_SETFL, O_NONBLOCK) == 0;
}

bool source_open(source *s, worker_input *described, int input, outcome *o) {
    *s = (source){.fd = input, .directory = -1, .stream = -1, .pipe = -1};
    struct stat status;
    if (fstat(input, &status) != 0)
        return outcome_abort(o, SANDBOX_CANNOT_READ, errno, "cannot read");
    if (S_ISDIR(status.st_mode)) {
        s->directory = input;
        return open_directory(s, described, o);
    }
    bool is_stored = S_ISREG(status.st_mode) || S_ISBLK(status.st_mode);
    off_t start = is_stored ? lseek(input, 0, SEEK_CUR) : -1;
    if (start < 0)
        return open_pipe(s) || outcome_abort(o, SANDBOX_CANNOT_START, errno, "cannot make a pipe");
    described->seekable = true;
    described->start = s->start = (uint64_t)start;
    if (S_ISBLK(status.st_mode)) {
        status.st_size = lseek(input, 0, SEEK_END);
        (void)lseek(input, start, SEEK_SET);
    }
    if (status.st_size > start) s->size = (uint64_t)(status.st_size - start);
    return true;
}

uint64_t source_arrived(const source *s) {
    if (s->stream >= 0) return s->pumped;
    /* A recording that is still being made grows. */
    uint64_t end = s->directory < 0 ? file_size(s->fd) : 0;
    return pd_max(s->size - s->repeated, end - pd_min(end, s->start));
}

struct pollfd source_awaited(const source *s) {
    if (s->pipe < 0 || s->unsent.size) return (struct pollfd){s->pipe, POLLOUT, 0};
    return (struct pollfd){s->stream, POLLIN, 0};
}

static void end_stream_unless_brief(source *s, int error) {
    if (error == EINTR || error == EAGAIN) return;
    s->error = error;
    file_close(&s->pipe);
}

void source_pump(source *s) {
    static uint8_t buffer[128 << 10];
    if (!s->unsent.size) {
        ssize_t got = read(s->stream, buffer, sizeof buffer);
        if (got <= 0) {
            end_stream_unless_brief(s, got ? errno : 0);
            return;
        }
        s->pumped += (uint64_t)got;
        s->unsent = pd_bytes_at(buffer, (size_t)got);
    }
    ssize_t sent = write(s->pipe, s->unsent.data, s->unsent.size);
    if (sent < 0)
        end_stream_unless_brief(s, errno);
    else
        s->unsent = pd_bytes_at(s->unsent.data + sent, s->unsent.size - (size_t)sent);
}
