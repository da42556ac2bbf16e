#include "service/spawner.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/byte_writer.h"
#include "sandbox/os/files.h"

/* A message is a job request with these three descriptors, or else a request for a file. */
enum { FD_INPUT, FD_OUTPUT, FD_CONTROL, JOB_FDS };

enum { FILES_IN_STOCK = 32 };

typedef struct parcel {
    void *bytes;
    size_t size;
    size_t fd_count;
    int fds[JOB_FDS];
} parcel;

static bool send_parcel(int channel, const parcel *item) {
    _Alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof item->fds)] = {0};
    struct msghdr header = {.msg_iov = &(struct iovec){item->bytes, item->size}, .msg_iovlen = 1};
    size_t size = item->fd_count * sizeof(int);
    if (size > 0) {
        header.msg_control = rights;
        header.msg_controllen = CMSG_SPACE(size);
        struct cmsghdr *part = CMSG_FIRSTHDR(&header);
        part->cmsg_len = CMSG_LEN(size);
        part->cmsg_level = SOL_SOCKET;
        part->cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(part), item->fds, size);
    }
    return sendmsg(channel, &header, MSG_NOSIGNAL) > 0;
}

/* Fills in all but `bytes`. False once the other side has gone. */
static bool receive_parcel(int channel, parcel *item) {
    /* With no padding, since the kernel would put a fourth descriptor there. */
    _Alignas(struct cmsghdr) char rights[CMSG_LEN(sizeof item->fds)];
    struct msghdr header = {.msg_iov = &(struct iovec){item->bytes, item->size},
                            .msg_iovlen = 1,
                            .msg_control = rights,
                            .msg_controllen = sizeof rights};
    ssize_t count = recvmsg(channel, &header, MSG_CMSG_CLOEXEC);
    if (count <= 0) return false;
    const struct cmsghdr *part = CMSG_FIRSTHDR(&header);
    item->size = (size_t)count;
    item->fd_count = part ? (part->cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
    if (part) memcpy(item->fds, CMSG_DATA(part), item->fd_count * sizeof(int));
    return true;
}

static void close_fds(parcel *item) {
    for (size_t i = 0; i < item->fd_count; i++) file_close(&item->fds[i]);
}

int make_unlinked_file(int directory) {
    if (directory < 0) return memfd_create("perfdecode-spool", MFD_CLOEXEC);
    int fd = openat(directory, ".", O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0 || errno != EOPNOTSUPP) return fd;

    /* As on the overlay file system of a container, before Linux 6.10. */
    uint64_t number;
    char name[32];
    if (getrandom(&number, sizeof number, 0) != sizeof number) return -1;
    snprintf(name, sizeof name, ".perfdecode-%" PRIx64, number);
    fd = openat(directory, name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0 && unlinkat(directory, name, 0) != 0) file_close(&fd);
    return fd;
}

decode_result decode_failure(sandbox_ending ending, const char *message) {
    decode_result result = {.run = {.status = PD_FAILED, .ending = ending}};
    snprintf(result.run.code, sizeof result.run.code, "%s", sandbox_ending_name(ending));
    snprintf(result.run.message, sizeof result.run.message, "%s", message);
    return result;
}

static void tell(int control, decode_result result) {
    send(control, &result, sizeof result, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* The supervisor lets through only codes of small letters, digits and dashes. */
static void list_problem(void *context, const pd_problem *problem) {
    pd_byte_writer *list = context;
    if (strlen(", ") + strlen(problem->code) >= pd_space_left(list)) return;
    pd_write_format(list, "%s%s", list->used ? ", " : "", problem->code);
}

static decode_result supervise(const job_request *job, const int fds[JOB_FDS],
                               const spawner_means *means) {
    decode_result result = {0};
    pd_byte_writer problems = pd_byte_writer_over(result.problems, sizeof result.problems);
    sandbox_request request = {.program = means->program,
                               .input = fds[FD_INPUT],
                               .output = fds[FD_OUTPUT],
                               .cancel = fds[FD_CONTROL],
                               .symbols = means->symbols,
                               .context = &problems,
                               .problem = list_problem};
    char error[PD_MAX_MESSAGE];
    if (!parse_job_request(job, means->config, &request.settings, error, sizeof error)) {
        return decode_failure(SANDBOX_BAD_MESSAGE, error);
    }
    result.run = sandbox_run(&request);
    return result;
}

static void take_job(int channel, const parcel *item, const spawner_means *means) {
    pid_t child = fork();
    if (child == 0) {
        close(channel);
        fcntl(item->fds[FD_OUTPUT], F_SETPIPE_SZ, DECODE_BLOCK); /* only for speed */
        tell(item->fds[FD_CONTROL], supervise(item->bytes, item->fds, means));
        close(item->fds[FD_OUTPUT]); /* sooner than our exit would */
        _exit(0);
    }
    if (child < 0) {
        tell(item->fds[FD_CONTROL],
             decode_failure(SANDBOX_CANNOT_START, "the host allows no more processes"));
    }
}

static void give_file(int channel, int directory) {
    int fd = make_unlinked_file(directory);
    parcel answer = {&(char){0}, 1, .fd_count = fd >= 0, .fds = {fd}};
    send_parcel(channel, &answer);
    close_fds(&answer);
}

void spawner_serve(int channel, const spawner_means *means) {
    /* Ctrl-C and SIGTERM are for the HTTP process, which still needs us while it drains. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    setpgid(0, 0);
    /* The kernel then reaps our children, and the workers of any that are killed. */
    signal(SIGCHLD, SIG_IGN);
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    for (;;) {
        job_request job = {0};
        parcel item = {.bytes = &job, .size = sizeof job};
        if (!receive_parcel(channel, &item)) break;
        if (item.size < sizeof job) {
            give_file(channel, means->spool_directory);
        } else if (item.fd_count == JOB_FDS) {
            take_job(channel, &item, means);
        }
        close_fds(&item);
    }
    wait(NULL); /* for all of them, which see their own channels closed and stop */
    _exit(0);
}

static bool ask_for_file(int channel) {
    return send_parcel(channel, &(parcel){.bytes = &(char){0}, .size = 1});
}

void spawner_stock_files(int channel) {
    for (int i = 0; i < FILES_IN_STOCK; i++) ask_for_file(channel);
}

int spawner_make_file(int channel) {
    parcel item = {.bytes = &(char){0}, .size = 1};
    bool given = ask_for_file(channel) && receive_parcel(channel, &item) && item.fd_count;
    return given ? item.fds[0] : -1;
}

bool decode_start(int channel, const job_request *job, int input, decode *started) {
    int output[2] = {-1, -1}, control[2] = {-1, -1};
    bool sent =
        pipe2(output, O_CLOEXEC) == 0 &&
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control) == 0 &&
        send_parcel(channel,
                    &(parcel){(void *)job, sizeof *job, JOB_FDS, {input, output[1], control[1]}});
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
