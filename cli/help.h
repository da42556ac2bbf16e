/* --help, made from the tables of commands and options. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include <stdio.h>

#include <perfdecode/job.h>

/* For one command, or for all if it is NULL. */
void help_print(FILE *stream, const pd_command *command);

#endif
