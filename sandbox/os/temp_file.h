/* Temporary files. They have no name, so no crash or SIGKILL can leave one behind. A file system
 * without O_TMPFILE gets a hidden name instead, for as short a time as possible. */
#ifndef SANDBOX_OS_TEMP_FILE_H
#define SANDBOX_OS_TEMP_FILE_H

#include <signal.h>
#include <stdbool.h>

#include "common/compiler.h"

/* Each function that can fail sets errno when it does. */

/* Opens `path` with O_PATH, if temporary files can be made there. Otherwise returns -1. */
PD_MUST_USE int temp_directory_open(const char *path);

/* The same for /var/tmp, or else for /tmp, which comes second because it is often memory. */
PD_MUST_USE int temp_directory_open_usual(void);

/* The same for TMPDIR or, only if that is not set, for the usual ones. */
PD_MUST_USE int temp_directory_open_default(void);

/* An empty file that can never get a name, in `directory` or, for -1, in memory. -1 on failure. */
PD_MUST_USE int temp_file_nameless(int directory);

/* A file that gets its name only once it has been written whole. */
typedef struct temp_file {
    int fd;
    int directory; /* the caller's to close */
    volatile sig_atomic_t has_hidden_name;
    char hidden_name[32];
} temp_file;

PD_MUST_USE bool temp_file_create(temp_file *file, int directory);

/* Closes the file and gives it `name` in its directory, in place of any file of that name. */
PD_MUST_USE bool temp_file_keep(temp_file *file, const char *name);

/* Removes the hidden name, if the file has one. It is safe in a signal handler. */
void temp_file_unlink(temp_file *file);

#endif
