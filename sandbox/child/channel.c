#include "sandbox/child/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sandbox/os/packet.h"

bool channel_receive_job(worker_job *job) {
    socket_packet packet = {.bytes = job, .size = sizeof *job};
    if (!packet_receive(WORKER_CONTROL, &packet, MSG_DONTWAIT)) return false;
    return job->input.part_count <= PD_MAX_PARTS && packet.size == worker_job_size(job);
}

void channel_send(const worker_message *message) {
    uint8_t packet[MESSAGE_MAX_SIZE];
    size_t size = message_encode(packet, message);
    while (write(WORKER_CONTROL, packet, size) < 0)
        if (errno != EINTR) _exit(1);
}

int channel_request(const worker_message *message, supervisor_reply *answer) {
    channel_send(message);
    socket_packet packet = {.bytes = answer, .size = sizeof *answer};
    if (!packet_receive(WORKER_CONTROL, &packet, 0) || packet.size != sizeof *answer) _exit(1);
    return packet.fd_count ? packet.fds[0] : -1;
}

int channel_request_next_input(worker_input *input) {
    socket_packet packet = {.bytes = input, .size = sizeof *input};
    channel_send(&(worker_message){.kind = MESSAGE_NEXT_INPUT});
    if (!packet_receive(WORKER_CONTROL, &packet, 0) || packet.fd_count != 1) _exit(1);
    return packet.fds[0];
}
