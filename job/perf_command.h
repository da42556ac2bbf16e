/* Reads the command line of `perfdecode perf`, which mixes our options with perf's. */
#ifndef JOB_PERF_COMMAND_H
#define JOB_PERF_COMMAND_H

#include "job/arguments.h"

enum { JOB_MAX_PERF_WORDS = 256 };

typedef struct job_perf_command {
    job_arguments given;                    /* the job of the worker that prepares perf's files */
    char *for_perf[JOB_MAX_PERF_WORDS + 2]; /* from perf's name to NULL */
    char *for_us[JOB_MAX_PERF_WORDS + 2];   /* what `given` points into */
} job_perf_command;

/* `words` follow "perf" and end with NULL. */
job_action parse_perf_arguments(char **words, job_perf_command *command, job_usage *usage);

/* Such an option is ours wherever it stands. Every other word is perf's. */
bool job_perf_takes(const job_option *option);

void job_print_perf_help(FILE *stream);

#endif
