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
#include "sandbox/os/files.h"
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

static bool goes_to_standard_error(int fd) {
    struct stat one, other;
    return fstat(fd, &one) == 0 && fstat(STDERR_FILENO, &other) == 0 && file_is_same(&one, &other);
}

/* The recordings of a regression are sound, so the library gives it as a problem, not as a status.
 */
static bool has_regressed;

static void show_problem(void *context, const pd_problem *problem) {
    const sandbox_request *request = context;
    const pd_job *job = &request->settings.job;
    has_regressed |= strcmp(problem->code, "regressed") == 0;
    bool in_result = job->command == PD_COMMAND_SUMMARY && !job->json;
    if (!in_result || !goes_to_standard_error(request->output))
        terminal_problem(job->input_name, problem);
}

static void show_progress(void *context, uint64_t done, uint64_t total) {
    const sandbox_request *request = context;
    bool reads_twice = request->settings.job.command == PD_COMMAND_REPAIR;
    if (done == 0)
        terminal_clear_progress();
    else
        terminal_progress(done, reads_twice ? pd_multiply_capped(total, 2) : total);
}

/* A supervisor confines itself for good, so each input but the last gets a process of its own. */
static sandbox_result decode_in_child(const sandbox_request *request, char *const *name) {
    sandbox_result result = {.status = PD_FAILED};
    sandbox_result *shared =
        mmap(NULL, sizeof result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t parent = getpid(), child = shared == MAP_FAILED ? -1 : fork();
    if (child == 0) {
        sandbox_request own = *request;
        own.context = &own;
        own.output_directory = -1;
        if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) != 0 || getppid() != parent) _exit(PD_FAILED);
        *shared = input_decode(&own, name, 1);
        _exit(0);
    }
    int status = 0;
    if (child > 0 && waitpid(child, &status, 0) == child && status == 0)
        result = *shared;
    else
        terminal_error("%s: its supervisor %s", *name,
                       child < 0 ? "cannot be started" : "was killed");
    if (shared != MAP_FAILED) munmap(shared, sizeof result);
    return result;
}

static int decode_all(const job_arguments *given) {
    static sandbox_request request = {
        .cancel = -1, .context = &request, .problem = show_problem, .may_use_two_cores = true};
    output out;
    request.settings = given->settings;
    request.symbols = input_open_symbols(given);
    if (!output_open(&out, given)) return PD_INVALID;
    request.output = out.fd;
    request.output_directory = out.directory;
    request.program = open(own_path(), O_PATH | O_CLOEXEC);
    if (terminal_shows_progress()) request.progress = show_progress;

    pd_status highest = PD_COMPLETE;
    bool whole = true;
    int runs = job_commands[given->settings.job.command].takes_many_inputs ? given->input_count : 1;
    for (int i = 0; whole && i < runs; i++) {
        sandbox_result result = i + 1 < runs ? decode_in_child(&request, &given->inputs[i])
                                             : input_decode(&request, &given->inputs[i],
                                                            (size_t)(given->input_count - i));
        if (result.ending == SANDBOX_CANNOT_WRITE && result.error == EPIPE)
            leave_by_signal(SIGPIPE);
        if (result.status > highest) highest = result.status;
        whole = result.output_is_whole;
    }
    if (!output_close(&out, whole)) return PD_INVALID;
    return whole && has_regressed ? EXIT_REGRESSED : (int)highest;
}

int main(int argc, char **argv) {
    if (argc == 1 && strcmp(argv[0], SANDBOX_WORKER_NAME) == 0) worker_main();
    if (argc == 1 && strcmp(argv[0], SANDBOX_UNPACKER_NAME) == 0) unpacker_main();
    if (!file_reserve_standard_descriptors()) return PD_FAILED;
    if (argc > 1 && strcmp(argv[1], "serve") == 0) return serve(argv + 1);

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
