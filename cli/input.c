#include "cli/input.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "common/byte_writer.h"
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

/* `docker run` without -i gives /dev/null. */
static bool is_unattached(int fd) {
    struct stat status;
    return getenv("PERFDECODE_IN_IMAGE") && fstat(fd, &status) == 0 && S_ISCHR(status.st_mode);
}

static int open_input(const char *name, char why[PD_MAX_MESSAGE]) {
    /* Opening a FIFO must not wait for a writer: the supervisor does, under the time limit. */
    int fd = is_standard_input(name) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    int error = fd < 0 ? errno : 0;
    const char *fault = fd < 0       ? "cannot open: "
                        : isatty(fd) ? "this is a terminal, not a recording"
                        : is_standard_input(name) && is_unattached(fd)
                            ? "there is no standard input"
                            : NULL;
    if (!fault) return fd;
    (void)snprintf(why, PD_MAX_MESSAGE, "%s%s%s", fault, error ? strerror(error) : "",
                   advice(error, name));
    file_close(&fd);
    return -1;
}

sandbox_result input_decode(sandbox_request *request, char *const *names, size_t count) {
    /* A mistyped name is all that a comparison has to report. */
    struct stat status;
    for (size_t i = 0; i < count && !request->settings.merges; i++) {
        if (input_status(names[i], &status)) continue;
        names += i;
        count = 1;
        break;
    }
    request->input_names = names;
    request->input_count = count;
    request->open_input = open_input;
    /* In a merge, each problem names its own input or member. */
    pd_byte_writer w = pd_byte_writer_over(request->settings.job.input_name, PD_MAX_PATH - 1);
    for (size_t i = 0; i < count && !request->settings.merges; i++)
        pd_write_format(&w, "%s%.*s", i ? " and " : "", (int)(PD_MAX_PATH / count - 8), names[i]);
    request->settings.job.input_name[w.used] = 0;
    return sandbox_run(request);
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
    sandbox_symbols symbols = {.local =
                                   given->local || given->settings.job.command == PD_COMMAND_PACK,
                               .debuginfod = given->debuginfod};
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
