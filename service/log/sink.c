#include "service/log/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "service/base/loop.h"

enum { BACKLOG_SIZE = 256 * 1024, LAST_CHANCE_MS = 1000, LAST_CHANCE_STEP_MS = 50 };

static int output = STDERR_FILENO;
static enum { WRITE, SEND, POLL_AND_WRITE } method = WRITE;
static char backlog[BACKLOG_SIZE];
static size_t first, end; /* of what is unwritten */
static uint64_t dropped;

/* O_NONBLOCK on standard error itself would also reach every process that shares it, such as the
 * shell. So a pipe or a terminal is opened anew. */
void log_sink_open(void) {
    struct stat status;
    if (fstat(STDERR_FILENO, &status) != 0 || S_ISREG(status.st_mode)) return;
    if (S_ISSOCK(status.st_mode)) {
        method = SEND;
        return;
    }
    int own = open("/proc/self/fd/2", O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (own >= 0) {
        output = own;
    } else {
        method = POLL_AND_WRITE;
    }
}

static bool has_room(int timeout_ms) {
    return poll(&(struct pollfd){.fd = output, .events = POLLOUT}, 1, timeout_ms) > 0;
}

static ssize_t write_now(const char *bytes, size_t size) {
    if (method == SEND) return send(output, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (method == WRITE || has_room(0)) return write(output, bytes, size);
    errno = EAGAIN;
    return -1;
}

/* One write for each line, so that a pipe never mixes it with another writer's. */
void log_sink_flush(void) {
    while (first < end) {
        const char *line = backlog + first, *newline = memchr(line, '\n', end - first);
        size_t size = newline ? (size_t)(newline - line) + 1 : end - first;
        ssize_t count = write_now(line, size);
        if (count < 0 && errno == EAGAIN) return;
        if (count <= 0) dropped++;
        first += count > 0 ? (size_t)count : size;
    }
    first = end = 0;
}

void log_sink_add(pd_bytes line) {
    if (line.size > sizeof backlog - end && first > 0) {
        memmove(backlog, backlog + first, end - first);
        end -= first;
        first = 0;
    }
    if (line.size <= sizeof backlog - end) {
        pd_copy_into(backlog + end, sizeof backlog - end, line);
        end += line.size;
    } else {
        dropped++;
    }
    log_sink_flush();
}

bool log_sink_offer(pd_bytes line) {
    uint64_t before = dropped;
    log_sink_add(line);
    bool is_taken = dropped == before;
    dropped = before;
    return is_taken;
}

bool log_sink_has_backlog(void) {
    return first < end;
}

uint64_t log_sink_dropped(void) {
    return dropped;
}

void log_sink_close(void) {
    uint64_t deadline = loop_deadline(LAST_CHANCE_MS);
    while (log_sink_has_backlog() && clock_microseconds() < deadline) {
        if (has_room(LAST_CHANCE_STEP_MS)) log_sink_flush();
    }
}
