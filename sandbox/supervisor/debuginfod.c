#include "sandbox/supervisor/debuginfod.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/byte_writer.h"
#include "common/escape.h"
#include "sandbox/os/files.h"
#include "sandbox/os/packet.h"

/* A server that does not answer takes 90 seconds each time. */
enum { MOST_FAILURES = 3, CHANNEL = 3, SHORTER_ID = 16 };

typedef struct question {
    pd_build_id id;
    uint32_t candidate;
} question;

typedef struct answer {
    char trouble[200]; /* empty if there was none */
} answer;

static _Noreturn void become_client(int output, const char *what, const char *id) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(output, STDERR_FILENO) >= 0)
        execlp("debuginfod-find", "debuginfod-find", what, id, (char *)NULL);
    dprintf(output, "it cannot be run (%s); install the package debuginfod\n",
            errno == ENOENT ? "not found" : "refused");
    _exit(1);
}

/* Gives the last line that the client prints: the file's path if it succeeds, and else why not. */
static bool run_client(const char *what, const char *id, char line[PATH_MAX]) {
    int ends[2], status = 1;
    (void)snprintf(line, PATH_MAX, "it failed without a word");
    if (pipe2(ends, O_CLOEXEC) != 0) return false;
    pid_t client = fork();
    if (client == 0) become_client(ends[1], what, id);
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    while (output && fgets(line, PATH_MAX, output)) line[strcspn(line, "\n")] = 0;
    if (output) (void)fclose(output);
    return client > 0 && waitpid(client, &status, 0) == client && status == 0;
}

static int fetch(const question *asked, answer *given) {
    static const char *const kinds[] = {"debuginfo", "executable"};
    static const uint8_t zeros[PD_MAX_BUILD_ID - SHORTER_ID];
    bool is_shorter =
        asked->id.padded && !memcmp(asked->id.bytes + SHORTER_ID, zeros, sizeof zeros);
    char id[2 * PD_MAX_BUILD_ID + 1] = "", line[PATH_MAX];
    pd_byte_writer w = pd_byte_writer_over(id, sizeof id - 1);
    pd_write_hex(&w,
                 pd_bytes_at(asked->id.bytes,
                             pd_clamp(asked->id.size, is_shorter ? SHORTER_ID : PD_MAX_BUILD_ID)));

    for (uint32_t i = 0, found = 0; i < PD_COUNT_OF(kinds) && w.used; i++) {
        if (run_client(kinds[i], id, line)) {
            if (found++ == asked->candidate) return open(line, O_RDONLY | O_CLOEXEC);
        } else if (!strstr(line, "No such file or directory")) {
            pd_escape_into(given->trouble, sizeof given->trouble, pd_string(line));
            break;
        }
    }
    return -1;
}

static _Noreturn void serve(int channel) {
    static const int callers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < PD_COUNT_OF(callers); i++) (void)signal(callers[i], SIG_DFL);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) != 0 || dup2(channel, CHANNEL) < 0 ||
        fcntl(CHANNEL, F_SETFD, FD_CLOEXEC) != 0)
        _exit(1);
    closefrom(CHANNEL + 1);
    (void)setenv("LC_ALL", "C", 1);
    (void)unsetenv("DEBUGINFOD_PROGRESS");
    question asked;
    for (int failures = 0; recv(CHANNEL, &asked, sizeof asked, 0) == sizeof asked;) {
        answer given = {""};
        int fd = failures < MOST_FAILURES ? fetch(&asked, &given) : -1;
        if (*given.trouble && failures++) *given.trouble = 0; /* it has been told once */
        socket_packet packet = {&given, sizeof given, .fd_count = fd >= 0, .fds = {fd}};
        PD_IGNORE(packet_send(CHANNEL, &packet, 0));
        file_close(&fd);
    }
    _exit(0);
}

bool debuginfod_start(worker_process *fetcher) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return false;
    *fetcher = (worker_process){.pid = fork(), .output = -1, .control = ends[0]};
    if (fetcher->pid == 0) serve(ends[1]);
    file_close(&ends[1]);
    if (fetcher->pid < 0) file_close(&fetcher->control);
    return fetcher->pid > 0;
}

bool debuginfod_ask(const worker_process *fetcher, const pd_file_request *request) {
    question asked = {request->build_id, request->candidate};
    return request->kind == PD_FILE_ELF && fetcher->control >= 0 &&
           send(fetcher->control, &asked, sizeof asked, MSG_NOSIGNAL) == sizeof asked;
}

int debuginfod_take_answer(const worker_process *fetcher, outcome *o) {
    answer given = {""};
    socket_packet packet = {.bytes = &given, .size = sizeof given};
    if (!packet_receive(fetcher->control, &packet, MSG_CMSG_CLOEXEC)) return -1;
    if (*given.trouble) {
        owned_problem warning = {
            .code = "debuginfod-failed",
            .problem = {.severity = PD_WARNING, .part = PD_MAIN_PART, .count = 1}};
        (void)snprintf(warning.problem.message, PD_MAX_MESSAGE, "debuginfod-find gave no file: %s",
                       given.trouble);
        PD_IGNORE(outcome_add_problem(o, &warning));
    }
    return packet.fd_count ? packet.fds[0] : -1;
}
