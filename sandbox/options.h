/* The commands and their options. The command line's flags and the service's query parameters are
 * both read through this one table, so that the same words give the same bytes. */
#ifndef SANDBOX_OPTIONS_H
#define SANDBOX_OPTIONS_H

#include <perfdecode/job.h>

#define SANDBOX_NO_LIMIT UINT64_MAX

/* All that options decide about a run. It holds no pointer, so it can be sent to a process. */
typedef struct sandbox_settings {
    pd_job job;
    uint64_t max_time_ms;
    uint64_t max_output; /* bytes, as they leave the supervisor */
    uint64_t max_spool;  /* bytes of an input that cannot seek */
} sandbox_settings;

/* `input_name` is what the results call the input. */
void sandbox_default_settings(sandbox_settings *settings, pd_command command,
                              const char *input_name);

/* What the supervisor does with a command's output. */
typedef enum sandbox_format {
    SANDBOX_TEXT,   /* filtered */
    SANDBOX_JSON,   /* filtered, with JSON's escapes */
    SANDBOX_BINARY, /* as it is, and never to a terminal */
    SANDBOX_PAGE    /* base64, inside the flame graph page */
} sandbox_format;

sandbox_format sandbox_format_of(const pd_job *job);

/* summary and check: they give a result whatever the status. */
bool sandbox_gives_verdict(pd_command command);

typedef struct sandbox_command {
    const char *name;
    const char *help;
} sandbox_command;

extern const sandbox_command sandbox_commands[PD_COMMAND_COUNT];

bool sandbox_command_named(const char *name, pd_command *command);

/* Sets of commands. */
#define SANDBOX_FOR(command) (1u << PD_COMMAND_##command)
enum {
    SANDBOX_FOR_ALL = SANDBOX_FOR(COUNT) - 1,
    SANDBOX_FOR_PROFILES = SANDBOX_FOR(SCRIPT) | SANDBOX_FOR(FOLDED) | SANDBOX_FOR(REPORT) |
                           SANDBOX_FOR(PPROF) | SANDBOX_FOR(FLAMEGRAPH)
};

/* None of these names a file: those that do belong to the command line alone. */
typedef struct sandbox_option {
    const char *name;       /* with no dashes in front */
    const char *value_name; /* NULL for a switch */
    unsigned commands;
    bool is_limit; /* for the service's operator to set, not its clients */
    const char *help;
    const char *(*set)(sandbox_settings *settings, const char *value);
} sandbox_option;

/* Ends with an entry whose name is NULL. */
extern const sandbox_option sandbox_options[];

/* NULL if there is none. */
const sandbox_option *sandbox_option_named(const char *name);

/* Returns NULL, or a constant phrase to follow the option's name, such as "needs a size, such as
 * 512M"; it never quotes `value`. An option that the command does not take is refused. A switch
 * takes NULL, "", "1" or "true", and "0" or "false". Repeating a list option adds to the list. */
const char *sandbox_set_option(sandbox_settings *settings, const sandbox_option *option,
                               const char *value);

/* "4096", "64K", "1.5G", "2GiB" (all powers of 1,024), or "none" for SANDBOX_NO_LIMIT. */
bool sandbox_parse_size(const char *text, uint64_t *bytes);

/* "30", "0.5", "250ms", "30s", "10m", "2h", or "none" for SANDBOX_NO_LIMIT. */
bool sandbox_parse_duration(const char *text, uint64_t *milliseconds);

/* For people: "1.5 GiB". */
typedef struct sandbox_size_text {
    char text[24];
} sandbox_size_text;

sandbox_size_text sandbox_show_size(uint64_t bytes);

#endif
