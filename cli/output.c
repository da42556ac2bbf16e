#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/input.h"
#include "cli/terminal.h"
#include "sandbox/os/beneath.h"
#include "sandbox/os/files.h"
#include "sandbox/os/temp_file.h"

static temp_file unfinished; /* a global, for the signal handler */

void output_abandon(void) {
    temp_file_unlink(&unfinished);
}

/* A result reveals what is in its recording, so others may read it only if they may read the
 * recording. A repaired or packed recording is always private, as perf's own are. */
static mode_t mode_for(const job_arguments *given) {
    pd_command command = given->settings.job.command;
    bool is_public = command != PD_COMMAND_REPAIR && command != PD_COMMAND_PACK;
    for (int i = 0; is_public && i < given->input_count; i++) {
        struct stat status;
        is_public = input_status(given->inputs[i], &status) && S_ISREG(status.st_mode) &&
                    (status.st_mode & S_IROTH);
    }
    mode_t mask = umask(0);
    umask(mask);
    return (is_public ? 0666 : 0600) & ~mask;
}

/* The container image sets this. Its users may empty it, to keep results inside the container. */
static bool is_in_image(void) {
    const char *value = getenv("PERFDECODE_IN_IMAGE");
    return value && *value;
}

/* A container's standard input is a pipe of root's, whoever feeds it. That is the user who has
 * also chosen the folder to mount. */
static bool inputs_belong_to(const job_arguments *given, uid_t owner) {
    for (int i = 0; i < given->input_count; i++) {
        struct stat input;
        if (is_in_image() && strcmp(given->inputs[i], "-") == 0) continue;
        if (!input_status(given->inputs[i], &input) || input.st_uid != owner) return false;
    }
    return true;
}

/* Root, as in a container, would leave a private file that its user cannot read. It goes to the
 * owner of the directory instead, if the recordings are theirs too. */
static void give_to_directory_owner(const output *out, const job_arguments *given) {
    struct stat directory;
    if (geteuid() != 0 || fstat(out->directory, &directory) != 0 ||
        !inputs_belong_to(given, directory.st_uid))
        return;
    if (fchown(out->fd, directory.st_uid, directory.st_gid) != 0 && errno == EPERM &&
        directory.st_uid != 0 && is_in_image())
        terminal_error("%s will belong to root; to own it, run with --user \"$(id -u)\"",
                       out->shown);
}

/* What is written outside a mount goes with the container. */
static bool would_be_lost(const output *out) {
    int root = is_in_image() ? open("/", O_PATH | O_CLOEXEC) : -1;
    bool is_lost = root >= 0 && file_is_on_same_mount(root, out->directory);
    file_close(&root);
    return is_lost;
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
    if (would_be_lost(out))
        terminal_usage_error("%s would be lost with the container. Mount its folder, as in "
                             "`-v \"$PWD\":/data`, or leave out -o and redirect the output",
                             out->shown);
    if (!temp_file_create(&unfinished, out->directory)) return false;
    out->fd = unfinished.fd;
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

bool output_close(output *out, bool keep) {
    if (out->directory < 0) return true;
    bool fine = !keep || temp_file_keep(&unfinished, out->name) || report_failure(out);
    temp_file_unlink(&unfinished);
    return fine;
}
