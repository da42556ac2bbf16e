/* The commands and their options. The parsers of arguments, variables and queries read these
 * tables, and so do --help, the man page, the completion and the OpenAPI description. */
#ifndef JOB_TABLE_H
#define JOB_TABLE_H

#include "common/commands.h"
#include "common/compiler.h"
#include "job/settings.h"

/* What the supervisor does with a command's output. */
typedef enum job_format {
    JOB_TEXT,   /* filtered */
    JOB_JSON,   /* filtered, with JSON's escapes */
    JOB_BINARY, /* as it is, and never to a terminal */
    JOB_PAGE    /* base64, inside the flame graph page */
} job_format;

typedef struct job_command {
    const char *name;
    const char *help;
    const char *details;     /* more sentences for the man page, or NULL */
    job_format format;       /* without --json. JOB_JSON here means JSON Lines */
    const char *json_schema; /* in openapi.json.in. If there is one, the service defaults to JSON */
    bool gives_verdict;      /* it has a result whatever the status */
    bool takes_many_inputs;
    bool perf_has_it;          /* or has one like it; so with no input it reads what perf would */
    bool is_command_line_only; /* the service has no route for it */
} job_command;

/* A set of commands has a bit for each. */
#define JOB_FOR(command) (1u << PD_COMMAND_##command)
enum { JOB_FOR_ALL = JOB_FOR(COUNT) - 1 };

/* Who may set an option. */
typedef enum job_scope {
    JOB_ANYONE,       /* both a flag and a query parameter */
    JOB_LIMIT,        /* a flag. In the service, the operator decides */
    JOB_COMMAND_LINE, /* a flag that names a path or reaches the network: never for a client */
    JOB_QUERY         /* a query parameter with no flag */
} job_scope;

typedef struct job_option {
    const char *name;       /* with no dashes in front */
    char letter;            /* of its short flag, or 0 */
    const char *value_name; /* NULL for a switch. FILE, DIR and PATH are completed as such */
    unsigned commands;
    job_scope scope;

    const char *help;
    const char *details;     /* more sentences for the man page, or NULL */
    const char *query_help;  /* replaces `help` in the OpenAPI description, or NULL */
    const char *example;     /* for the OpenAPI description, or NULL */
    const char *suggestions; /* values to complete, separated by spaces, or NULL */
    const char *preset;      /* for an option of `serve`: its default value, or NULL */

    /* Parses a value into the member at `offset`. values.h says what it returns. */
    const char *(*parse)(void *member, const char *value);
    size_t offset;
} job_option;

extern const job_command job_commands[PD_COMMAND_COUNT];

/* Each ends with an entry whose name is NULL. The first fills a job_arguments, and the second a
 * service_config. */
extern const job_option job_options[], job_serve_options[];

/* Ties an option to a member. It fails to compile unless the member has the type given. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#define JOB_MEMBER(parser, type, owner, member)                                                    \
    .parse = parser, .offset = _Generic(&((owner *)0)->member, type * : offsetof(owner, member))
/* NOLINTEND(bugprone-macro-parentheses) */

PD_MUST_USE bool job_command_named(const char *name, pd_command *command);

static inline bool job_is_served(pd_command command) {
    return !job_commands[command].is_command_line_only;
}

/* NULL if there is none. */
const job_option *job_option_named(const job_option *table, const char *name);

bool job_takes(pd_command command, const job_option *option);

/* `target` is the struct that the option's table fills. Returns NULL, or what is wrong. */
const char *job_parse_option(void *target, const job_option *option, const char *value);

/* The same for one of job_options, when there is no command line. It refuses an option that the
 * command does not take, and one that belongs to the command line. */
const char *job_set_option(job_settings *settings, const job_option *option, const char *value);

/* `input_name` is what the results call the input. */
void job_default_settings(job_settings *settings, pd_command command, const char *input_name);

/* Why options that were each accepted do not go together, or NULL. */
const char *job_clash_of_settings(const job_settings *settings);

job_format job_format_of(const pd_job *job);

/* As in a Content-Type header. */
const char *job_media_type(pd_command command, job_format format);

#endif
