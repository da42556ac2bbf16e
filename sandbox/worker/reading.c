#include "sandbox/worker/reading.h"

#include <errno.h>
#include <unistd.h>

#include "common/cursor.h"
#include "sandbox/child/channel.h"

enum { PROGRESS_STEP = 1 << 20 };

static int64_t read_at(int fd, uint64_t offset, void *buffer, size_t size) {
    if (offset > (uint64_t)INT64_MAX - size) return 0;
    return TEMP_FAILURE_RETRY(pread(fd, buffer, size, (off_t)offset));
}

/* The stream comes through the supervisor's pipe, so only the supervisor knows why it ended. */
static int64_t read_stream(void *buffer, size_t size) {
    ssize_t got = TEMP_FAILURE_RETRY(read(WORKER_INPUT, buffer, size));
    if (got != 0) return got;
    supervisor_reply answer;
    PD_IGNORE(channel_request(&(worker_message){.kind = MESSAGE_WAIT}, &answer));
    return answer.has_failed ? -1 : 0;
}

/* Keeps the most recently read parts open, and asks the supervisor again for any other. */
static int descriptor_of_part(reading *r, uint32_t part) {
    struct open_part *place = &r->parts[0];
    for (size_t i = 1; i < READING_OPEN_PARTS && place->part != part; i++)
        if (r->parts[i].part == part || r->parts[i].last_use < place->last_use)
            place = &r->parts[i];
    if (place->part != part) {
        supervisor_reply answer;
        if (place->part && place->fd >= 0) close(place->fd);
        place->fd = channel_request(&(worker_message){.kind = MESSAGE_PART, .part = part}, &answer);
        place->part = part;
    }
    place->last_use = ++r->uses;
    return place->fd;
}

static void count_progress(reading *r, uint64_t bytes) {
    r->bytes_read += bytes;
    if (r->bytes_read - r->bytes_reported < PROGRESS_STEP) return;
    r->bytes_reported = r->bytes_read;
    channel_send(&(worker_message){.kind = MESSAGE_PROGRESS, .progress = r->bytes_read});
}

static int64_t read_input(void *context, uint32_t part, uint64_t offset, void *buffer,
                          size_t size) {
    reading *r = context;
    int64_t got;
    if (part) {
        int fd = descriptor_of_part(r, part);
        got = fd < 0 ? -1 : read_at(fd, offset, buffer, size);
    } else if (r->seekable) {
        got = read_at(r->fd, pd_add_capped(r->start, offset), buffer, size);
    } else {
        got = read_stream(buffer, size);
    }
    if (got > 0 && r->job->wants_progress) count_progress(r, (uint64_t)got);
    return got;
}

static bool spool_input(void *context, pd_bytes consumed) {
    reading *r = context;
    if (r->seekable) return true;
    for (pd_cursor c = pd_cursor_over(consumed, false); c.left;) {
        pd_bytes piece = pd_take_bytes(&c, pd_min(c.left, MESSAGE_MAX_SPOOL_BYTES));
        channel_send(&(worker_message){.kind = MESSAGE_SPOOL_BYTES, .bytes = piece});
    }
    supervisor_reply answer;
    r->fd = channel_request(&(worker_message){.kind = MESSAGE_SPOOL}, &answer);
    r->seekable = r->fd >= 0;
    return r->seekable;
}

static bool unpack_input(void *context, uint64_t *size) {
    reading *r = context;
    supervisor_reply answer;
    if (r->fd != WORKER_INPUT) close(r->fd);
    r->fd = channel_request(&(worker_message){.kind = MESSAGE_UNPACK}, &answer);
    r->start = r->bytes_read = r->bytes_reported = 0;
    *size = answer.size;
    return r->fd >= 0;
}

pd_input reading_input(reading *r, worker_job *job) {
    const worker_input *input = &job->input;
    *r = (reading){job, WORKER_INPUT, input->start, .seekable = input->seekable};
    return (pd_input){.context = r,
                      .read = read_input,
                      .seekable = input->seekable,
                      .spool = spool_input,
                      .is_directory = input->is_directory,
                      .part_count = input->part_count,
                      .part_numbers = input->part_numbers,
                      .unpack = unpack_input,
                      .name = input->name,
                      .failure = input->failure[0] ? input->failure : NULL};
}

/* A stream can be read only as WORKER_INPUT. Once that is closed, it is the lowest free number. */
bool reading_next_input(void *context, pd_input *next) {
    reading *r = context;
    if (!r->job->input.has_next) return false;
    for (size_t i = 0; i < READING_OPEN_PARTS; i++)
        if (r->parts[i].part && r->parts[i].fd >= 0) close(r->parts[i].fd);
    if (r->fd != WORKER_INPUT) close(r->fd);
    close(WORKER_INPUT);
    int fd = channel_request_next_input(&r->job->input);
    PD_ASSERT(fd == WORKER_INPUT);
    *next = reading_input(r, r->job);
    return true;
}

static bool open_file(void *context, const pd_file_request *request, pd_file *file) {
    (void)context;
    supervisor_reply answer;
    int fd = channel_request(&(worker_message){.kind = MESSAGE_FILE, .file = *request}, &answer);
    *file = (pd_file){.handle = fd, .size = answer.size, .build_id = answer.build_id};
    return fd >= 0;
}

static int64_t read_file(void *context, int32_t handle, uint64_t offset, void *buffer,
                         size_t size) {
    (void)context;
    return read_at(handle, offset, buffer, size);
}

static void close_file(void *context, int32_t handle) {
    (void)context;
    close(handle);
}

pd_files reading_files(void) {
    return (pd_files){.open = open_file, .read = read_file, .close = close_file};
}
