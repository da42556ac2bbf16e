/* Runs one worker from start to end, and serves its requests. */
#include "sandbox/supervisor/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/bytes.h"
#include "sandbox/os/clock.h"
#include "sandbox/os/files.h"
#include "sandbox/os/packet.h"
#include "sandbox/supervisor/broker.h"
#include "sandbox/supervisor/launch.h"
#include "sandbox/supervisor/relay.h"
#include "sandbox/supervisor/rights.h"
#include "sandbox/supervisor/source.h"
#include "sandbox/supervisor/spool.h"

enum { TICK_MS = 100, PROGRESS_AFTER_MS = 500, PROGRESS_EVERY_MS = 200 };
enum { MAX_FILE_REQUESTS = 1 << 16 };

typedef enum phase {
    STARTING, /* until READY */
    WORKING,
    AWAITING_INPUT, /* in these two, the worker waits for an answer */
    SPOOLING,
    DONE
} phase;

typedef struct supervisor {
    const sandbox_request *request;
    outcome outcome;
    source source;
    spool spool;
    relay relay;
    kallsyms_copy kallsyms;
    worker_process worker;
    phase phase;
    bool spooled;
    bool output_is_stored; /* a pipe may end on a terminal, but a file does not */
    uint32_t file_requests;
    uint64_t bytes_read;
    uint64_t clock_ms, spent_ms, next_progress_ms;
    worker_job job;
    uint8_t buffer[RELAY_PIECE_SIZE];
} supervisor;

static void protocol_broken(supervisor *s, const char *how) {
    outcome_abort(&s->outcome, SANDBOX_BAD_MESSAGE, 0, "the worker %s, and was stopped", how);
}

/* `fd` is -1 to refuse. */
static void answer(supervisor *s, int fd, supervisor_reply content) {
    socket_packet packet = {&content, sizeof content, .fd_count = fd >= 0, .fds = {fd}};
    s->phase = WORKING;
    if (packet_send(s->worker.control, &packet, MSG_DONTWAIT)) return;
    if (errno == EAGAIN)
        protocol_broken(s, "asked without reading the answers");
    else if (errno != EPIPE && errno != ECONNRESET) /* it has died, and its status will say why */
        outcome_abort(&s->outcome, SANDBOX_CANNOT_START, errno, "cannot pass the worker a file");
}

static void send_part(supervisor *s, uint32_t part) {
    if (part == 0 || part > s->job.part_count) {
        protocol_broken(s, "asked for a part that does not exist");
        return;
    }
    int fd = source_open_part(&s->source, s->job.part_numbers[part - 1]);
    answer(s, fd, (supervisor_reply){0});
    file_close(&fd);
}

static void send_symbol_file(supervisor *s, const pd_file_request *file) {
    static const owned_problem too_many = {
        .code = "symbol-request-limit",
        .problem = {.severity = PD_WARNING,
                    .part = PD_MAIN_PART,
                    .count = 1,
                    .message = "symbol files were looked for 65,536 times, which is a fixed "
                               "limit; later modules have no function names"}};
    supervisor_reply content = {0};
    int fd = -1;
    if (s->file_requests < MAX_FILE_REQUESTS)
        fd = broker_find(&s->request->symbols, &s->kallsyms, file, &content);
    else if (s->file_requests == MAX_FILE_REQUESTS)
        PD_IGNORE(outcome_add_problem(&s->outcome, &too_many));
    s->file_requests += s->file_requests <= MAX_FILE_REQUESTS;
    answer(s, fd, content);
    file_close(&fd);
}

static void serve_stream(supervisor *s, const worker_message *message) {
    if (s->job.seekable || s->spooled)
        protocol_broken(s, "treated a file as a stream");
    else if (message->kind == MESSAGE_SPOOL_BYTES)
        PD_IGNORE(spool_append(&s->spool, message->bytes, &s->request->settings, &s->outcome));
    else
        s->phase = message->kind == MESSAGE_SPOOL ? SPOOLING : AWAITING_INPUT;
}

static void serve_working(supervisor *s, const worker_message *message) {
    switch (message->kind) {
    case MESSAGE_PROGRESS: s->bytes_read = message->progress; break;
    case MESSAGE_WAIT:
    case MESSAGE_SPOOL_BYTES:
    case MESSAGE_SPOOL: serve_stream(s, message); break;
    case MESSAGE_PART: send_part(s, message->part); break;
    case MESSAGE_FILE: send_symbol_file(s, &message->file); break;
    case MESSAGE_PROBLEM:
        if (!outcome_add_problem(&s->outcome, &message->problem))
            protocol_broken(s, "reported too many problems");
        break;
    case MESSAGE_DONE:
        s->outcome.result.status = message->status;
        s->phase = DONE;
        break;
    default: protocol_broken(s, "spoke out of turn");
    }
}

static void serve(supervisor *s, const worker_message *message) {
    static const char *const steps[SETUP_STEP_COUNT] = {
        [SETUP_EXECUTE] = "execute the worker",
        [SETUP_LIMITS] = "set resource limits",
        [SETUP_PRIVILEGES] = "drop privileges",
        [SETUP_LANDLOCK] = "apply the Landlock ruleset",
        [SETUP_SECCOMP] = "install the seccomp filter"};
    if (s->phase == WORKING)
        serve_working(s, message);
    else if (s->phase == STARTING && message->kind == MESSAGE_READY)
        s->phase = WORKING;
    else if (s->phase == STARTING && message->kind == MESSAGE_SETUP_FAILED)
        outcome_abort(&s->outcome, SANDBOX_CANNOT_START, message->setup.error,
                      "nothing is decoded without the sandbox, and it cannot %s",
                      steps[message->setup.step]);
    else
        protocol_broken(s, "spoke out of turn");
}

static void read_control(supervisor *s) {
    struct msghdr header = {.msg_iov = &(struct iovec){s->buffer, MESSAGE_MAX_SIZE + 1},
                            .msg_iovlen = 1};
    ssize_t size = recvmsg(s->worker.control, &header, MSG_DONTWAIT);
    bool had_stamp = header.msg_flags & MSG_CTRUNC; /* see open_control */
    worker_message message;
    if (size < 0 && (errno == EINTR || errno == EAGAIN || errno == ECONNRESET)) return;
    if (size < 0 || (size == 0 && !had_stamp))
        file_close(&s->worker.control);
    else if (message_parse(&message, pd_bytes_at(s->buffer, (size_t)size)))
        serve(s, &message);
    else
        protocol_broken(s, "sent a malformed message");
}

static void end_progress(supervisor *s) {
    if (s->request->progress) s->request->progress(s->request->context, 0, 0);
    s->next_progress_ms = UINT64_MAX;
}

static void read_output(supervisor *s) {
    ssize_t size = read(s->worker.output, s->buffer, sizeof s->buffer);
    if (s->next_progress_ms != UINT64_MAX && !s->output_is_stored) end_progress(s);
    if (size > 0)
        relay_piece(&s->relay, pd_bytes_at(s->buffer, (size_t)size));
    else if (size == 0 || errno != EINTR)
        file_close(&s->worker.output);
}

static void spool_input(supervisor *s) {
    ssize_t size = read(s->source.fd, s->buffer, sizeof s->buffer);
    if (size < 0) {
        if (errno != EINTR && errno != EAGAIN)
            outcome_abort(&s->outcome, SANDBOX_CANNOT_READ, errno, "cannot read");
        return;
    }
    pd_bytes bytes = pd_bytes_at(s->buffer, (size_t)size);
    if (!spool_append(&s->spool, bytes, &s->request->settings, &s->outcome)) return;
    s->bytes_read = s->spool.size;
    s->spooled = size == 0;
    if (s->spooled) answer(s, s->spool.fd, (supervisor_reply){.size = s->spool.size});
}

/* One turn of the loop takes a tick at most, unless we were suspended or a pager held up the
 * output. Such waits are not the recording's fault, so they do not count towards the time limit. */
static void update_clock(supervisor *s) {
    const sandbox_request *request = s->request;
    uint64_t now = clock_microseconds() / 1000;
    s->spent_ms += pd_min(now - s->clock_ms, 2 * TICK_MS);
    s->clock_ms = now;
    if (s->spent_ms >= request->settings.max_time_ms)
        outcome_abort(&s->outcome, SANDBOX_TIME_LIMIT, 0,
                      "stopped at the time limit of %g s; --max-time raises it",
                      (double)request->settings.max_time_ms / 1000);
    if (request->progress && s->spent_ms >= s->next_progress_ms) {
        request->progress(request->context, s->bytes_read, s->source.size);
        s->next_progress_ms = s->spent_ms + PROGRESS_EVERY_MS;
    }
}

static void poll_once(supervisor *s) {
    enum { CANCEL, CONTROL, OUTPUT, INPUT, COUNT };
    bool needs_input = s->phase == AWAITING_INPUT || s->phase == SPOOLING;
    struct pollfd watched[COUNT] = {[CANCEL] = {s->request->cancel, POLLIN | POLLRDHUP, 0},
                                    [CONTROL] = {s->worker.control, POLLIN, 0},
                                    [OUTPUT] = {s->worker.output, POLLIN, 0},
                                    [INPUT] = {needs_input ? s->source.fd : -1, POLLIN, 0}};
    bool has_idle_work = s->kallsyms.source >= 0 && s->phase == WORKING;
    uint64_t wait_ms =
        pd_min(has_idle_work ? 0 : TICK_MS, s->request->settings.max_time_ms - s->spent_ms);
    if (poll(watched, COUNT, (int)wait_ms) < 0 && errno != EINTR)
        outcome_abort(&s->outcome, SANDBOX_CANNOT_START, errno, "cannot watch the worker");
    else if (watched[CANCEL].revents)
        outcome_abort(&s->outcome, SANDBOX_CANCELLED, 0, "cancelled");
    else if (watched[CONTROL].revents)
        read_control(s);
    else if (watched[OUTPUT].revents)
        read_output(s);
    else if (watched[INPUT].revents && s->phase == SPOOLING)
        spool_input(s);
    else if (watched[INPUT].revents)
        answer(s, -1, (supervisor_reply){0});
    else if (has_idle_work)
        machine_kallsyms_step(&s->kallsyms);
}

static void classify_exit(supervisor *s, int status) {
    static const char bug[] = "This is a bug in perfdecode, and the sandbox contained it";
    outcome *o = &s->outcome;
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    o->result.signal = number;
    if (number == SIGSYS)
        outcome_abort(o, SANDBOX_VIOLATION, 0, "the worker made a forbidden system call. %s", bug);
    else if (number == SIGXCPU)
        outcome_abort(o, SANDBOX_TIME_LIMIT, 0,
                      "stopped at the limit on processor time; see --max-time and ulimit -t");
    else if (number == SIGKILL || number == SIGTERM)
        outcome_abort(o, SANDBOX_CRASHED, 0,
                      "the worker was killed from outside, perhaps for want of memory");
    else if (s->phase == STARTING)
        outcome_abort(o, SANDBOX_CANNOT_START, 0, "the worker ended before its sandbox was ready");
    else if (number)
        outcome_abort(o, SANDBOX_CRASHED, 0, "the worker crashed (%s). %s", strsignal(number), bug);
    else if (s->phase != DONE || WEXITSTATUS(status) != 0)
        outcome_abort(o, SANDBOX_CRASHED, 0, "the worker left with no verdict. %s", bug);
}

static void supervise(supervisor *s) {
    const sandbox_request *request = s->request;
    s->job.library_job = request->settings.job;
    memset(s->job.library_job.input_name, 0, PD_MAX_PATH); /* the relay adds it to a verdict */
    s->job.max_time_ms = request->settings.max_time_ms;
    s->job.wants_progress = request->progress != NULL;
    s->job.has_symbol_sources =
        request->symbols.directory_count || request->symbols.has_kallsyms || request->symbols.local;
    uint64_t *seed = &s->job.library_job.options.seed;
    if (getrandom(seed, sizeof *seed, 0) != sizeof *seed ||
        !launch_worker(&s->worker, request->program, s->source.fd, &s->job)) {
        outcome_abort(&s->outcome, SANDBOX_CANNOT_START, errno, "cannot start the worker");
        return;
    }
    if (request->symbols.local && !request->symbols.has_kallsyms)
        machine_kallsyms_begin(&s->kallsyms);
    struct stat output;
    s->output_is_stored = fstat(request->output, &output) == 0 && S_ISREG(output.st_mode);
    if (!s->job.seekable) spool_open(&s->spool);
    if (!rights_give_up(request, s->source.directory, s->worker.pid))
        outcome_abort(
            &s->outcome, SANDBOX_CANNOT_START, errno,
            "nothing is decoded without the sandbox, and it cannot confine the supervisor");
    s->clock_ms = clock_microseconds() / 1000;
    s->next_progress_ms = PROGRESS_AFTER_MS;
    /* The worker may not close either socket, so they end only when it exits. */
    while (!outcome_is_aborted(&s->outcome) && (s->worker.control >= 0 || s->worker.output >= 0)) {
        poll_once(s);
        update_clock(s);
    }
    end_progress(s);
    int status = launch_reap(&s->worker);
    if (!outcome_is_aborted(&s->outcome)) classify_exit(s, status);
}

static sandbox_result refuse(const sandbox_request *request, outcome *o) {
    relay verdict;
    relay_open(&verdict, request, o);
    relay_close(&verdict);
    return outcome_deliver(o, request);
}

sandbox_result sandbox_refuse(const sandbox_request *request, int error, const char *message) {
    outcome o = {0};
    outcome_abort(&o, SANDBOX_CANNOT_READ, 0, "%s", message);
    o.result.error = error;
    return refuse(request, &o);
}

sandbox_result sandbox_run(const sandbox_request *request) {
    supervisor *s = calloc(1, sizeof *s);
    if (!s) {
        outcome o = {0};
        outcome_abort(&o, SANDBOX_CANNOT_START, ENOMEM, "cannot start the worker");
        return refuse(request, &o);
    }
    s->request = request;
    s->spool.fd = -1;
    s->kallsyms = (kallsyms_copy){-1, -1};
    relay_open(&s->relay, request, &s->outcome);
    PD_IGNORE(source_open(&s->source, &s->job, request->input, &s->outcome));
    if (!outcome_is_aborted(&s->outcome)) supervise(s);
    source_close(&s->source);
    file_close(&s->spool.fd);
    machine_kallsyms_close(&s->kallsyms);
    relay_close(&s->relay);
    sandbox_result result = outcome_deliver(&s->outcome, request);
    free(s);
    return result;
}
