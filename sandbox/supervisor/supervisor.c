/* Runs one worker from start to end, and serves its requests. */
#include "sandbox/supervisor/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/bytes.h"
#include "common/file_kinds.h"
#include "common/ledger.h"
#include "job/quantities.h"
#include "sandbox/os/clock.h"
#include "sandbox/os/files.h"
#include "sandbox/supervisor/input/source.h"
#include "sandbox/supervisor/output/relay.h"
#include "sandbox/supervisor/symbols/symbol_requests.h"

enum { TICK_MS = 100, PROGRESS_AFTER_MS = 500, PROGRESS_EVERY_MS = 200 };

/* Below this size, starting a thread takes longer than it saves. */
enum { LARGE_INPUT = 2 << 20 };

/* While SPOOLING, the worker waits for its answer. */
typedef enum phase { WORKING, SPOOLING, DONE } phase;

typedef struct worker_input {
    source source;
    spool spool;
    bool spooled;
    unpacking unpacking; /* open if it may be an archive */
    worker_job job;
} worker_input;

typedef struct supervisor {
    const sandbox_request *request;
    outcome outcome;
    worker_input inputs[2];
    size_t input_count;
    worker_input *input; /* the one that the worker is reading */
    relay relay;
    symbol_requests symbols;
    unpacking *unpacking; /* that the worker waits for, or NULL */
    child worker;
    int output; /* our end of the worker's; -1 once closed */
    uint64_t requests, progress_messages, bytes_carried; /* for is_within_quota */
    phase phase;
    bool output_is_stored; /* a pipe may end on a terminal, but a file does not */
    uint64_t bytes_read;
    uint64_t clock_ms, spent_ms, next_progress_ms;
    uint8_t buffer[RELAY_PIECE_SIZE];
} supervisor;

static supervisor the_run;

/* `fd` is -1 to refuse. */
static void answer(supervisor *s, int fd, supervisor_reply content) {
    s->phase = WORKING;
    child_answer(&s->worker, fd, content);
}

static uint64_t bytes_arrived(const supervisor *s) {
    uint64_t bytes = 0;
    for (const worker_input *input = s->inputs; input <= s->input; input++)
        bytes = pd_add_capped(bytes, source_arrived(&input->source));
    return bytes;
}

static void send_part(supervisor *s, uint32_t part) {
    if (part == 0 || part > s->input->job.part_count) {
        child_broke_protocol(&s->worker, "asked for a part that does not exist");
        return;
    }
    int fd = source_open_part(&s->input->source, s->input->job.part_numbers[part - 1]);
    answer(s, fd, (supervisor_reply){0});
    file_close(&fd);
}

static void await_unpacking(supervisor *s, unpacking *u) {
    s->unpacking = u;
    if (!u) return;
    unpacking_step(u);
    if (!u->is_done || outcome_is_aborted(&s->outcome)) return;
    s->unpacking = NULL;
    answer(s, u->spool.fd, (supervisor_reply){.size = u->spool.size});
}

/* The channel of the unpacker or the fetcher that the worker waits for, or -1. */
static int awaited_channel(const supervisor *s) {
    if (s->unpacking) return s->unpacking->child.control;
    return s->symbols.is_fetching ? s->symbols.fetcher.control : -1;
}

static void send_unpacked(supervisor *s) {
    if (s->input->unpacking.is_open && (s->input->job.seekable || s->input->spooled))
        await_unpacking(s, &s->input->unpacking);
    else
        answer(s, -1, (supervisor_reply){0});
}

static void send_next_input(supervisor *s) {
    if (s->input == &s->inputs[s->input_count - 1]) {
        child_broke_protocol(&s->worker, "asked for an input that does not exist");
        return;
    }
    worker_input *next = ++s->input;
    s->bytes_read = 0;
    symbol_requests_take_directory(&s->symbols, next->source.directory);
    child_send(&s->worker, next->source.fd, &next->job, worker_job_size(&next->job));
}

static void serve_stream(supervisor *s, const worker_message *message) {
    if (s->input->job.seekable || s->input->spooled)
        child_broke_protocol(&s->worker, "treated a file as a stream");
    else if (message->kind == MESSAGE_SPOOL_BYTES)
        PD_IGNORE(
            spool_append(&s->input->spool, message->bytes, &s->request->settings, &s->outcome));
    else if (message->kind == MESSAGE_SPOOL)
        s->phase = SPOOLING;
    else
        answer(s, -1, (supervisor_reply){.has_failed = s->input->source.error != 0});
}

static void end_progress(supervisor *s) {
    if (s->request->progress) s->request->progress(s->request->context, 0, 0);
    s->next_progress_ms = UINT64_MAX;
}

static void serve(supervisor *s, const worker_message *message) {
    switch (message->kind) {
    case MESSAGE_PROGRESS: s->bytes_read = message->progress; break;
    case MESSAGE_WAIT:
    case MESSAGE_SPOOL_BYTES:
    case MESSAGE_SPOOL: serve_stream(s, message); break;
    case MESSAGE_UNPACK: send_unpacked(s); break;
    case MESSAGE_NEXT_INPUT: send_next_input(s); break;
    case MESSAGE_PART: send_part(s, message->part); break;
    case MESSAGE_FILE: await_unpacking(s, symbol_requests_take(&s->symbols, &message->file)); break;
    case MESSAGE_PROBLEM:
        if (!outcome_add_problem(&s->outcome, &message->problem))
            child_broke_protocol(&s->worker, "reported too many problems");
        break;
    case MESSAGE_DONE:
        s->outcome.result.status = message->status;
        s->phase = DONE;
        break;
    default: child_broke_protocol(&s->worker, "spoke out of turn");
    }
}

/* A worker that has been taken over must not keep the supervisor opening files or answering for
 * nothing. So its messages may grow only with its input. A sound worker stays far below that. */
static bool is_within_quota(supervisor *s, const worker_message *message) {
    enum { FREE_REQUESTS = 1 << 16, BYTES_PER_REQUEST = 256, MAX_PROGRESS_MESSAGES = 1 << 26 };
    /* A recording can name any number of modules. So symbol_requests.c counts these, and past its
     * limit refuses the file without ending the run. */
    if (message->kind == MESSAGE_FILE) return true;
    /* These grow with what an archive unpacks to, and with each reading of it. */
    if (message->kind == MESSAGE_PROGRESS) return ++s->progress_messages <= MAX_PROGRESS_MESSAGES;
    if (message->kind == MESSAGE_SPOOL_BYTES) s->bytes_carried += message->bytes.size;
    uint64_t bytes = pd_add_capped(bytes_arrived(s), s->bytes_carried);
    return ++s->requests <= FREE_REQUESTS + bytes / BYTES_PER_REQUEST;
}

static void read_control(supervisor *s) {
    worker_message message;
    if (!child_receive(&s->worker, &message)) return;
    if (s->phase != WORKING || awaited_channel(s) >= 0)
        child_broke_protocol(&s->worker, "spoke out of turn");
    else if (!is_within_quota(s, &message))
        child_broke_protocol(&s->worker, "made more requests than its input can need");
    else
        serve(s, &message);
}

static void read_output(supervisor *s) {
    ssize_t size = read(s->output, s->buffer, sizeof s->buffer);
    if (s->next_progress_ms != UINT64_MAX && !s->output_is_stored) end_progress(s);
    s->relay.input_size = bytes_arrived(s);
    if (size > 0)
        relay_piece(&s->relay, pd_bytes_at(s->buffer, (size_t)size));
    else if (size == 0 || errno != EINTR)
        file_close(&s->output);
}

static void spool_input(supervisor *s) {
    ssize_t size = read(s->input->source.fd, s->buffer, sizeof s->buffer);
    int error = size < 0 ? errno : size == 0 ? s->input->source.error : 0;
    if (error && error != EINTR)
        outcome_abort(&s->outcome, SANDBOX_CANNOT_READ, error, "cannot read");
    if (error) return;
    pd_bytes bytes = pd_bytes_at(s->buffer, (size_t)size);
    if (!spool_append(&s->input->spool, bytes, &s->request->settings, &s->outcome)) return;
    s->bytes_read = s->input->spool.size;
    s->input->spooled = size == 0;
    if (s->input->spooled)
        answer(s, s->input->spool.fd, (supervisor_reply){.size = s->input->spool.size});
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
        const unpacking *u = &s->input->unpacking;
        bool is_unpacking = u->has_begun && !u->is_done;
        request->progress(request->context, is_unpacking ? u->bytes_read : s->bytes_read,
                          u->is_done ? u->spool.size : s->input->source.size);
        s->next_progress_ms = s->spent_ms + PROGRESS_EVERY_MS;
    }
}

static void poll_once(supervisor *s) {
    enum { CANCEL, CONTROL, OUTPUT, INPUT, AWAITED, PUMP, COUNT };
    source *input = &s->input->source;
    struct pollfd watched[COUNT] = {[CANCEL] = {s->request->cancel, POLLIN | POLLRDHUP, 0},
                                    [CONTROL] = {s->worker.control, POLLIN, 0},
                                    [OUTPUT] = {s->output, POLLIN, 0},
                                    [INPUT] = {s->phase == SPOOLING ? input->fd : -1, POLLIN, 0},
                                    [AWAITED] = {awaited_channel(s), POLLIN, 0},
                                    [PUMP] = source_awaited(input)};
    bool has_idle_work = s->symbols.kallsyms.source >= 0 && s->phase == WORKING;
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
    else if (watched[INPUT].revents)
        spool_input(s);
    else if (watched[AWAITED].revents && s->unpacking)
        await_unpacking(s, s->unpacking);
    else if (watched[AWAITED].revents)
        symbol_requests_end_fetch(&s->symbols);
    else if (has_idle_work)
        machine_kallsyms_step(&s->symbols.kallsyms);
    if (watched[PUMP].revents) source_pump(input);
}

/* The worker cannot tell that two parts are one file, and would let each earn an allowance. So for
 * such a directory the supervisor keeps the ledger, and gives the worker what is left of it. */
static bool charge_repeated_parts(supervisor *s, pd_limits *limits) {
    pd_ledger ledger = {0};
    uint64_t repeated = 0;
    for (size_t i = 0; i < s->input_count; i++) {
        ledger.arrived = pd_add_capped(ledger.arrived, source_arrived(&s->inputs[i].source));
        repeated = pd_add_capped(repeated, s->inputs[i].source.repeated);
    }
    if (!repeated) return true;
    uint64_t allowed = pd_ledger_allowance(&ledger, limits);
    if (repeated >= allowed)
        return outcome_abort(&s->outcome, SANDBOX_EXPANSION_LIMIT, 0,
                             "parts that are links to other parts expand past the limit of %s; "
                             "raise it with --max-expansion",
                             quantity_show_size(allowed).text);
    limits->max_expansion = allowed - repeated;
    limits->expansion_ratio = 0;
    return true;
}

/* The thread only decompresses. check does little else, so it would only wait for the thread. The
 * recording in an archive cannot be seen from here, and may be compressed. */
static bool wants_second_thread(supervisor *s) {
    if (!s->request->may_use_two_cores || s->request->settings.job.command == PD_COMMAND_CHECK)
        return false;
    for (size_t i = 0; i < s->input_count; i++) {
        const source *input = &s->inputs[i].source;
        if (input->size < LARGE_INPUT) continue;
        ssize_t size = pread(input->fd, s->buffer, sizeof s->buffer, (off_t)input->start);
        pd_bytes start = pd_bytes_at(s->buffer, size < 0 ? 0 : (size_t)size);
        if (pd_announces_compression(start) || pd_may_be_archive(start)) return true;
    }
    return false;
}

/* The output goes through a socket, because a pipe holds its lock while it copies. Its two ends
 * cannot work at the same time, which takes about 1.6 times as long. */
static bool launch_worker(supervisor *s) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return false;
    (void)setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){1 << 20}, sizeof(int));
    s->output = ends[0];
    child_files files = {s->request->program, s->input->source.fd, ends[1]};
    bool started = child_launch(&s->worker, SANDBOX_WORKER_NAME, files, &s->input->job);
    file_close(&ends[1]);
    return started;
}

static void start_worker(supervisor *s) {
    const sandbox_request *request = s->request;
    worker_job *job = &s->input->job;
    job->library_job = request->settings.job;
    _Static_assert(sizeof job->settings == sizeof request->settings.named, "all are sent");
    memcpy(job->settings, request->settings.named, sizeof job->settings);
    memset(job->library_job.input_name, 0, PD_MAX_PATH); /* the relay adds it to a verdict */
    if (!charge_repeated_parts(s, &job->library_job.options.limits)) return;
    job->max_time_ms = request->settings.max_time_ms;
    job->wants_progress = s->inputs[1].job.wants_progress = request->progress != NULL;
    job->has_symbol_sources =
        symbol_requests_has_sources(&s->symbols) || s->inputs[1].job.is_directory;
    job->has_next_input = request->compares;
    job->wants_second_thread = wants_second_thread(s);
    uint64_t *seed = &job->library_job.options.seed;
    if (getrandom(seed, sizeof *seed, 0) != sizeof *seed || !launch_worker(s))
        outcome_abort(&s->outcome, SANDBOX_CANNOT_START, errno, "cannot start the worker");
}

/* A stream is unpacked from its spooled copy. */
static void prepare_for_archive(supervisor *s, worker_input *input) {
    const worker_job *job = &input->job;
    if (!job->seekable) spool_open(&input->spool, s->request);
    int fd = job->seekable ? input->source.fd : input->spool.fd;
    if (job->seekable ? !job->is_directory && unpacking_may_be_needed(fd, job->input_start)
                      : fd >= 0)
        unpacking_open(&input->unpacking, s->request, fd, job->input_start, "perf.data",
                       &s->outcome);
}

static void give_up_rights(supervisor *s) {
    _Static_assert(MAX_SYMBOL_BUNDLES + 4 <= RIGHTS_MAX_CHILDREN, "every child can be killed");
    pid_t children[RIGHTS_MAX_CHILDREN];
    int directories[] = {-1, -1};
    for (size_t i = 0; i < s->input_count; i++) directories[i] = s->inputs[i].source.directory;
    if (!rights_give_up(s->request, directories, children, children_list(children)))
        outcome_abort(
            &s->outcome, SANDBOX_CANNOT_START, errno,
            "nothing is decoded without the sandbox, and it cannot confine the supervisor");
}

static void supervise(supervisor *s) {
    if (!outcome_is_aborted(&s->outcome)) start_worker(s);
    if (outcome_is_aborted(&s->outcome)) return;
    struct stat output;
    s->output_is_stored = fstat(s->request->output, &output) == 0 && S_ISREG(output.st_mode);
    for (size_t i = 0; i < s->input_count; i++) prepare_for_archive(s, &s->inputs[i]);
    give_up_rights(s);
    s->clock_ms = clock_microseconds() / 1000;
    s->next_progress_ms = PROGRESS_AFTER_MS;
    /* The worker may not close either socket, so they end only when it exits. */
    while (!outcome_is_aborted(&s->outcome) && (s->worker.control >= 0 || s->output >= 0)) {
        poll_once(s);
        update_clock(s);
    }
    end_progress(s);
    if (child_reap(&s->worker) != 0 || s->phase != DONE)
        outcome_abort(&s->outcome, SANDBOX_CRASHED, 0,
                      "the worker left with no verdict. " CHILD_BUG);
}

sandbox_result sandbox_refuse(const sandbox_request *request, int error, const char *message) {
    supervisor *s = &the_run;
    outcome_abort(&s->outcome, SANDBOX_CANNOT_READ, 0, "%s", message);
    s->outcome.result.error = error;
    relay_open(&s->relay, request, &s->outcome);
    relay_close(&s->relay);
    return outcome_deliver(&s->outcome, request);
}

sandbox_result sandbox_run(const sandbox_request *request) {
    supervisor *s = &the_run;
    s->request = request;
    s->input = s->inputs;
    s->input_count = 1 + (size_t)request->compares;
    s->worker = (child){"worker", &s->outcome, .control = -1};
    relay_open(&s->relay, request, &s->outcome);
    for (size_t i = 0; i < s->input_count; i++)
        PD_IGNORE(source_open(&s->inputs[i].source, &s->inputs[i].job,
                              i ? request->next_input : request->input, &s->outcome));
    symbol_requests_open(&s->symbols, request, s->input->source.directory, &s->worker);
    supervise(s);
    children_end();
    /* The service counts on this disk space as soon as it has the result. */
    if (s->inputs->unpacking.is_open) file_close(&s->inputs->unpacking.spool.fd);
    relay_close(&s->relay);
    return outcome_deliver(&s->outcome, request);
}
