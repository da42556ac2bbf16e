/* Finds the user's perf. */
#ifndef SANDBOX_PERF_PROGRAM_H
#define SANDBOX_PERF_PROGRAM_H

#include <limits.h>
#include <stdbool.h>

#include "common/compiler.h"

typedef struct perf_program {
    char path[PATH_MAX];      /* absolute, and with no link in it */
    char libraries[PATH_MAX]; /* PREFIX/lib if it is PREFIX/bin/perf; otherwise empty */
    bool is_public;           /* every user may run it */
} perf_program;

/* The first in PATH. False if there is none. */
PD_MUST_USE bool perf_program_find(perf_program *program);

#endif
