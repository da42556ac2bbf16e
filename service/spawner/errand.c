#include "service/spawner/errand.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/os/files.h"
#include "sandbox/os/packet.h"

/* Room for about twenty files on their way. */
enum { CHANNEL = 0, CHANNEL_BUFFER = 8192 };

static _Noreturn void run(int call, void (*handle)(int file, int channel)) {
    const filter_rule rules[] = {
        ALLOW(recvmsg), ONLY(write, 0, CHANNEL), ALLOW(close), ALLOW(exit_group), {.call = call}};
    /* Other calls fail instead of killing, because a sanitizer makes some of its own. */
    if (!filter_install(&(filter_table)FILTER_TABLE(SCMP_ACT_ALLOW, rules), 1,
                        SCMP_ACT_ERRNO(ENOSYS))) {
        _exit(1);
    }
    socket_packet packet = {.bytes = &(char){0}, .size = 1};
    while (packet_receive(CHANNEL, &packet, 0)) {
        handle(packet.fd_count ? packet.fds[0] : -1, CHANNEL);
        packet_close_fds(&packet);
    }
    _exit(0);
}

errand errand_start(const char *name, int call, void (*handle)(int file, int channel)) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return (errand){-1, -1};
    setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){CHANNEL_BUFFER}, sizeof(int));
    pid_t pid = fork();
    if (pid == 0) {
        signal(SIGINT, SIG_IGN);
        signal(SIGTERM, SIG_IGN);
        prctl(PR_SET_NAME, name, 0, 0, 0);
        if (dup2(ends[1], CHANNEL) < 0) _exit(1);
        closefrom(CHANNEL + 1);
        run(call, handle);
    }
    close(ends[1]);
    if (pid < 0) file_close(&ends[0]);
    return (errand){pid, ends[0]};
}

bool errand_send(errand running, int file) {
    return packet_send(running.channel, &(socket_packet){&(char){0}, 1, 1, {file}}, MSG_DONTWAIT);
}

void errand_stop(errand running) {
    if (running.channel < 0) return;
    close(running.channel);
    waitpid(running.pid, NULL, 0);
}
