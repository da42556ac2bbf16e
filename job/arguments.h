/* Reads a command line, and for `serve` the PERFDECODE_* variables too. Prints --help, from the
 * same tables. */
#ifndef JOB_ARGUMENTS_H
#define JOB_ARGUMENTS_H

#include <stdio.h>

#include "job/table.h"

enum { EXIT_USAGE = 2, EXIT_REGRESSED = 6 };

typedef enum job_action { JOB_RUN, JOB_SHOW_HELP, JOB_SHOW_VERSION, JOB_WRONG_USAGE } job_action;

typedef struct job_usage {
    bool names_command;
    char error[2 * PD_MAX_PATH]; /* after JOB_WRONG_USAGE. It may quote any bytes of a word */
} job_usage;

/* Fills in the error, and returns JOB_WRONG_USAGE. */
job_action job_refuse(job_usage *usage, const char *format, ...) PD_PRINTF(2);

/* `words` follow the program's name and end with NULL. The inputs are moved to their front. */
job_action parse_job_arguments(char **words, job_arguments *given, job_usage *usage);

/* A flag wins over a variable, and a variable over the preset. A member with none of the three
 * keeps its value. */
job_action parse_serve_arguments(char **words, service_config *config, job_usage *usage);

/* For one command, or for all if it is NULL. */
void job_print_help(FILE *stream, const pd_command *command);

void job_print_option(FILE *stream, const job_option *option);

void job_print_serve_help(FILE *stream);

#endif
