/* A tool of the build: `describe TEMPLATE OUTPUT` copies a template, and replaces each line such as
 * @MANUAL_OPTIONS@ with the part of that name. */
#include <err.h>
#include <stdlib.h>

#include "job/describe/describe.h"

static const struct part {
    const char *line;
    void (*print)(void);
} parts[] = {{"@MANUAL_COMMANDS@\n", manual_commands},
             {"@MANUAL_OPTIONS@\n", manual_options},
             {"@MANUAL_LIMITS@\n", manual_limits},
             {"@MANUAL_SERVE_OPTIONS@\n", manual_serve_options},
             {"@COMPLETION_COMMANDS@\n", completion_commands},
             {"@COMPLETION_FLAGS@\n", completion_flags},
             {"@COMPLETION_VALUES@\n", completion_values},
             {"@OPENAPI_VERSION@\n", openapi_version},
             {"@OPENAPI_PATHS@\n", openapi_paths},
             {"@OPENAPI_PARAMETERS@\n", openapi_parameters},
             {"@OPENAPI_RESPONSES@\n", openapi_responses},
             {0}};

static void print_part(const char *line) {
    const struct part *part = parts;
    while (part->line && strcmp(line, part->line) != 0) part++;
    if (!part->line) errx(EXIT_FAILURE, "there is no part %s", line);
    part->print();
}

int main(int argc, char **argv) {
    if (argc != 3) errx(EXIT_FAILURE, "usage: describe TEMPLATE OUTPUT");
    if (!freopen(argv[1], "r", stdin)) err(EXIT_FAILURE, "%s", argv[1]);
    if (!freopen(argv[2], "w", stdout)) err(EXIT_FAILURE, "%s", argv[2]);
    for (char line[4096]; fgets(line, sizeof line, stdin);) {
        if (line[0] == '@')
            print_part(line);
        else
            printf("%s", line);
    }
    if (ferror(stdin) || fflush(stdout) != 0) err(EXIT_FAILURE, "%s", argv[2]);
    return EXIT_SUCCESS;
}
