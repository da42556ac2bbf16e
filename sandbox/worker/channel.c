#include "sandbox/worker/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

bool channel_receive_job(worker_job *order) {
    ssize_t size = recv(WORKER_CONTROL, order, sizeof *order, MSG_DONTWAIT);
    return size > 0 && order->part_count <= PD_MAX_PARTS && (size_t)size == worker_job_size(order);
}

void channel_send(const worker_message *message) {
    uint8_t packet[MESSAGE_MAX_SIZE];
    size_t size = message_encode(packet, message);
    while (write(WORKER_CONTROL, packet, size) < 0)
        if (errno != EINTR) _exit(1);
}

int channel_request(const worker_message *message, supervisor_reply *answer) {
    int fd = -1;
    _Alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof fd)];
    struct msghdr header = {.msg_iov = &(struct iovec){answer, sizeof *answer},
                            .msg_iovlen = 1,
                            .msg_control = rights,
                            .msg_controllen = sizeof rights};
    channel_send(message);
    ssize_t size;
    do size = recvmsg(WORKER_CONTROL, &header, 0);
    while (size < 0 && errno == EINTR);
    if (size != sizeof *answer) _exit(1);

    const struct cmsghdr *item = CMSG_FIRSTHDR(&header);
    if (item && item->cmsg_type == SCM_RIGHTS) memcpy(&fd, CMSG_DATA(item), sizeof fd);
    return fd;
}
