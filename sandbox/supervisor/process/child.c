#include "sandbox/supervisor/process/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/bytes.h"
#include "sandbox/os/files.h"
#include "sandbox/os/packet.h"

static child *children[RIGHTS_MAX_CHILDREN];
static size_t child_count;

/* Enters the child in the list, and makes its channel. The first end is the parent's. */
static bool prepare(child *c, int channel[2]) {
    /* If SIGCHLD were inherited as ignored, the exit status would be lost and the pid reused. */
    (void)signal(SIGCHLD, SIG_DFL);
    size_t place = 0;
    while (place < child_count && children[place] != c) place++;
    children[pd_checked_index(place, RIGHTS_MAX_CHILDREN)] = c;
    child_count += place == child_count;
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) == 0;
}

static bool keep_first_end(child *c, int channel[2]) {
    file_close(&channel[1]);
    if (c->pid < 0) file_close(&channel[0]);
    c->control = channel[0];
    return c->pid > 0;
}

bool child_fork(child *c, child_main *serve, const sandbox_request *request) {
    int channel[2];
    pid_t parent = getpid();
    if (!prepare(c, channel)) return false;
    c->pid = fork();
    if (c->pid != 0) return keep_first_end(c, channel);
    close(channel[0]);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0 && getppid() == parent)
        serve(channel[1], request);
    _exit(0);
}

/* Moves a descriptor above the numbers that the worker's descriptors are about to take. */
static bool move_up(int *fd) {
    int moved = fcntl(*fd, F_DUPFD_CLOEXEC, WORKER_CONTROL + 1);
    if (moved >= 0) *fd = moved;
    return moved >= 0;
}

/* Runs in the child of vfork, so it may write only to its own stack frame and to errno. The new
 * program confines itself, as its first act. */
static _Noreturn void execute(const char *name, child_files fds, int control) {
    char *arguments[] = {(char *)name, NULL}, *environment[] = {NULL};
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        (void)setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    if (move_up(&fds.program) && move_up(&fds.input) && move_up(&fds.output) && move_up(&control) &&
        dup2(fds.input, WORKER_INPUT) >= 0 && dup2(fds.output, WORKER_OUTPUT) >= 0 &&
        dup2(control, WORKER_CONTROL) >= 0)
        fexecve(fds.program, arguments, environment);

    worker_message failure = {.kind = MESSAGE_SETUP_FAILED, .setup = {SETUP_EXECUTE, errno}};
    uint8_t packet[MESSAGE_MAX_SIZE];
    (void)send(control, packet, message_encode(packet, &failure), MSG_NOSIGNAL);
    _exit(1);
}

/* fork would copy the caller's page tables only for exec to discard them, which takes a tenth of
 * the time of a small upload. */
static pid_t spawn(const char *name, child_files files, int control) {
    pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (pid == 0) execute(name, files, control); /* NOLINT(clang-analyzer-unix.Vfork) */
    return pid;
}

bool child_launch(child *c, const char *name, child_files files, worker_job *job) {
    int channel[2];
    if (!prepare(c, channel) ||
        !packet_send(channel[0], &(socket_packet){.bytes = job, .size = worker_job_size(job)}, 0))
        return false;
    /* An empty packet and the end of the channel both read as 0 bytes. To tell them apart we ask
     * for timestamps, which only a packet has. */
    (void)setsockopt(channel[0], SOL_SOCKET, SO_TIMESTAMP, &(int){1}, sizeof(int));

    /* The child must not run the caller's signal handlers, so all signals are blocked across the
     * fork. The child unblocks them once it has its own. */
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    c->pid = spawn(name, files, channel[1]);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return keep_first_end(c, channel);
}

void child_broke_protocol(child *c, const char *how) {
    outcome_abort(c->outcome, SANDBOX_BAD_MESSAGE, 0, "the %s %s, and was stopped", c->role, how);
}

void child_send(child *c, int fd, void *content, size_t size) {
    socket_packet packet = {content, size, .fd_count = fd >= 0, .fds = {fd}};
    if (packet_send(c->control, &packet, MSG_DONTWAIT)) return;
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
    static uint8_t packet[MESSAGE_MAX_SIZE + 1];
    struct msghdr header = {.msg_iov = &(struct iovec){packet, sizeof packet}, .msg_iovlen = 1};
    ssize_t size = recvmsg(c->control, &header, MSG_DONTWAIT);
    bool had_stamp = header.msg_flags & MSG_CTRUNC; /* see child_launch */
    if (size < 0 && (errno == EINTR || errno == EAGAIN || errno == ECONNRESET)) return false;
    if (size < 0 || (size == 0 && !had_stamp))
        file_close(&c->control);
    else if (!message_parse(message, pd_bytes_at(packet, (size_t)size)))
        child_broke_protocol(c, "sent a malformed message");
    else if (!c->is_ready)
        take_first_message(c, message);
    else
        return true;
    return false;
}

/* A child that is already leaving keeps its own status. */
int child_end(child *c) {
    if (c->pid <= 0) return 0; /* kill() would take -1 for every process */
    (void)kill(c->pid, SIGKILL);
    int status = 0;
    while (waitpid(c->pid, &status, 0) < 0 && errno == EINTR) continue;
    c->pid = -1;
    return status;
}

int child_reap(child *c) {
    outcome *o = c->outcome;
    int status = c->end_elsewhere ? c->end_elsewhere() : child_end(c);
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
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

size_t children_list(pid_t pids[RIGHTS_MAX_CHILDREN]) {
    for (size_t i = 0; i < child_count; i++) pids[i] = children[i]->pid;
    return child_count;
}

void children_end(void) {
    for (size_t i = 0; i < child_count; i++) (void)child_end(children[i]);
}
