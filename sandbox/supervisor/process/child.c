#include "sandbox/supervisor/process/child.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/bytes.h"
#include "sandbox/os/files.h"
#include "sandbox/os/packet.h"

void child_broke_protocol(child *c, const char *how) {
    outcome_abort(c->outcome, SANDBOX_BAD_MESSAGE, 0, "the %s %s, and was stopped", c->role, how);
}

void child_send(child *c, int fd, void *content, size_t size) {
    socket_packet packet = {content, size, .fd_count = fd >= 0, .fds = {fd}};
    if (packet_send(c->process.control, &packet, MSG_DONTWAIT)) return;
    if (errno == EAGAIN)
        child_broke_protocol(c, "asked without reading the answers");
    else if (errno != EPIPE && errno != ECONNRESET) /* it has died, and its status will say why */
        outcome_abort(c->outcome, SANDBOX_CANNOT_START, errno, "cannot pass the %s a file",
                      c->role);
}

void child_answer(child *c, int fd, supervisor_reply content) {
    child_send(c, fd, &content, sizeof content);
}

static void take_first_message(child *c, const worker_message *message) {
    static const char *const steps[SETUP_STEP_COUNT] = {
        [SETUP_EXECUTE] = "execute the worker",
        [SETUP_LIMITS] = "set resource limits",
        [SETUP_PRIVILEGES] = "drop privileges",
        [SETUP_LANDLOCK] = "apply the Landlock ruleset",
        [SETUP_SECCOMP] = "install the seccomp filter"};
    if (message->kind == MESSAGE_READY)
        c->is_ready = true;
    else if (message->kind == MESSAGE_SETUP_FAILED)
        outcome_abort(c->outcome, SANDBOX_CANNOT_START, message->setup.error,
                      "nothing is decoded without the sandbox, and it cannot %s",
                      steps[message->setup.step]);
    else
        child_broke_protocol(c, "spoke out of turn");
}

bool child_receive(child *c, worker_message *message) {
    struct msghdr header = {.msg_iov = &(struct iovec){c->packet, sizeof c->packet},
                            .msg_iovlen = 1};
    ssize_t size = recvmsg(c->process.control, &header, MSG_DONTWAIT);
    bool had_stamp = header.msg_flags & MSG_CTRUNC; /* see open_control in launch.c */
    if (size < 0 && (errno == EINTR || errno == EAGAIN || errno == ECONNRESET)) return false;
    if (size < 0 || (size == 0 && !had_stamp))
        file_close(&c->process.control);
    else if (!message_parse(message, pd_bytes_at(c->packet, (size_t)size)))
        child_broke_protocol(c, "sent a malformed message");
    else if (!c->is_ready)
        take_first_message(c, message);
    else
        return true;
    return false;
}

int child_reap(child *c) {
    outcome *o = c->outcome;
    int status = launch_reap(&c->process), number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (outcome_is_aborted(o)) return -1;
    o->result.signal = number;
    if (number == SIGSYS)
        outcome_abort(o, SANDBOX_VIOLATION, 0, "the %s made a forbidden system call. " CHILD_BUG,
                      c->role);
    else if (number == SIGXCPU)
        outcome_abort(o, SANDBOX_TIME_LIMIT, 0,
                      "stopped at the limit on processor time; see --max-time and ulimit -t");
    else if (number == SIGKILL || number == SIGTERM)
        outcome_abort(o, SANDBOX_CRASHED, 0,
                      "the %s was killed from outside, perhaps for want of memory", c->role);
    else if (!c->is_ready)
        outcome_abort(o, SANDBOX_CANNOT_START, 0, "the %s ended before its sandbox was ready",
                      c->role);
    else if (number)
        outcome_abort(o, SANDBOX_CRASHED, 0, "the %s crashed (%s). " CHILD_BUG, c->role,
                      strsignal(number));
    return outcome_is_aborted(o) ? -1 : WEXITSTATUS(status);
}
