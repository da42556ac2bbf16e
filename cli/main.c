/* The perfdecode command. It opens files and shows messages; the worker does all the decoding. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/input.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "job/perf_command.h"
#include "job/values.h"
#include "sandbox/os/files.h"
#include "sandbox/perf/session.h"
#include "sandbox/protocol/protocol.h"
#include "sandbox/unpacker/unpacker.h"
#include "sandbox/worker/worker.h"

/* The path of this program. Without /proc, it is the one that we were executed by. */
static const char *own_path(void) {
    if (access("/proc/self/exe", F_OK) == 0) return "/proc/self/exe";
    return (const char *)getauxval(AT_EXECFN); /* NOLINT(performance-no-int-to-ptr) */
}

/* The service is a program of its own, since its HTTP library cannot be linked statically. */
static int serve(char **argv) {
    static const char *const places[] = {".", "../libexec/perfdecode"};
    char own[PATH_MAX], path[PATH_MAX + 64];
    const char *directory = realpath(own_path(), own) ? dirname(own) : NULL;
    for (size_t i = 0; directory && i < PD_COUNT_OF(places); i++) {
        (void)snprintf(path, sizeof path, "%s/%s/perfdecode-serve", directory, places[i]);
        argv[0] = path;
        execv(path, argv);
        if (errno != ENOENT) break;
    }
    terminal_error("cannot run perfdecode-serve, which belongs beside this program or in "
                   "../libexec/perfdecode: %s",
                   strerror(errno));
    return PD_FAILED;
}

/* Cleans up, then dies of the same signal, so that a shell's loop stops too. The kernel then kills
 * the worker. */
static void leave_by_signal(int number) {
    output_abandon();          /* NOLINT(bugprone-signal-handler): only unlinks */
    perf_session_abandon();    /* NOLINT(bugprone-signal-handler): only closes and waits */
    terminal_clear_progress(); /* NOLINT(bugprone-signal-handler): only writes */
    (void)signal(number, SIG_DFL);
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    (void)raise(number);
    _exit(128 + number); /* a container's first process survives its own signals */
}

static void handle_signals(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < PD_COUNT_OF(endings); i++) {
        struct sigaction before; /* under nohup, it stays ignored */
        if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(endings[i], &(struct sigaction){.sa_handler = leave_by_signal}, NULL);
    }
    (void)signal(SIGCHLD, SIG_DFL); /* if it were ignored, a child would leave no status */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}

/* The recordings of a regression are sound, so the library gives it as a problem, not as a status.
 */
static bool has_regressed;

static void show_problem(void *context, const pd_problem *problem) {
    const sandbox_request *request = context;
    const pd_job *job = &request->settings.job;
    has_regressed |= strcmp(problem->code, "regressed") == 0;
    bool in_result = job->command == PD_COMMAND_SUMMARY && !job->json;
    if (!in_result || !file_is_same_as(request->output, STDERR_FILENO))
        terminal_problem(job->input_name, problem);
}

/* How the recording was rewritten for perf is of no interest unless something was lost. */
static void show_problem_for_perf(void *context, const pd_problem *problem) {
    if (strcmp(problem->code, "repair-changed") != 0) show_problem(context, problem);
}

static void show_progress(void *context, uint64_t done, uint64_t total) {
    const sandbox_request *request = context;
    pd_command command = request->settings.job.command;
    unsigned readings = command == PD_COMMAND_PACK ? 3 : command == PD_COMMAND_REPAIR ? 2 : 1;
    if (done == 0)
        terminal_clear_progress();
    else
        terminal_progress(done, pd_multiply_capped(total, readings));
}

/* A supervisor confines itself for good, so any that is not the last act of this process gets a
 * process of its own. */
typedef struct decoding {
    const char *name;
    pid_t child;
    sandbox_result *shared;
} decoding;

/* The child closes `unwanted`, unless that is -1. */
static decoding start_decoding(sandbox_request request, char *const *name, int unwanted) {
    sandbox_result *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t parent = getpid(), child = shared == MAP_FAILED ? -1 : fork();
    if (child != 0) return (decoding){*name, child, shared};
    file_close(&unwanted);
    perf_session_forget();
    request.context = &request;
    request.output_directory = -1;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) != 0 || getppid() != parent) _exit(PD_FAILED);
    *shared = input_decode(&request, name, 1);
    _exit(0);
}

static sandbox_result finish_decoding(decoding d) {
    sandbox_result result = {.status = PD_FAILED};
    int status = 0;
    if (d.child > 0 && waitpid(d.child, &status, 0) == d.child && status == 0)
        result = *d.shared;
    else
        terminal_error("%s: its supervisor %s", d.name,
                       d.child < 0 ? "cannot be started" : "was killed");
    if (d.shared != MAP_FAILED) munmap(d.shared, sizeof result);
    return result;
}

static sandbox_request *request_for(const job_arguments *given) {
    static sandbox_request request = {
        .cancel = -1, .context = &request, .problem = show_problem, .may_use_two_cores = true};
    request.settings = given->settings;
    /* The worker has no environment, and pack must know whose name to take out of symbol files. */
    const char *home = getenv("HOME");
    if (given->settings.job.command == PD_COMMAND_PACK && given->settings.job.scrub && home &&
        *home)
        (void)job_add_setting(&request.settings, "home", home);
    request.symbols = input_open_symbols(given);
    request.program = open(own_path(), O_PATH | O_CLOEXEC);
    if (terminal_shows_progress()) request.progress = show_progress;
    return &request;
}

static void leave_if_unread(const sandbox_result *result) {
    if (result->ending == SANDBOX_CANNOT_WRITE && result->error == EPIPE) leave_by_signal(SIGPIPE);
}

static int decode_all(const job_arguments *given) {
    sandbox_request *request = request_for(given);
    output out;
    if (!output_open(&out, given)) return PD_INVALID;
    request->output = out.fd;
    request->output_directory = out.directory;

    pd_status highest = PD_COMPLETE;
    bool whole = true;
    int runs = job_commands[given->settings.job.command].takes_many_inputs ? given->input_count : 1;
    for (int i = 0; whole && i < runs; i++) {
        char *const *names = &given->inputs[i];
        sandbox_result result =
            i + 1 < runs ? finish_decoding(start_decoding(*request, names, -1))
                         : input_decode(request, names, (size_t)(given->input_count - i));
        leave_if_unread(&result);
        if (result.status > highest) highest = result.status;
        whole = result.output_is_whole;
    }
    if (!output_close(&out, whole)) return PD_INVALID;
    return whole && has_regressed ? EXIT_REGRESSED : (int)highest;
}

/* The worker's output is perf's files, so its limit is --max-spool, which the session enforces. */
static sandbox_result prepare_for_perf(sandbox_request request, char *const *name) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return finish_decoding((decoding){*name, -1, MAP_FAILED});
    request.output = ends[1];
    request.problem = show_problem_for_perf;
    request.settings.max_output = JOB_NO_LIMIT;
    decoding d = start_decoding(request, name, ends[0]);
    close(ends[1]);
    bool is_stored = perf_session_store(ends[0]);
    close(ends[0]);
    sandbox_result result = finish_decoding(d);
    return is_stored ? result : (sandbox_result){0};
}

static int run_perf(const job_perf_command *command) {
    sandbox_request *request = request_for(&command->given);
    request->output = STDOUT_FILENO;
    sandbox_result prepared = {0};
    if (perf_session_open(request, command->for_perf))
        prepared = prepare_for_perf(*request, command->given.inputs);
    bool is_misused = prepared.output_is_whole && perf_session_run(prepared.input_size);
    sandbox_result result = perf_session_close();
    leave_if_unread(&result);
    if (is_misused) return EXIT_USAGE;
    return (int)(result.ending == SANDBOX_FINISHED ? prepared.status : result.status);
}

static int perf(char **words) {
    static job_perf_command command;
    static job_usage usage;
    job_action action = parse_perf_arguments(words, &command, &usage);
    if (action == JOB_WRONG_USAGE) terminal_usage_error("%s", usage.error);
    if (action != JOB_RUN) {
        job_print_perf_help(stdout);
        return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    handle_signals();
    return run_perf(&command);
}

int main(int argc, char **argv) {
    if (argc == 1 && strcmp(argv[0], SANDBOX_WORKER_NAME) == 0) worker_main();
    if (argc == 1 && strcmp(argv[0], SANDBOX_UNPACKER_NAME) == 0) unpacker_main();
    if (!file_reserve_standard_descriptors()) return PD_FAILED;
    if (argc > 1 && strcmp(argv[1], "serve") == 0) return serve(argv + 1);
    if (argc > 1 && strcmp(argv[1], "perf") == 0) return perf(argv + 2);

    if (argc < 2) {
        job_print_help(stderr, NULL);
        return EXIT_USAGE;
    }

    static job_arguments given;
    static job_usage usage;
    switch (parse_job_arguments(argv + 1, &given, &usage)) {
    case JOB_RUN: handle_signals(); return decode_all(&given);
    case JOB_SHOW_HELP:
        job_print_help(stdout, usage.names_command ? &given.settings.job.command : NULL);
        break;
    case JOB_SHOW_VERSION: (void)puts("perfdecode " PD_VERSION); break;
    case JOB_WRONG_USAGE: terminal_usage_error("%s", usage.error);
    }
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
