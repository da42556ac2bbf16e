/* All that perf, and the programs that it starts, may do. */
#ifndef SANDBOX_PERF_POLICY_H
#define SANDBOX_PERF_POLICY_H

#include "job/settings.h"
#include "sandbox/perf/program.h"

typedef struct perf_launch {
    perf_program program;
    char *const *arguments; /* from the program's name to NULL */
    const job_settings *settings;
    uint64_t folder_size; /* of the files that perf may map */
    bool kill_is_checked; /* by signals.h */
} perf_launch;

/* Confines this process to the current folder, and executes perf. On failure, it sets errno and
 * returns what could not be done, such as "drop privileges". */
const char *perf_execute_confined(const perf_launch *launch);

#endif
