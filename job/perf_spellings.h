/* perf's commands of two words, such as `sched latency`, each of which is one of ours with options.
 */
#ifndef JOB_PERF_SPELLINGS_H
#define JOB_PERF_SPELLINGS_H

#include "job/table.h"

typedef struct job_spelling {
    const char *first;
    const char *second;        /* any of these, separated by spaces, and anywhere after the first */
    char command[8], flag[24]; /* take the places of the two */
    const char *sort;          /* the keys of its rows, unless the user gives some; or NULL */
} job_spelling;

/* If the words start with such a command, this puts ours in its place. Otherwise it gives NULL. */
const job_spelling *job_respell(char **words);

/* After the user's own options. `spelling` may be NULL. */
void job_apply_spelling(const job_spelling *spelling, job_settings *settings);

#endif
