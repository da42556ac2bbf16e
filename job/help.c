#include <string.h>

#include "common/keys.h"
#include "job/arguments.h"

void job_print_option(FILE *stream, const job_option *option) {
    char short_flag[8] = "", spelling[48];
    if (option->letter) (void)snprintf(short_flag, sizeof short_flag, "-%c, ", option->letter);
    (void)snprintf(spelling, sizeof spelling, "%s--%s %s", short_flag, option->name,
                   option->value_name ? option->value_name : "");
    (void)fprintf(stream, "  %-22s %s\n", spelling, option->help);
}

static void print_options(FILE *stream, const char *heading, unsigned commands, bool limits) {
    (void)fprintf(stream, "\n%s:\n", heading);
    for (const job_option *option = job_options; option->name; option++)
        if ((option->commands & commands) && option->scope != JOB_QUERY &&
            (option->scope == JOB_LIMIT) == limits)
            job_print_option(stream, option);
}

static void print_keys(FILE *stream) {
    (void)fputs("\nKeys:\n", stream);
    for (const pd_key *key = pd_keys; key <= pd_keys + PD_KEY_COUNT; key++)
        (void)fprintf(stream, "  %-22s %s%s%s\n", key->name, key->help,
                      key->aliases ? "; in perf, " : "", key->aliases ? key->aliases : "");
}

static void print_overview(FILE *stream) {
    (void)fputs("usage: perfdecode [COMMAND] [OPTIONS] INPUT\n\n"
                "Reads a Linux perf.data recording inside a sandbox. INPUT is a file, a\n"
                "tar or zip with one and its symbols, a `perf record --threads` directory,\n"
                "or - for standard input.\n\nCommands:\n",
                stream);
    for (int i = 0; i < PD_COMMAND_COUNT; i++)
        (void)fprintf(stream, "  %-12s %s\n", job_commands[i].name, job_commands[i].help);
    (void)fprintf(stream, "  %-12s %s\n", "perf", "Run perf itself in a sandbox; see perf --help");
    (void)fprintf(stream, "  %-12s %s\n", "serve", "The upload service; see serve --help");
    (void)fputs("perf's `sched latency`, `sched timehist`, `trace -s`, `report -b` and\n`mem "
                "report` work too.\n",
                stream);
}

void job_print_help(FILE *stream, const pd_command *command) {
    unsigned commands = command ? 1u << *command : JOB_FOR_ALL;
    if (command)
        (void)fprintf(stream, "usage: perfdecode %s [OPTIONS] INPUT%s\n\n%s.\n",
                      job_commands[*command].name,
                      job_commands[*command].takes_many_inputs ? "..."
                      : pd_can_compare(*command)               ? " [SECOND]"
                                                               : "",
                      job_commands[*command].help);
    else
        print_overview(stream);
    print_options(stream,
                  command ? "Options" : "Options (COMMAND --help lists those that it takes)",
                  commands, false);
    (void)fputs("  -h, --help             Show this text\n"
                "  -V, --version          Show the version\n",
                stream);
    if (job_option_named(job_options, "where")->commands & commands) print_keys(stream);
    print_options(stream, "Limits (a SIZE may end in K, M, G or T)", commands, true);
    (void)fputs("\nExit codes: 0 complete, 1 invalid, 2 wrong usage, 3 damaged (the results hold\n"
                "all that could be saved), 4 a limit was reached, 5 the sandbox failed,\n"
                "6 diff found more growth than --max-growth allows.\n",
                stream);
}

void job_print_serve_help(FILE *stream) {
    (void)fputs("Usage: perfdecode serve [OPTIONS]\n\n"
                "Serves the upload page at /, and each command at POST /v1/COMMAND.\n\n",
                stream);
    for (const job_option *option = job_serve_options; option->name; option++) {
        (void)fprintf(stream, "  --%s %-*s %s", option->name, 22 - (int)strlen(option->name),
                      option->value_name ? option->value_name : "", option->help);
        if (option->preset) (void)fprintf(stream, " (%s)", option->preset);
        (void)fputc('\n', stream);
    }
    (void)fputs("\nEach option is also read from the environment: --max-upload from "
                "PERFDECODE_MAX_UPLOAD.\n",
                stream);
}
