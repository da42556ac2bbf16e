#include <ctype.h>

#include "job/describe/describe.h"

static void print_roff(const char *text) {
    print_escaped(text, "-\\");
}

static void print_sentences(const char *help, const char *preset, const char *details) {
    putchar(toupper(*help));
    print_roff(help + 1);
    if (preset) printf(" (%s)", preset);
    puts(".");
    if (!details) return;
    print_roff(details);
    putchar('\n');
}

void manual_commands(void) {
    for (int i = 0; i < PD_COMMAND_COUNT; i++) {
        printf(".TP\n.B %s\n", job_commands[i].name);
        print_sentences(job_commands[i].help, NULL, job_commands[i].details);
    }
}

static void print_option(const job_option *option) {
    printf(".TP\n.BI \"");
    if (option->letter) printf("\\-%c, ", option->letter);
    print_roff("--");
    print_roff(option->name);
    if (option->value_name) printf("\" \" %s", option->value_name);
    puts("\"");
    print_sentences(option->help, option->preset, option->details);
    if (option->commands == 0 || option->commands == JOB_FOR_ALL) return;
    const char *before = "Commands:";
    for (pd_command command = 0; command < PD_COMMAND_COUNT; command++) {
        if (!job_takes(command, option)) continue;
        printf("%s %s", before, job_commands[command].name);
        before = ",";
    }
    puts(".");
}

void manual_options(void) {
    for (const job_option *option = job_options; option->name; option++)
        if (option->scope == JOB_ANYONE || option->scope == JOB_COMMAND_LINE) print_option(option);
}

void manual_limits(void) {
    for (const job_option *option = job_options; option->name; option++)
        if (option->scope == JOB_LIMIT) print_option(option);
}

void manual_serve_options(void) {
    for (const job_option *option = job_serve_options; option->name; option++) print_option(option);
}
