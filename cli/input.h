/* The inputs and symbol sources that the command line names. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include <sys/stat.h>

#include "job/arguments.h"
#include "sandbox/supervisor/supervisor.h"

/* Runs the request once, on these inputs together. One that cannot be opened gets its verdict too.
 */
sandbox_result input_decode(sandbox_request *request, char *const *names, size_t count);

/* Exits if one cannot be opened. */
sandbox_symbols input_open_symbols(const job_arguments *given);

/* `name` may be "-". */
PD_MUST_USE bool input_status(const char *name, struct stat *status);

/* Whether this file is an input, or a part of one, by any name. */
bool input_includes(const job_arguments *given, const struct stat *file);

/* Whether a new file of this name would be read as a part of an input. */
bool input_would_include(const job_arguments *given, int directory, const char *name);

#endif
