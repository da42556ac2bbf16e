#include "sandbox/supervisor/process/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/assert.h"
#include "sandbox/os/files.h"
#include "sandbox/os/packet.h"
#include "sandbox/protocol/messages.h"

enum { OUTPUT_BUFFER = 1 << 20 };

typedef struct worker_descriptors {
    int program, input, output, control;
} worker_descriptors;

/* Moves a descriptor above the numbers that the worker's descriptors are about to take. */
static bool move_up(int *fd) {
    int moved = fcntl(*fd, F_DUPFD_CLOEXEC, WORKER_CONTROL + 1);
    if (moved >= 0) *fd = moved;
    return moved >= 0;
}

/* Runs in the forked child. The new program confines itself, as its first act. */
static _Noreturn void execute(char *name, worker_descriptors fds) {
    char *arguments[] = {name, NULL}, *environment[] = {NULL};
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        (void)setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    if (move_up(&fds.program) && move_up(&fds.input) && move_up(&fds.output) &&
        move_up(&fds.control) && dup2(fds.input, WORKER_INPUT) >= 0 &&
        dup2(fds.output, WORKER_OUTPUT) >= 0 && dup2(fds.control, WORKER_CONTROL) >= 0)
        fexecve(fds.program, arguments, environment);

    worker_message failure = {.kind = MESSAGE_SETUP_FAILED, .setup = {SETUP_EXECUTE, errno}};
    uint8_t packet[MESSAGE_MAX_SIZE];
    (void)send(fds.control, packet, message_encode(packet, &failure), MSG_NOSIGNAL);
    _exit(1);
}

/* The child must not run the caller's signal handlers, so all signals are blocked across the fork.
 * The worker unblocks them once it has its own. */
static pid_t start(char *name, worker_descriptors fds) {
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0) execute(name, fds);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return pid;
}

/* The output goes through a socket, because a pipe holds its lock while it copies. Its two ends
 * cannot work at the same time, which takes about 1.6 times as long. */
static bool open_output(int ends[2]) {
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return false;
    (void)setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){OUTPUT_BUFFER}, sizeof(int));
    return true;
}

/* An empty packet and the end of the channel both read as 0 bytes. To tell them apart we ask for
 * timestamps, which only a packet has. */
static bool open_control(int ends[2]) {
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return false;
    (void)setsockopt(ends[0], SOL_SOCKET, SO_TIMESTAMP, &(int){1}, sizeof(int));
    return true;
}

static bool launch(worker_process *process, char *name, worker_descriptors fds, worker_job *job) {
    int control[2] = {-1, -1};
    socket_packet packet = {.bytes = job, .size = worker_job_size(job)};
    *process = (worker_process){.pid = -1, .output = -1};
    /* If SIGCHLD were inherited as ignored, the exit status would be lost and the pid reused. */
    (void)signal(SIGCHLD, SIG_DFL);
    if (fds.output >= 0 && open_control(control) && packet_send(control[0], &packet, 0)) {
        fds.control = control[1];
        process->pid = start(name, fds);
    }
    process->control = control[0];
    file_close(&control[1]);
    if (process->pid < 0) file_close(&process->control);
    return process->pid > 0;
}

bool launch_worker(worker_process *worker, int program, int input, worker_job *job) {
    static char name[] = SANDBOX_WORKER_NAME;
    int output[2] = {-1, -1};
    (void)open_output(output);
    bool started = launch(worker, name, (worker_descriptors){program, input, output[1], -1}, job);
    file_close(&output[1]);
    if (!started) file_close(&output[0]);
    worker->output = output[0];
    return started;
}

bool launch_unpacker(worker_process *unpacker, int program, int input, int spool, worker_job *job) {
    static char name[] = SANDBOX_UNPACKER_NAME;
    return launch(unpacker, name, (worker_descriptors){program, input, spool, -1}, job);
}

int launch_reap(worker_process *worker) {
    PD_ASSERT(worker->pid > 0); /* kill() would take -1 for every process */
    /* A worker that is already leaving keeps its own status. */
    (void)kill(worker->pid, SIGKILL);
    file_close(&worker->output);
    file_close(&worker->control);
    int status = 0;
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR) continue;
    worker->pid = -1;
    return status;
}
