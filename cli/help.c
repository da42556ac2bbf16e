#include "cli/help.h"

#include <string.h>

#include "cli/arguments.h"

static void print_option(FILE *stream, const sandbox_option *option) {
    char spelling[48];
    bool is_output = strcmp(option->name, "output") == 0;
    (void)snprintf(spelling, sizeof spelling, "%s--%s %s", is_output ? "-o, " : "", option->name,
                   option->value_name ? option->value_name : "");
    (void)fprintf(stream, "  %-21s %s\n", spelling, option->help);
}

static void print_options(FILE *stream, const char *heading, unsigned commands, bool limits) {
    (void)fprintf(stream, "\n%s:\n", heading);
    for (const file_option *file = file_options; file->described.name && !limits; file++)
        if (file->described.commands & commands) print_option(stream, &file->described);
    for (const sandbox_option *option = sandbox_options; option->name; option++)
        if ((option->commands & commands) && option->is_limit == limits)
            print_option(stream, option);
}

static void print_overview(FILE *stream) {
    (void)fputs("usage: perfdecode [COMMAND] [OPTIONS] INPUT\n\n"
                "Reads a Linux perf.data recording inside a sandbox. INPUT is a file, a\n"
                "`perf record --threads` directory, or - for standard input.\n\nCommands:\n",
                stream);
    for (int i = 0; i < PD_COMMAND_COUNT; i++)
        (void)fprintf(stream, "  %-11s %s\n", sandbox_commands[i].name, sandbox_commands[i].help);
    (void)fprintf(stream, "  %-11s %s\n", "serve", "The upload service; see serve --help");
}

void help_print(FILE *stream, const pd_command *command) {
    unsigned commands = command ? 1u << *command : SANDBOX_FOR_ALL;
    if (command)
        (void)fprintf(stream, "usage: perfdecode %s [OPTIONS] INPUT%s\n\n%s.\n",
                      sandbox_commands[*command].name, *command == PD_COMMAND_CHECK ? "..." : "",
                      sandbox_commands[*command].help);
    else
        print_overview(stream);
    print_options(stream,
                  command ? "Options" : "Options (COMMAND --help lists those that it takes)",
                  commands, false);
    (void)fputs("  -h, --help            Show this text\n"
                "  -V, --version         Show the version\n",
                stream);
    print_options(stream, "Limits (a SIZE may end in K, M, G or T)", commands, true);
    (void)fputs("\nExit codes: 0 complete, 1 invalid, 2 wrong usage, 3 damaged (the results hold\n"
                "all that could be saved), 4 a limit was reached, 5 the sandbox failed.\n",
                stream);
}
