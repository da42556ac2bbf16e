/* Reads the command line. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "sandbox/supervisor.h"

enum { EXIT_USAGE = 2 };

typedef struct arguments {
    sandbox_settings settings;
    bool names_command;
    const char *output; /* NULL for standard output */
    const char *symbols[SANDBOX_MAX_SYMBOL_DIRECTORIES];
    unsigned symbol_count;
    const char *kallsyms;
    bool local;
    char **inputs;
    int input_count;
} arguments;

/* The options that name files, and so belong to the command line alone. */
typedef struct file_option {
    sandbox_option described; /* its `set` is not used */
    const char *(*set)(arguments *given, const char *value);
} file_option;

/* Ends with an entry whose name is NULL. */
extern const file_option file_options[];

/* Exits after --help, --version and wrong usage. Reorders `argv`. */
void arguments_parse(arguments *given, int argc, char **argv);

#endif
