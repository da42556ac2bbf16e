#include "sandbox/os/packet.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/bytes.h"
#include "sandbox/os/files.h"

bool packet_send(int socket, const socket_packet *packet, int flags) {
    _Alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof packet->fds)] = {0};
    struct msghdr header = {.msg_iov = &(struct iovec){packet->bytes, packet->size},
                            .msg_iovlen = 1};
    pd_bytes fds = pd_bytes_at(packet->fds, packet->fd_count * sizeof(int));
    if (fds.size > 0) {
        header.msg_control = rights;
        header.msg_controllen = CMSG_SPACE(fds.size);
        struct cmsghdr *item = CMSG_FIRSTHDR(&header);
        *item = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(fds.size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        pd_copy_into(CMSG_DATA(item), sizeof packet->fds, fds);
    }
    return sendmsg(socket, &header, flags | MSG_NOSIGNAL) >= 0;
}

bool packet_receive(int socket, socket_packet *packet, int flags) {
    /* With no padding, since the kernel would put one more descriptor there. */
    _Alignas(struct cmsghdr) char rights[CMSG_LEN(sizeof packet->fds)];
    struct msghdr header = {.msg_iov = &(struct iovec){packet->bytes, packet->size},
                            .msg_iovlen = 1,
                            .msg_control = rights,
                            .msg_controllen = sizeof rights};
    ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &header, flags));
    if (size <= 0) return false;

    const struct cmsghdr *item = CMSG_FIRSTHDR(&header);
    packet->size = (size_t)size;
    packet->fd_count = 0;
    if (!item || item->cmsg_type != SCM_RIGHTS) return true;
    pd_bytes fds = pd_bytes_at(CMSG_DATA(item), item->cmsg_len - CMSG_LEN(0));
    pd_copy_into(packet->fds, sizeof packet->fds, fds);
    packet->fd_count = fds.size / sizeof(int);
    return true;
}

void packet_close_fds(socket_packet *packet) {
    for (size_t i = 0; i < packet->fd_count; i++) file_close(&packet->fds[i]);
}
