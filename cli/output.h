/* Where results go. A file named by -o appears whole or not at all. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <limits.h>
#include <sys/stat.h>

#include "job/arguments.h"
#include "sandbox/supervisor/supervisor.h"

typedef struct output {
    int fd;
    const char *shown;       /* its name, for messages */
    int directory;           /* of the file to replace; -1 when writing in place */
    char name[NAME_MAX + 1]; /* within that directory */
} output;

/* Exits on wrong usage: an output that is an input, or binary for a terminal. False, after saying
 * why, if it cannot be opened. */
PD_MUST_USE bool output_open(output *out, const job_arguments *given);

/* Gives the file its name, or drops it. False, after saying why, if it could not be kept. */
PD_MUST_USE bool output_close(output *out, bool keep);

/* Removes an unfinished file. Safe in a signal handler. */
void output_abandon(void);

#endif
