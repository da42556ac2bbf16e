/* --help, made from the tables of commands and options. */
#ifndef JOB_HELP_H
#define JOB_HELP_H

#include <stdio.h>

#include <perfdecode/job.h>

/* For one command, or for all if it is NULL. */
void job_print_help(FILE *stream, const pd_command *command);

void job_print_serve_help(FILE *stream);

#endif
