/* Packets on a Unix socket, with descriptors attached. */
#ifndef SANDBOX_OS_PACKET_H
#define SANDBOX_OS_PACKET_H

#include <stdbool.h>
#include <stddef.h>

#include "common/compiler.h"

enum { PACKET_MAX_FDS = 3 };

typedef struct socket_packet {
    void *bytes;
    size_t size;
    size_t fd_count;
    int fds[PACKET_MAX_FDS];
} socket_packet;

/* Both take the MSG_ flags of sendmsg and recvmsg. They return false on failure. */

PD_MUST_USE bool packet_send(int socket, const socket_packet *packet, int flags);

/* `bytes` and `size` give the buffer, and `size` becomes that of the packet. It also fails once the
 * other side has gone. */
PD_MUST_USE bool packet_receive(int socket, socket_packet *packet, int flags);

void packet_close_fds(socket_packet *packet);

#endif
