/* The result is written to a file with no name, which no crash or SIGKILL can leave behind, and is
 * then linked and renamed into place. A file system without O_TMPFILE gets a hidden name at once.
 */
#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "cli/input.h"
#include "cli/terminal.h"
#include "sandbox/os/files.h"

static char hidden_name[32];
static volatile sig_atomic_t hidden_in = -1; /* the directory, while that name may exist */

void output_abandon(void) {
    if (hidden_in >= 0) (void)unlinkat(hidden_in, hidden_name, 0);
    hidden_in = -1;
}

static bool choose_hidden_name(const output *out) {
    uint64_t number;
    if (getrandom(&number, sizeof number, 0) != sizeof number) return false;
    (void)snprintf(hidden_name, sizeof hidden_name, ".perfdecode-%016" PRIx64, number);
    hidden_in = out->directory;
    return true;
}

static bool create_unfinished(output *out) {
    /* Linking the file later needs /proc. */
    if (access("/proc/self/fd", X_OK) == 0)
        out->fd = openat(out->directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (out->fd < 0 && choose_hidden_name(out))
        out->fd =
            openat(out->directory, hidden_name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
    return out->fd >= 0;
}

/* A result tells what its recording tells, so others may read it only if they may read that. A
 * repaired recording is always private, as perf's are. */
static mode_t mode_for(const job_arguments *given) {
    bool is_public = given->settings.job.command != PD_COMMAND_REPAIR;
    for (int i = 0; is_public && i < given->input_count; i++) {
        struct stat status;
        is_public = input_status(given->inputs[i], &status) && S_ISREG(status.st_mode) &&
                    (status.st_mode & S_IROTH);
    }
    mode_t mask = umask(0);
    umask(mask);
    return (is_public ? 0666 : 0600) & ~mask;
}

/* Root, as in a container, would leave a private file that its user cannot read. It goes to the
 * owner of the directory instead, if the recording is theirs too. */
static void give_to_directory_owner(const output *out, const job_arguments *given) {
    struct stat input, directory;
    if (geteuid() == 0 && input_status(given->inputs[0], &input) &&
        fstat(out->directory, &directory) == 0 && input.st_uid == directory.st_uid &&
        fchown(out->fd, directory.st_uid, directory.st_gid) != 0)
        return; /* without the capability it stays root's */
}

static bool open_replacement(output *out, const job_arguments *given, const char *path,
                             const struct stat *old) {
    char directory[PATH_MAX];
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    errno = *name ? ENAMETOOLONG : EISDIR;
    if (!*name || strlen(name) >= sizeof out->name || strlen(path) >= sizeof directory)
        return false;
    (void)snprintf(out->name, sizeof out->name, "%s", name);
    (void)snprintf(directory, sizeof directory, "%s", path);
    out->directory = open(dirname(directory), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (out->directory < 0) return false;
    if (input_would_include(given, out->directory, name))
        terminal_usage_error("%s would become a part of the input", out->shown);
    if (!create_unfinished(out)) return false;
    /* Some file systems have no modes to change. */
    (void)fchmod(out->fd, mode_for(given) & (old ? old->st_mode : 0666));
    give_to_directory_owner(out, given);
    return true;
}

/* Follows links to the name of a file that does not exist yet, which realpath does not do. */
static bool find_missing_target(const char *path, char target[PATH_MAX]) {
    char link[PATH_MAX];
    int length = snprintf(target, PATH_MAX, "%s", path);
    for (unsigned links = 0; length < PATH_MAX && links <= FILE_MAX_LINKS; links++) {
        ssize_t size = readlink(target, link, sizeof link);
        if (size <= 0) return errno == ENOENT;
        /* The kernel may forbid following another user's link in /tmp. */
        if (access(target, F_OK) != 0 && errno != ENOENT) return false;
        const char *slash = strrchr(target, '/');
        int kept = slash && *link != '/' ? (int)(slash + 1 - target) : 0;
        length = kept + snprintf(target + kept, (size_t)(PATH_MAX - kept), "%.*s", (int)size, link);
    }
    errno = length < PATH_MAX ? ELOOP : ENAMETOOLONG;
    return false;
}

static bool open_named(output *out, const job_arguments *given, const struct stat *old) {
    char target[PATH_MAX];
    /* A link stays a link: its target is created or replaced. */
    if (!old)
        return errno == ENOENT && find_missing_target(given->output, target) &&
               open_replacement(out, given, target, NULL);
    if (S_ISREG(old->st_mode) && realpath(given->output, target))
        return access(target, W_OK) == 0 && open_replacement(out, given, target, old);
    /* A FIFO, a device, or a /dev/fd/N whose file has no name. */
    out->fd = open(given->output, O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC);
    return out->fd >= 0;
}

static bool report_failure(const output *out) {
    terminal_error("cannot write %s: %s", out->shown, strerror(errno));
    return false;
}

bool output_open(output *out, const job_arguments *given) {
    struct stat standard, named;
    bool is_named = given->output && strcmp(given->output, "-") != 0;
    *out = (output){.fd = -1, .directory = -1, .shown = is_named ? given->output : "the output"};
    if (fstat(STDOUT_FILENO, &standard) != 0) return report_failure(out);
    named = standard;
    bool exists = !is_named || stat(given->output, &named) == 0;
    if (exists && S_ISREG(named.st_mode) && input_includes(given, &named))
        terminal_usage_error("%s is the input, which perfdecode never changes", out->shown);

    if (!is_named || (exists && file_is_same(&named, &standard) && !S_ISCHR(named.st_mode))) {
        out->fd = STDOUT_FILENO;
    } else if (!open_named(out, given, exists ? &named : NULL)) {
        report_failure(out);
        output_abandon();
        return false;
    }
    job_format format = job_format_of(&given->settings.job);
    if ((format == JOB_BINARY || format == JOB_PAGE) && isatty(out->fd))
        terminal_usage_error("the result of %s is not for a terminal; name a file with -o",
                             job_commands[given->settings.job.command].name);
    return true;
}

static bool put_in_place(output *out) {
    char self[32];
    (void)snprintf(self, sizeof self, "/proc/self/fd/%d", out->fd);
    if (hidden_in < 0 && (!choose_hidden_name(out) || linkat(AT_FDCWD, self, out->directory,
                                                             hidden_name, AT_SYMLINK_FOLLOW) != 0))
        return false;
    /* A network file system may report a full disk only now. */
    int fd = out->fd;
    out->fd = -1;
    return close(fd) == 0 && renameat(out->directory, hidden_name, out->directory, out->name) == 0;
}

bool output_close(output *out, bool keep) {
    bool fine = out->directory < 0 || !keep || put_in_place(out) || report_failure(out);
    output_abandon();
    if (out->fd != STDOUT_FILENO) file_close(&out->fd);
    file_close(&out->directory);
    return fine;
}
