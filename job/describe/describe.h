/* The parts of the man page, the completion and the OpenAPI description that come from the tables.
 * Each function prints one part to standard output. */
#ifndef JOB_DESCRIBE_DESCRIBE_H
#define JOB_DESCRIBE_DESCRIBE_H

#include <stdio.h>
#include <string.h>

#include "job/table.h"

/* Puts a backslash before each of the `special` characters. */
static inline void print_escaped(const char *text, const char *special) {
    for (; *text; text++) printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

void manual_commands(void);
void manual_options(void);
void manual_limits(void);
void manual_serve_options(void);

void completion_commands(void);
void completion_flags(void);
void completion_values(void);

void openapi_version(void);
void openapi_paths(void);
void openapi_parameters(void);
void openapi_responses(void);

#endif
