#include "service/spawner/spawner.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/byte_writer.h"
#include "sandbox/os/packet.h"
#include "sandbox/os/temp_file.h"
#include "sandbox/supervisor/supervisor.h"
#include "service/policy.h"
#include "service/spawner/channel.h"

enum { SPARE_CHILDREN = 16 };

/* The supervisors that may be running. The HTTP process asks for no more than there are workers,
 * but it is not trusted to, and a supervisor lives on for a moment after it has answered. */
typedef struct child_slots {
    pid_t *pids; /* 0 where there never was one */
    size_t count;
} child_slots;

/* NULL if all are taken. */
static pid_t *free_slot(child_slots slots) {
    for (size_t i = 0; i < slots.count; i++)
        if (!slots.pids[i] || waitpid(slots.pids[i], NULL, WNOHANG) != 0) return &slots.pids[i];
    return NULL;
}

static void send_result(int control, decode_result result) {
    send(control, &result, sizeof result, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* The supervisor lets through only codes of small letters, digits and dashes. */
static void list_problem(void *context, const pd_problem *problem) {
    pd_byte_writer *list = context;
    if (strlen(", ") + strlen(problem->code) >= pd_space_left(list)) return;
    pd_write_format(list, "%s%s", list->used ? ", " : "", problem->code);
}

static decode_result supervise(const job_request *job, const int fds[JOB_FDS],
                               const spawner_resources *resources) {
    decode_result result = {0};
    pd_byte_writer problems = pd_byte_writer_over(result.problems, sizeof result.problems);
    sandbox_request request = {.program = resources->program,
                               .input = fds[FD_INPUT],
                               .output = fds[FD_OUTPUT],
                               .cancel = fds[FD_CONTROL],
                               .output_directory = -1,
                               .symbols = resources->symbols,
                               .has_spool_directory = true,
                               .spool_directory = resources->spool_directory,
                               .context = &problems,
                               .problem = list_problem};
    char error[PD_MAX_MESSAGE];
    if (!parse_job_request(job, resources->config, &request.settings, error, sizeof error)) {
        return decode_failure(SANDBOX_BAD_MESSAGE, error);
    }
    result.run = sandbox_run(&request);
    return result;
}

static void take_job(int channel, const socket_packet *packet, const spawner_resources *resources,
                     pid_t *slot) {
    pid_t child = slot ? fork() : -1;
    if (child > 0) *slot = child;
    if (child == 0) {
        close(channel);
        lseek(packet->fds[FD_INPUT], 0, SEEK_SET); /* a displaced decode may have read some */
        fcntl(packet->fds[FD_OUTPUT], F_SETPIPE_SZ, DECODE_BLOCK); /* only for speed */
        send_result(packet->fds[FD_CONTROL], supervise(packet->bytes, packet->fds, resources));
        close(packet->fds[FD_OUTPUT]); /* sooner than our exit would */
        _exit(0);
    }
    if (child < 0) {
        send_result(packet->fds[FD_CONTROL],
                    decode_failure(SANDBOX_CANNOT_START, "the host allows no more processes"));
    }
}

static void send_file(int channel, int directory) {
    int fd = temp_file_nameless(directory);
    socket_packet answer = {&(char){0}, 1, .fd_count = fd >= 0, .fds = {fd}};
    PD_IGNORE(packet_send(channel, &answer, 0)); /* the next receive notices a closed channel */
    packet_close_fds(&answer);
}

void spawner_serve(int channel, spawner_resources *resources) {
    /* Ctrl-C and SIGTERM are for the HTTP process, which still needs us while it drains. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    setpgid(0, 0);
    /* The kernel then reaps our children, and the workers of any that are killed. */
    signal(SIGCHLD, SIG_IGN);
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    child_slots slots = {.count = 2 * (size_t)resources->config->workers + SPARE_CHILDREN};
    slots.pids = calloc(slots.count, sizeof *slots.pids);
    if (!slots.pids || !spawner_policy_enter(resources->config->max_unpacked))
        err(PD_FAILED, "cannot confine the spawner");
    symbol_index_refresh(resources);
    for (;;) {
        job_request job = {0};
        socket_packet packet = {.bytes = &job, .size = sizeof job};
        if (!packet_receive(channel, &packet, MSG_CMSG_CLOEXEC)) break;
        if (packet.size < sizeof job) {
            send_file(channel, resources->spool_directory);
        } else if (packet.fd_count == JOB_FDS) {
            symbol_index_refresh(resources);
            take_job(channel, &packet, resources, free_slot(slots));
        }
        packet_close_fds(&packet);
    }
    wait(NULL); /* for all of them, which see their own channels closed and stop */
    _exit(0);
}
