/* Runs one worker from start to end, and serves its requests. */
#include "sandbox/supervisor/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/bytes.h"
#include "common/ledger.h"
#include "job/quantities.h"
#include "sandbox/os/clock.h"
#include "sandbox/os/files.h"
#include "sandbox/supervisor/input/opener.h"
#include "sandbox/supervisor/output/relay.h"
#include "sandbox/supervisor/symbols/symbol_requests.h"

enum { TICK_MS = 100, PROGRESS_AFTER_MS = 500, PROGRESS_EVERY_MS = 200 };

/* While SPOOLING, the worker waits for its answer. */
typedef enum phase { WORKING, SPOOLING, DONE } phase;

typedef struct supervisor {
    const sandbox_request *request;
    outcome outcome;
    input_survey survey;
    held_input input;       /* the one that the worker is reading */
    bool is_later_input;    /* so it came from the opener */
    uint64_t earlier_bytes; /* of the inputs before it */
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
    return pd_add_capped(s->earlier_bytes, source_arrived(&s->input.source));
}

static void send_part(supervisor *s, uint32_t part) {
    if (part == 0 || part > s->input.described.part_count) {
        child_broke_protocol(&s->worker, "asked for a part that does not exist");
        return;
    }
    uint32_t number = s->input.described.part_numbers[part - 1];
    int fd = s->is_later_input ? opener_part(number) : source_open_part(&s->input.source, number);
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
    if (s->input.unpacking.is_open && (s->input.described.seekable || s->input.spooled))
        await_unpacking(s, &s->input.unpacking);
    else
        answer(s, -1, (supervisor_reply){0});
}

static void send_next_input(supervisor *s) {
    if (!s->input.described.has_next) {
        child_broke_protocol(&s->worker, "asked for an input that does not exist");
        return;
    }
    held_input *next = &s->input;
    s->earlier_bytes = bytes_arrived(s);
    s->bytes_read = s->spent_ms = s->requests = s->bytes_carried = 0;
    s->is_later_input = true;
    opener_next(next);
    symbol_requests_begin_input(&s->symbols, next->kcore_kallsyms);
    if (!outcome_is_aborted(&s->outcome))
        child_send(&s->worker, next->source.fd, &next->described,
                   worker_input_size(&next->described));
}

static void serve_stream(supervisor *s, const worker_message *message) {
    if (s->input.described.seekable || s->input.spooled)
        child_broke_protocol(&s->worker, "treated a file as a stream");
    else if (message->kind == MESSAGE_SPOOL_BYTES)
        PD_IGNORE(
            spool_append(&s->input.spool, message->bytes, &s->request->settings, &s->outcome));
    else if (message->kind == MESSAGE_SPOOL)
        s->phase = SPOOLING;
    else
        answer(s, -1, (supervisor_reply){.has_failed = s->input.source.error != 0});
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
    uint64_t bytes = pd_add_capped(source_arrived(&s->input.source), s->bytes_carried);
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
    ssize_t size = read(s->input.source.fd, s->buffer, sizeof s->buffer);
    int error = size < 0 ? errno : size == 0 ? s->input.source.error : 0;
    if (error && error != EINTR)
        outcome_abort(&s->outcome, SANDBOX_CANNOT_READ, error, "cannot read");
    if (error) return;
    pd_bytes bytes = pd_bytes_at(s->buffer, (size_t)size);
    if (!spool_append(&s->input.spool, bytes, &s->request->settings, &s->outcome)) return;
    s->bytes_read = s->input.spool.size;
    s->input.spooled = size == 0;
    if (s->input.spooled)
        answer(s, s->input.spool.fd, (supervisor_reply){.size = s->input.spool.size});
}

static void show_progress(supervisor *s) {
    const unpacking *u = &s->input.unpacking;
    uint64_t done = u->has_begun && !u->is_done ? u->bytes_read : s->bytes_read;
    uint64_t total = u->is_done ? u->spool.size : s->input.source.size;
    if (s->request->input_count > 1) {
        done = s->earlier_bytes + pd_min(done, source_arrived(&s->input.source));
        total = s->survey.size;
    }
    s->request->progress(s->request->context, done, total);
    s->next_progress_ms = s->clock_ms + PROGRESS_EVERY_MS;
}

/* One turn of the loop takes a tick at most, unless we were suspended or a pager held up the
 * output. Such waits are not the recording's fault, so they do not count towards the time limit. */
static void update_clock(supervisor *s) {
    const sandbox_request *request = s->request;
    uint64_t now = clock_microseconds() / 1000;
    s->spent_ms += pd_min(now - s->clock_ms, 2 * TICK_MS);
    s->clock_ms = now;
    bool needs_name = request->input_count > 1;
    if (s->spent_ms >= request->settings.max_time_ms)
        outcome_abort(&s->outcome, SANDBOX_TIME_LIMIT, 0,
                      "%.200s%sstopped at the time limit of %g s; --max-time raises it",
                      needs_name ? s->input.described.name : "", needs_name ? ": " : "",
                      (double)request->settings.max_time_ms / 1000);
    if (request->progress && now >= s->next_progress_ms) show_progress(s);
}

static void poll_once(supervisor *s) {
    enum { CANCEL, CONTROL, OUTPUT, INPUT, AWAITED, PUMP, COUNT };
    source *input = &s->input.source;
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
    uint64_t repeated = s->survey.repeated;
    pd_ledger ledger = {.arrived = s->survey.size - repeated};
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

/* The output goes through a socket, because a pipe holds its lock while it copies. Its two ends
 * cannot work at the same time, which takes about 1.6 times as long. */
static bool launch_worker(supervisor *s, worker_job *job) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return false;
    (void)setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){1 << 20}, sizeof(int));
    s->output = ends[0];
    child_files files = {s->request->program, s->input.source.fd, ends[1]};
    bool started = child_launch(&s->worker, SANDBOX_WORKER_NAME, files, job);
    file_close(&ends[1]);
    return started;
}

static void start_worker(supervisor *s) {
    const sandbox_request *request = s->request;
    const job_settings *settings = &request->settings;
    pd_command command = settings->job.command;
    static worker_job job;
    job = (worker_job){
        settings->job,
        .max_time_ms = pd_multiply_capped(settings->max_time_ms, pd_max(request->input_count, 1)),
        .wants_progress = request->progress != NULL,
        .has_symbol_sources = symbol_requests_has_sources(&s->symbols) || s->survey.has_directory,
        /* The thread only decompresses. check does little else, so it would only wait for it. */
        .wants_second_thread = request->may_use_two_cores && s->survey.has_large_compressed &&
                               command != PD_COMMAND_CHECK,
        .input = s->input.described};
    _Static_assert(sizeof job.settings == sizeof settings->named, "all are sent");
    memcpy(job.settings, settings->named, sizeof job.settings);
    /* The relay adds the name to a verdict, so only a condition of the user's can need it there. */
    memset(job.library_job.input_name, 0, PD_MAX_PATH);
    if (job_commands[command].gives_verdict && !*settings->named)
        memset(job.input.name, 0, sizeof job.input.name);
    if (!charge_repeated_parts(s, &job.library_job.options.limits)) return;
    uint64_t *seed = &job.library_job.options.seed;
    if (getrandom(seed, sizeof *seed, 0) != sizeof *seed || !launch_worker(s, &job))
        outcome_abort(&s->outcome, SANDBOX_CANNOT_START, errno, "cannot start the worker");
}

static void give_up_rights(supervisor *s) {
    _Static_assert(MAX_SYMBOL_BUNDLES + 4 <= RIGHTS_MAX_CHILDREN, "every child can be killed");
    pid_t children[RIGHTS_MAX_CHILDREN];
    if (!rights_give_up(s->request, s->input.source.directory, children, children_list(children)))
        outcome_abort(
            &s->outcome, SANDBOX_CANNOT_START, errno,
            "nothing is decoded without the sandbox, and it cannot confine the supervisor");
}

static void supervise(supervisor *s) {
    if (!outcome_is_aborted(&s->outcome)) start_worker(s);
    if (outcome_is_aborted(&s->outcome)) return;
    struct stat output;
    s->output_is_stored = fstat(s->request->output, &output) == 0 && S_ISREG(output.st_mode);
    input_prepare_for_archive(&s->input, s->request, &s->outcome);
    give_up_rights(s);
    s->clock_ms = clock_microseconds() / 1000;
    s->next_progress_ms = s->clock_ms + PROGRESS_AFTER_MS;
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

sandbox_result sandbox_run(const sandbox_request *request) {
    supervisor *s = &the_run;
    s->request = request;
    s->worker = (child){"worker", &s->outcome, .control = -1};
    relay_open(&s->relay, request, &s->outcome);
    if (request->input_count > 1) opener_start(request, &s->outcome);
    input_open(&s->input, request, 0, &s->outcome);
    s->survey = inputs_survey(&s->input, request, &s->outcome);
    symbol_requests_open(&s->symbols, request, &s->worker);
    symbol_requests_begin_input(&s->symbols, s->input.kcore_kallsyms);
    supervise(s);
    children_end();
    /* The service counts on this disk space as soon as it has the result. */
    file_close(&s->input.unpacking.spool.fd);
    relay_close(&s->relay);
    s->outcome.result.input_size = bytes_arrived(s);
    return outcome_deliver(&s->outcome, request);
}
