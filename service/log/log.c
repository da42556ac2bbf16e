#include "service/log/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/json_string.h"
#include "service/base/loop.h"

enum { BACKLOG_SIZE = 256 * 1024, LAST_CHANCE_MS = 1000, LAST_CHANCE_STEP_MS = 50 };

static int output = STDERR_FILENO;
static enum { WRITE, SEND, POLL_AND_WRITE } method = WRITE;
static char backlog[BACKLOG_SIZE];
static size_t first, end; /* of what is unwritten */
static uint64_t dropped;

/* O_NONBLOCK on standard error itself would also reach every process that shares it, such as the
 * shell. So a pipe or a terminal is opened anew. */
void log_open(void) {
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
static void flush(void) {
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

static void add_line(pd_bytes line) {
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
    flush();
}

bool log_has_backlog(void) {
    return first < end;
}

uint64_t log_lines_dropped(void) {
    return dropped;
}

void log_close(void) {
    uint64_t deadline = loop_deadline(LAST_CHANCE_MS);
    while (log_has_backlog() && clock_microseconds() < deadline) {
        if (has_room(LAST_CHANCE_STEP_MS)) flush();
    }
}

void write_json_member(pd_byte_writer *w, const char *key, const char *value) {
    pd_write_format(w, ",\"%s\":", key);
    pd_write_json_string(w, value);
}

static pd_byte_writer begin_line(const char *event) {
    static char buffer[PIPE_BUF];
    pd_byte_writer line = pd_byte_writer_over(buffer, sizeof buffer);
    struct timespec now;
    struct tm parts;
    char stamp[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    pd_write_format(&line, "{\"time\":\"%s.%03ldZ\"", stamp, now.tv_nsec / 1000000);
    write_json_member(&line, "event", event);
    return line;
}

static void end_line(pd_byte_writer *line) {
    pd_write_format(line, "}\n");
    add_line(pd_written(line));
}

void log_catch_up(void) {
    static uint64_t reported;
    flush();
    if (dropped == reported || log_has_backlog()) return;
    uint64_t before = dropped;
    pd_byte_writer line = begin_line("lines-dropped");
    pd_write_format(&line, ",\"count\":%" PRIu64, dropped - reported);
    end_line(&line);
    if (dropped == before) reported = dropped;
    dropped = before; /* this line is tried again, so its loss does not count */
}

void log_request(const request_record *record) {
    pd_byte_writer line = begin_line("request");
    write_json_member(&line, "id", record->id);
    write_json_member(&line, "client", record->client.text);
    if (record->token) pd_write_format(&line, ",\"token\":%u", record->token);
    write_json_member(&line, "method", record->method);
    write_json_member(&line, "route", name_of_route(record->route).text);
    pd_write_format(&line, ",\"status\":%u", reply_kinds[record->result].status);
    write_json_member(&line, "result", reply_kinds[record->result].name);
    if (*record->code) write_json_member(&line, "code", record->code);
    if (record->is_cut_off) pd_write_format(&line, ",\"cut_off\":true");
    pd_write_format(&line, ",\"bytes_in\":%" PRIu64 ",\"bytes_out\":%" PRIu64 ",\"seconds\":%.6f",
                    record->received, record->sent, (double)record->microseconds / 1e6);
    end_line(&line);
}

void log_event(const char *event, const char *key, const char *value) {
    pd_byte_writer line = begin_line(event);
    if (key) write_json_member(&line, key, value);
    end_line(&line);
}
