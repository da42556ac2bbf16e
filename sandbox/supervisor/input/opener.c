#include "sandbox/supervisor/input/opener.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sandbox/os/files.h"
#include "sandbox/os/packet.h"

typedef struct question {
    enum { NEXT_INPUT, PART, END_UNPACKER } kind;
    uint32_t part;
} question;

static child opener;

/* `fd` may be -1. */
static void tell(int channel, void *bytes, size_t size, int fd) {
    if (!packet_send(channel, &(socket_packet){bytes, size, .fd_count = fd >= 0, .fds = {fd}}, 0))
        _exit(1);
}

/* Of all that it hands over, the opener keeps only the directory, to open parts in. */
static void hand_over(int channel, const sandbox_request *request, size_t number, held_input *in) {
    outcome o = {0};
    input_open(in, request, number, &o);
    if (!outcome_is_aborted(&o)) input_prepare_for_archive(in, request, &o);
    in->unpacking.child.outcome = NULL;
    tell(channel, &o.result, sizeof o.result, -1);
    tell(channel, in, sizeof *in, -1);
    int *fd;
    for (size_t i = 0; (fd = input_descriptor(in, i)); i++) {
        if (*fd >= 0) tell(channel, &i, sizeof i, *fd);
        if (fd != &in->source.directory) file_close(fd);
    }
}

static void serve(int channel, const sandbox_request *request) {
    static const int callers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < PD_COUNT_OF(callers); i++) (void)signal(callers[i], SIG_IGN);
    static held_input in;
    size_t number = 0;
    for (question asked;
         TEMP_FAILURE_RETRY(recv(channel, &asked, sizeof asked, 0)) == sizeof asked;) {
        int status = 0, fd = -1;
        if (asked.kind == NEXT_INPUT && number + 1 < request->input_count) {
            if (number) input_close(&in);
            hand_over(channel, request, ++number, &in);
            continue;
        }
        if (asked.kind == END_UNPACKER) status = child_end(&in.unpacking.child);
        if (asked.kind == PART && in.described.is_directory)
            fd = source_open_part(&in.source, asked.part);
        tell(channel, &status, sizeof status, fd);
        file_close(&fd);
    }
}

void opener_start(const sandbox_request *request, outcome *o) {
    opener = (child){"opener", o, .control = -1};
    if (!child_fork(&opener, serve, request))
        outcome_abort(o, SANDBOX_CANNOT_START, errno, "cannot start a process to open the inputs");
}

static bool has_failed(void) {
    return outcome_abort(opener.outcome, SANDBOX_CANNOT_START, errno,
                         "the process that opens the inputs gave no answer");
}

/* `fd` may be NULL, if none comes with the answer. */
static bool hear(void *bytes, size_t size, int *fd) {
    socket_packet packet = {.bytes = bytes, .size = size};
    errno = 0;
    if (!packet_receive(opener.control, &packet, MSG_CMSG_CLOEXEC) || packet.size != size)
        return has_failed();
    if (fd) *fd = packet.fd_count ? packet.fds[0] : -1;
    return true;
}

static bool ask(question asked, void *bytes, size_t size, int *fd) {
    return send(opener.control, &asked, sizeof asked, MSG_NOSIGNAL) == sizeof asked
               ? hear(bytes, size, fd)
               : has_failed();
}

static int end_unpacker(void) {
    int status = 0;
    (void)ask((question){.kind = END_UNPACKER}, &status, sizeof status, NULL);
    return status;
}

int opener_part(uint32_t number) {
    int status, fd = -1;
    (void)ask((question){PART, number}, &status, sizeof status, &fd);
    return fd;
}

void opener_next(held_input *in) {
    static held_input next;
    sandbox_result result = {0};
    input_close(in);
    if (!ask((question){.kind = NEXT_INPUT}, &result, sizeof result, NULL) ||
        !hear(&next, sizeof next, NULL))
        return;
    int *fd;
    for (size_t i = 0, told; (fd = input_descriptor(&next, i)); i++) {
        if (*fd < 0) continue;
        if (!hear(&told, sizeof told, fd)) return;
        if (*fd < 0) { /* the kernel drops a descriptor that there is no room for */
            outcome_abort(opener.outcome, SANDBOX_CANNOT_START, EMFILE,
                          "cannot take the next input");
            return;
        }
    }
    next.unpacking.archive = next.described.seekable ? next.source.fd : next.spool.fd;
    next.unpacking.child =
        (child){"unpacker", opener.outcome, .control = next.unpacking.child.control,
                .end_elsewhere = end_unpacker};
    *in = next;
    if (result.ending != SANDBOX_FINISHED) opener.outcome->result = result;
}
