#include "service/spawner/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sandbox/os/files.h"
#include "sandbox/os/packet.h"

bool spawner_order_file(int channel) {
    return packet_send(channel, &(socket_packet){.bytes = &(char){0}, .size = 1}, MSG_DONTWAIT);
}

bool spawner_receive_file(int channel, int *fd) {
    socket_packet packet = {.bytes = &(char){0}, .size = 1};
    errno = 0; /* which the end of the channel leaves as it is */
    if (!packet_receive(channel, &packet, MSG_CMSG_CLOEXEC | MSG_DONTWAIT)) return false;
    *fd = packet.fd_count ? packet.fds[0] : -1;
    return true;
}

bool decode_start(int channel, const job_request *job, int input, decode *started) {
    int output[2] = {-1, -1}, control[2] = {-1, -1};
    bool sent = pipe2(output, O_CLOEXEC) == 0 &&
                socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control) == 0 &&
                packet_send(channel,
                            &(socket_packet){
                                (void *)job, sizeof *job, JOB_FDS, {input, output[1], control[1]}},
                            MSG_DONTWAIT);
    file_close(&output[1]);
    file_close(&control[1]);
    if (!sent) {
        file_close(&output[0]);
        file_close(&control[0]);
    }
    *started = (decode){output[0], control[0]};
    return sent;
}

void decode_cancel(const decode *running) {
    shutdown(running->control, SHUT_WR);
}

decode_result decode_finish(const decode *ended) {
    decode_result result;
    ssize_t count = recv(ended->control, &result, sizeof result, MSG_DONTWAIT);
    close(ended->output);
    close(ended->control);
    if (count == sizeof result) return result;
    return decode_failure(SANDBOX_CRASHED, "the worker's supervisor ended without an answer");
}

decode_result decode_failure(sandbox_ending ending, const char *message) {
    decode_result result = {.run = {.status = PD_FAILED, .ending = ending}};
    snprintf(result.run.code, sizeof result.run.code, "%s", sandbox_ending_name(ending));
    snprintf(result.run.message, sizeof result.run.message, "%s", message);
    return result;
}
