#include "service/linger.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "service/loop.h"

typedef struct lingerer {
    watch socket;
    uint64_t deadline; /* 0 for a free place */
} lingerer;

static lingerer lingerers[MAX_LINGERING];
static unsigned lingering;

static void let_go(lingerer *one) {
    loop_remove(&one->socket);
    close(one->socket.fd);
    one->deadline = 0;
    lingering--;
}

static void drop_input(void *owner) {
    static char untouched[4 << 20]; /* MSG_TRUNC drops the bytes without copying them */
    lingerer *one = owner;
    ssize_t count = recv(one->socket.fd, untouched, sizeof untouched, MSG_TRUNC | MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN)) let_go(one);
}

void linger_on(int socket) {
    /* A free place, or else the oldest, so that no client can keep them all. */
    lingerer *one = lingerers;
    for (lingerer *each = lingerers; each < lingerers + MAX_LINGERING; each++) {
        if (each->deadline < one->deadline) one = each;
    }
    if (one->deadline) let_go(one);
    one->socket = (watch){.fd = fcntl(socket, F_DUPFD_CLOEXEC, 0), drop_input, one};
    if (one->socket.fd < 0) return;
    one->deadline = loop_deadline(LINGER_MS);
    lingering++;
    shutdown(socket, SHUT_WR);
    if (!loop_add(&one->socket, EPOLLIN)) let_go(one);
}

void linger_check_deadlines(void) {
    uint64_t now = clock_microseconds();
    for (lingerer *one = lingerers; one < lingerers + MAX_LINGERING; one++) {
        if (one->deadline && one->deadline <= now) let_go(one);
    }
}

bool linger_is_busy(void) {
    return lingering > 0;
}
