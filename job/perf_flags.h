/* What to use in place of those flags and commands of perf that perfdecode does not take. */
#ifndef JOB_PERF_FLAGS_H
#define JOB_PERF_FLAGS_H

#include "job/table.h"

typedef struct job_perf_flag {
    unsigned commands; /* in which the flags have this meaning, and the advice holds */
    const char *flags; /* separated by spaces */
    const char *advice;
    const char *option; /* of ours, which the advice says to pass; or NULL */
} job_perf_flag;

/* `word` is as typed, such as "--dsos=libc.so.6" or "-g". NULL if perf's command has no such flag.
 */
const job_perf_flag *job_perf_flag_of(pd_command command, const char *word);

/* For a flag that we take, but with a value that shows that perf's meaning was wanted. Returns what
 * to say, or NULL. */
const char *job_clash_with_perf(pd_command command, const char *word, const char *value);

/* For a word such as "evlist". NULL if it is not one of perf's commands. */
const char *job_advice_on_perf_command(const char *word);

#endif
