#include "service/http/linger.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "service/base/loop.h"

typedef struct lingering_socket {
    watch socket;
    uint64_t deadline; /* 0 for a free place */
} lingering_socket;

static lingering_socket lingering_sockets[MAX_LINGERING];
static unsigned lingering;

static void stop_lingering(lingering_socket *one) {
    loop_remove(&one->socket);
    close(one->socket.fd);
    one->deadline = 0;
    lingering--;
}

static void drop_input(void *owner) {
    static char untouched[4 << 20]; /* MSG_TRUNC drops the bytes without copying them */
    lingering_socket *one = owner;
    ssize_t count = recv(one->socket.fd, untouched, sizeof untouched, MSG_TRUNC | MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN)) stop_lingering(one);
}

void linger_on(int socket) {
    /* A free place, or else the oldest, so that no client can keep them all. */
    lingering_socket *one = lingering_sockets;
    for (lingering_socket *each = lingering_sockets; each < lingering_sockets + MAX_LINGERING;
         each++) {
        if (each->deadline < one->deadline) one = each;
    }
    if (one->deadline) stop_lingering(one);
    one->socket = (watch){.fd = fcntl(socket, F_DUPFD_CLOEXEC, 0), drop_input, one};
    if (one->socket.fd < 0) return;
    one->deadline = loop_deadline(LINGER_MS);
    lingering++;
    shutdown(socket, SHUT_WR);
    if (!loop_add(&one->socket, EPOLLIN)) stop_lingering(one);
}

void linger_check_deadlines(void) {
    uint64_t now = clock_microseconds();
    for (lingering_socket *one = lingering_sockets; one < lingering_sockets + MAX_LINGERING;
         one++) {
        if (one->deadline && one->deadline <= now) stop_lingering(one);
    }
}

bool linger_is_busy(void) {
    return lingering > 0;
}
