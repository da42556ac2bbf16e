#include "sandbox/perf/session.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/bytes.h"
#include "sandbox/os/clock.h"
#include "sandbox/os/files.h"
#include "sandbox/os/landlock.h"
#include "sandbox/perf/folder.h"
#include "sandbox/perf/keeper.h"
#include "sandbox/supervisor/output/relay.h"
#include "sandbox/supervisor/process/rights.h"

#define UNCONFINED "perf is not run without the sandbox, and "

enum { OUTPUT, ERRORS, STREAM_COUNT };
enum { TICK_MS = 100, PERF_WRONG_USAGE = 129 };

/* perf's standard output or standard error. */
typedef struct stream {
    int pipe;                /* our end; -1 once closed */
    sandbox_request request; /* makes the relay treat it as text */
    relay relay;
} stream;

/* A global, for the signal handler. */
static struct {
    const sandbox_request *request;
    outcome outcome;
    keeper keeper;
    stream streams[STREAM_COUNT];
    uint64_t folder_size, output_size;
} session;

/* The service counts endings, and has none of these. So each is a common one with its own code. */
static bool rename_problem(const char *code) {
    sandbox_result *result = &session.outcome.result;
    (void)snprintf(result->code, sizeof result->code, "%s", code);
    return false;
}

/* Returns the end that perf writes to, or -1. */
static int open_stream(stream *s, int destination) {
    int ends[2] = {-1, -1};
    s->request = *session.request;
    s->request.settings.job.command = PD_COMMAND_SCRIPT;
    s->request.output = destination;
    relay_open(&s->relay, &s->request, &session.outcome);
    bool is_open = pipe2(ends, O_CLOEXEC) == 0;
    s->pipe = ends[0];
    return is_open ? ends[1] : -1;
}

static bool start_keeper(const perf_launch *launch) {
    int destination = session.request->output;
    int output = open_stream(&session.streams[OUTPUT], destination);
    int errors = open_stream(&session.streams[ERRORS], STDERR_FILENO);
    /* Two streams that go to one place share a pipe, which keeps their lines in order. */
    bool is_shared = file_is_same_as(destination, STDERR_FILENO);
    bool started = output >= 0 && errors >= 0 &&
                   keeper_start(&session.keeper, launch, output, is_shared ? output : errors);
    file_close(&output);
    file_close(&errors);
    return started;
}

bool perf_session_open(const sandbox_request *request, char *const *arguments) {
    outcome *o = &session.outcome;
    perf_launch launch = {.arguments = arguments, .settings = &request->settings};
    session.request = request;
    if (!perf_program_find(&launch.program))
        return outcome_abort(o, SANDBOX_CANNOT_START, 0,
                             "there is no perf in PATH; on Debian, install linux-perf") ||
               rename_problem("no-perf");
    if (!landlock_is_available())
        return outcome_abort(o, SANDBOX_CANNOT_START, errno,
                             UNCONFINED "that needs Landlock (Linux 5.13, with landlock among its "
                                        "security modules), which is not available here");
    return start_keeper(&launch) ||
           outcome_abort(o, SANDBOX_CANNOT_START, errno,
                         "cannot make a folder for perf; TMPDIR chooses where");
}

void perf_session_forget(void) {
    if (session.keeper.pid <= 0) return;
    session.keeper.pid = 0;
    file_close(&session.keeper.channel);
    file_close(&session.keeper.folder);
    for (size_t i = 0; i < STREAM_COUNT; i++) file_close(&session.streams[i].pipe);
}

bool perf_session_store(int worker_output) {
    outcome *o = &session.outcome;
    int folder = session.keeper.folder;
    umask(022);
    if (!rights_keep_only_folder(folder))
        return outcome_abort(o, SANDBOX_CANNOT_START, errno,
                             UNCONFINED "it cannot confine perfdecode itself");
    session.folder_size =
        folder_fill(folder, worker_output, session.request->settings.max_spool, o);
    return !outcome_is_aborted(o);
}

/* Both streams count towards one limit. */
static void read_stream(stream *s) {
    static uint8_t buffer[RELAY_PIECE_SIZE];
    ssize_t size = read(s->pipe, buffer, sizeof buffer);
    if (size < 0 && errno == EINTR) return;
    s->relay.size = session.output_size;
    if (size > 0) {
        relay_piece(&s->relay, pd_bytes_at(buffer, (size_t)size));
    } else {
        relay_close(&s->relay);
        file_close(&s->pipe);
    }
    session.output_size = s->relay.size;
}

/* The keeper holds both pipes open until perf is gone. As for a worker, a wait that is longer than
 * a tick was for a pager or a suspension, and does not count. */
static void relay_streams(void) {
    stream *streams = session.streams;
    uint64_t max_time_ms = session.request->settings.max_time_ms, spent_us = 0;
    while (!outcome_is_aborted(&session.outcome) &&
           (streams[OUTPUT].pipe >= 0 || streams[ERRORS].pipe >= 0)) {
        uint64_t start_us = clock_microseconds();
        struct pollfd watched[] = {{streams[OUTPUT].pipe, POLLIN, 0},
                                   {streams[ERRORS].pipe, POLLIN, 0}};
        if (poll(watched, STREAM_COUNT, TICK_MS) < 0 && errno != EINTR)
            outcome_abort(&session.outcome, SANDBOX_CANNOT_START, errno, "cannot watch perf");
        for (size_t i = 0; i < STREAM_COUNT; i++)
            if (watched[i].revents) read_stream(&streams[i]);
        spent_us += pd_min(clock_microseconds() - start_us, 2 * TICK_MS * 1000);
        if (spent_us / 1000 >= max_time_ms)
            outcome_abort(&session.outcome, SANDBOX_TIME_LIMIT, 0,
                          "perf was stopped at the time limit of %g s; --max-time raises it",
                          (double)max_time_ms / 1000);
    }
}

static bool explain_ending(const keeper_report *report) {
    outcome *o = &session.outcome;
    int status = report->wait_status, number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (*report->failed_step)
        return outcome_abort(o, SANDBOX_CANNOT_START, report->error, UNCONFINED "it cannot %s",
                             report->failed_step);
    if (number == SIGXCPU)
        return outcome_abort(o, SANDBOX_TIME_LIMIT, 0,
                             "perf was stopped at the limit on processor time; see --max-time");
    if (number)
        return outcome_abort(o, SANDBOX_CRASHED, 0,
                             "perf died inside its sandbox (%s); if it ran out of memory, "
                             "--max-memory gives it more",
                             strsignal(number)) ||
               rename_problem("perf-crashed");
    return status == 0 ||
           outcome_abort(o, SANDBOX_CANNOT_READ, 0, "perf failed with exit code %d",
                         WEXITSTATUS(status)) ||
           rename_problem("perf-failed");
}

bool perf_session_run(uint64_t input_size) {
    keeper_report report;
    for (size_t i = 0; i < STREAM_COUNT; i++) session.streams[i].relay.input_size = input_size;
    if (keeper_launch_perf(&session.keeper, session.folder_size)) relay_streams();
    if (outcome_is_aborted(&session.outcome)) return false;
    if (!keeper_read_report(&session.keeper, &report))
        return outcome_abort(&session.outcome, SANDBOX_CRASHED, 0,
                             "perf's keeper was killed from outside, so its folder may be left");
    return !explain_ending(&report) && WIFEXITED(report.wait_status) &&
           WEXITSTATUS(report.wait_status) == PERF_WRONG_USAGE;
}

void perf_session_abandon(void) {
    keeper_dismiss(&session.keeper);
}

sandbox_result perf_session_close(void) {
    perf_session_abandon();
    return outcome_deliver(&session.outcome, session.request);
}
