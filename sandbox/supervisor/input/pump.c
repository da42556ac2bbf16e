#include "sandbox/supervisor/input/pump.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "sandbox/os/files.h"

enum { PIPE_SIZE = 1 << 20 };

int pump_open(pump *p, int stream) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return -1;
    p->stream = stream;
    p->pipe = ends[1];
    /* A larger pipe only saves turns of the loop. */
    (void)fcntl(p->pipe, F_SETPIPE_SZ, PIPE_SIZE);
    if (fcntl(p->pipe, F_SETFL, O_NONBLOCK) != 0) file_close(&ends[0]);
    return ends[0];
}

void pump_close(pump *p) {
    file_close(&p->pipe);
}

struct pollfd pump_awaited(const pump *p) {
    if (p->pipe < 0 || p->unsent.size) return (struct pollfd){p->pipe, POLLOUT, 0};
    return (struct pollfd){p->stream, POLLIN, 0};
}

static void stop_unless_brief(pump *p, int error) {
    if (error == EINTR || error == EAGAIN) return;
    p->error = error;
    pump_close(p);
}

void pump_step(pump *p) {
    if (!p->unsent.size) {
        ssize_t got = read(p->stream, p->buffer, sizeof p->buffer);
        if (got <= 0) {
            stop_unless_brief(p, got ? errno : 0);
            return;
        }
        p->count += (uint64_t)got;
        p->unsent = pd_bytes_at(p->buffer, (size_t)got);
    }
    ssize_t sent = write(p->pipe, p->unsent.data, p->unsent.size);
    if (sent < 0)
        stop_unless_brief(p, errno);
    else
        p->unsent = pd_bytes_at(p->unsent.data + sent, p->unsent.size - (size_t)sent);
}
