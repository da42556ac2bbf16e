#include "cli/input.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "common/paths.h"
#include "sandbox/os/files.h"

static bool is_standard_input(const char *name) {
    return strcmp(name, "-") == 0;
}

bool input_status(const char *name, struct stat *status) {
    return (is_standard_input(name) ? fstat(STDIN_FILENO, status) : stat(name, status)) == 0;
}

/* Advice on a file that cannot be opened. The container image sets PERFDECODE_IN_IMAGE, since its
 * users make other mistakes. */
static const char *advice(int error, const char *name) {
    if (!getenv("PERFDECODE_IN_IMAGE")) {
        return error == EACCES ? ". perf makes a recording private to the user who ran it" : "";
    }
    if (error == EACCES)
        return ". Run as the file's owner with --user, or send it in: "
               "`docker run --rm -i decoder - < perf.data`";
    if (error != ENOENT && !is_standard_input(name)) return "";
    return ". A container sees only what it is given: mount the folder, as in "
           "`docker run --rm -v \"$PWD\":/data:ro decoder perf.data`, or send the file in, as in "
           "`docker run --rm -i decoder - < perf.data`";
}

static sandbox_result refuse(const sandbox_request *request, const char *name, int error,
                             const char *why) {
    char message[PD_MAX_MESSAGE];
    (void)snprintf(message, sizeof message, "%s%s%s%s", why, error ? ": " : "",
                   error ? strerror(error) : "", advice(error, name));
    return sandbox_refuse(request, error, message);
}

/* `docker run` without -i gives /dev/null. */
static bool is_unattached(int fd) {
    struct stat status;
    return getenv("PERFDECODE_IN_IMAGE") && fstat(fd, &status) == 0 && S_ISCHR(status.st_mode);
}

/* Returns NULL, or why it cannot be read. `error` may add to that. */
static const char *open_input(const char *name, int *fd, int *error) {
    /* Opening a FIFO must not wait for a writer: the supervisor does, under the time limit. */
    *fd = is_standard_input(name) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : open(name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    *error = *fd < 0 ? errno : 0;
    if (*fd < 0) return "cannot open";
    if (isatty(*fd)) return "this is a terminal, not a recording";
    return is_standard_input(name) && is_unattached(*fd) ? "there is no standard input" : NULL;
}

sandbox_result input_decode(sandbox_request *request, const char *name, const char *next_name) {
    pd_job *job = &request->settings.job;
    int error;
    request->compares = next_name != NULL;
    const char *why = open_input(name, &request->input, &error);
    if (!why && next_name && (why = open_input(next_name, &request->next_input, &error)))
        name = next_name;
    bool names_both = next_name && !why;
    (void)snprintf(job->input_name, sizeof job->input_name, "%s%s%s", name,
                   names_both ? " and " : "", names_both ? next_name : "");
    return why ? refuse(request, name, error, why) : sandbox_run(request);
}

static int open_or_exit(const char *option, const char *path, int flags) {
    int fd = open(path, flags | O_CLOEXEC);
    if (fd < 0) terminal_usage_error("%s %s: %s", option, path, strerror(errno));
    return fd;
}

static void add_symbols(sandbox_symbols *symbols, const char *path) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && errno == ENOENT && !strchr(path, '/'))
        terminal_usage_error("--symbols %s: %s. Unlike perf's, this option takes files with "
                             "symbols, and not the names of functions",
                             path, strerror(ENOENT));
    if (!exists || S_ISDIR(status.st_mode)) {
        symbols->directories[symbols->directory_count++] =
            open_or_exit("--symbols", path, O_PATH | O_DIRECTORY);
        return;
    }
    if (!S_ISREG(status.st_mode))
        terminal_usage_error("--symbols %s: neither a folder nor a regular file", path);
    symbols->files[symbols->file_count].fd =
        open_or_exit("--symbols", path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    symbols->files[symbols->file_count++].name = path;
}

sandbox_symbols input_open_symbols(const job_arguments *given) {
    sandbox_symbols symbols = {.local = given->local, .debuginfod = given->debuginfod};
    for (unsigned i = 0; i < given->symbol_count; i++) add_symbols(&symbols, given->symbols[i]);
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (given->debuginfod && (!servers || !*servers))
        terminal_usage_error("--debuginfod needs the servers' addresses in DEBUGINFOD_URLS");
    if (!given->kallsyms) return symbols;
    struct stat status;
    symbols.has_kallsyms = true;
    symbols.kallsyms =
        open_or_exit("--kallsyms", given->kallsyms, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fstat(symbols.kallsyms, &status) != 0 || !S_ISREG(status.st_mode))
        terminal_usage_error("--kallsyms %s: not a regular file", given->kallsyms);
    return symbols;
}

static bool names_part(const char *name) {
    uint32_t number;
    return strcmp(name, "data") == 0 || pd_is_numbered(pd_string(name), "data.", "", &number);
}

static bool has_part(const char *directory, const struct stat *file) {
    DIR *listing = opendir(is_standard_input(directory) ? "/dev/stdin" : directory);
    if (!listing) return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(listing));) {
        struct stat part;
        found = names_part(entry->d_name) &&
                fstatat(dirfd(listing), entry->d_name, &part, 0) == 0 && file_is_same(&part, file);
    }
    closedir(listing);
    return found;
}

bool input_includes(const job_arguments *given, const struct stat *file) {
    for (int i = 0; i < given->input_count; i++) {
        struct stat input;
        if (!input_status(given->inputs[i], &input)) continue;
        if (file_is_same(&input, file)) return true;
        if (S_ISDIR(input.st_mode) && has_part(given->inputs[i], file)) return true;
    }
    return false;
}

bool input_would_include(const job_arguments *given, int directory, const char *name) {
    struct stat status;
    return names_part(name) && fstat(directory, &status) == 0 && input_includes(given, &status);
}
