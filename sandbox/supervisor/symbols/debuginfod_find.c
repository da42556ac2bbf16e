/* The client is told each limit, so that it can give up in good order and remove its partial file.
 * But it counts time in whole seconds, and learns a size only if the server states one. So the
 * kernel limits the size of its files, and a client that overstays is killed. */
#include "sandbox/supervisor/symbols/debuginfod_find.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/checked.h"
#include "sandbox/os/clock.h"
#include "sandbox/os/files.h"

/* The client may notice that its time is up two seconds late. */
enum { USUAL_SILENCE_SECONDS = 90, LATE_SECONDS = 3 };

/* The client takes a number below 1 for no limit. */
static uint64_t limit_in(const char *variable, uint64_t if_unset) {
    const char *text = getenv(variable);
    if (!text) return if_unset;
    long long number = strtoll(text, NULL, 10);
    return number > 0 ? (uint64_t)number : UINT64_MAX;
}

uint64_t debuginfod_find_usual_silence_ms(void) {
    return pd_multiply_capped(limit_in("DEBUGINFOD_TIMEOUT", USUAL_SILENCE_SECONDS), 1000);
}

static bool lower_variable(const char *variable, uint64_t limit) {
    char text[24];
    (void)snprintf(text, sizeof text, "%" PRIu64,
                   pd_max(pd_min(limit, limit_in(variable, UINT64_MAX)), 1));
    return setenv(variable, text, 1) == 0;
}

static bool limit_files(pid_t process, uint64_t bytes) {
    struct rlimit size;
    if (prlimit(process, RLIMIT_FSIZE, NULL, &size) != 0) return false;
    size.rlim_cur = size.rlim_max = pd_min(size.rlim_cur, bytes);
    return prlimit(process, RLIMIT_FSIZE, &size, NULL) == 0;
}

static bool take_limits(find_limits limits) {
    uint64_t seconds = pd_min(limits.total_ms / 1000, INT_MAX);
    uint64_t bytes = pd_min(limits.bytes, LONG_MAX);
    /* The client's own retries would each wait out the silence again. */
    return signal(SIGXFSZ, SIG_IGN) != SIG_ERR && limit_files(0, bytes) &&
           lower_variable("DEBUGINFOD_MAXSIZE", bytes) &&
           lower_variable("DEBUGINFOD_MAXTIME", seconds - pd_min(seconds, LATE_SECONDS)) &&
           lower_variable("DEBUGINFOD_TIMEOUT", pd_min(limits.silence_ms / 1000, INT_MAX / 1000)) &&
           setenv("DEBUGINFOD_RETRY_LIMIT", "0", 1) == 0;
}

static _Noreturn void become_client(int output, const char *kind, const char *build_id,
                                    find_limits limits) {
    /* Its last line must be the result, in words that we know. */
    (void)setenv("LC_ALL", "C", 1);
    (void)unsetenv("DEBUGINFOD_PROGRESS");
    (void)unsetenv("DEBUGINFOD_VERBOSE");
    if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0 && take_limits(limits) &&
        dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0)
        execlp("debuginfod-find", "debuginfod-find", kind, build_id, (char *)NULL);
    dprintf(output, "it cannot be run (%s); install the package debuginfod\n",
            errno == ENOENT ? "not found" : "refused");
    _exit(1);
}

static uint64_t now_ms(void) {
    return clock_microseconds() / 1000;
}

/* Keeps the last line of the client's output. False if that has not ended by the deadline. */
static bool read_last_line(int output, uint64_t deadline_ms, char line[PATH_MAX]) {
    size_t used = 0;
    for (uint64_t now; (now = now_ms()) < deadline_ms;) {
        struct pollfd watched = {output, POLLIN, 0};
        if (poll(&watched, 1, (int)pd_min(deadline_ms - now, INT_MAX)) <= 0) continue;
        char piece[256];
        ssize_t size = read(output, piece, sizeof piece);
        if (size <= 0) return true;
        for (ssize_t i = 0; i < size; i++) {
            if (piece[i] == '\n') {
                used = 0;
            } else if (used < PATH_MAX - 1) {
                line[used++] = piece[i];
                line[used] = 0;
            }
        }
    }
    return false;
}

/* A killed client leaves its partial file behind, under a name that only it knows. This gives a
 * bound on that file's size: all that the client has written, or `if_unknown`. */
static uint64_t kill_client(pid_t client, uint64_t if_unknown) {
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/%d/io", client);
    int64_t written = limit_files(client, 0) ? file_number_after(path, "wchar:") : -1;
    (void)kill(client, SIGKILL);
    return written >= 0 ? (uint64_t)written : if_unknown;
}

/* The client ends its message with the text of an errno. A write that the kernel refuses is EIO. */
static find_ending ending_of_failure(const char *line) {
    if (strstr(line, "No such file or directory")) return FIND_ABSENT;
    if (strstr(line, "File too large") || strstr(line, "Input/output error")) return FIND_TOO_LARGE;
    return strstr(line, "Timer expired") ? FIND_TOO_SLOW : FIND_FAILED;
}

void debuginfod_find(const char *kind, const char *build_id, find_limits limits,
                     find_result *result) {
    *result = (find_result){.ending = FIND_FAILED, .line = "it failed without a word"};
    uint64_t start_ms = now_ms();
    int ends[2], status = 1;
    if (pipe2(ends, O_CLOEXEC) != 0) return;
    pid_t client = fork();
    if (client == 0) become_client(ends[1], kind, build_id, limits);
    close(ends[1]);
    bool has_ended =
        read_last_line(ends[0], pd_add_capped(start_ms, limits.total_ms), result->line);
    if (client > 0 && !has_ended) result->bytes_stored = kill_client(client, limits.bytes);
    close(ends[0]);
    if (client < 0 || waitpid(client, &status, 0) != client) return;
    result->elapsed_ms = now_ms() - start_ms;

    struct stat file;
    if (status == 0 && stat(result->line, &file) == 0) {
        result->ending = FIND_FOUND;
        result->bytes_stored = (uint64_t)file.st_size;
    } else if (!has_ended || result->elapsed_ms >= pd_max(limits.silence_ms, 1000)) {
        /* Of several servers' errors the client gives only one, which may hide a silence. */
        result->ending = FIND_TOO_SLOW;
    } else {
        result->ending = ending_of_failure(result->line);
    }
}
