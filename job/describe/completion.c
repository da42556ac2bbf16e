#include "job/describe/describe.h"
#include "job/perf_command.h"

void completion_commands(void) {
    printf("    commands='");
    for (int i = 0; i < PD_COMMAND_COUNT; i++) printf("%s ", job_commands[i].name);
    puts("perf serve'");
}

void completion_flags(void) {
    for (pd_command command = 0; command < PD_COMMAND_COUNT; command++) {
        printf("    %s) flags='", job_commands[command].name);
        for (const job_option *option = job_options; option->name; option++)
            if (job_takes(command, option) && option->scope != JOB_QUERY)
                printf("--%s ", option->name);
        puts("--help --version' ;;");
    }
    printf("    perf) flags='");
    for (const job_option *option = job_options; option->name; option++)
        if (job_perf_takes(option)) printf("--%s ", option->name);
    puts("--help' ;;");
    printf("    serve) flags='");
    for (const job_option *option = job_serve_options; option->name; option++)
        printf("--%s ", option->name);
    puts("--help' ;;");
}

static void print_values(const job_option *option) {
    const char *value_name = option->value_name ? option->value_name : "";
    bool is_path = strcmp(value_name, "FILE") == 0 || strcmp(value_name, "DIR") == 0 ||
                   strcmp(value_name, "PATH") == 0;
    if (!is_path && !option->suggestions) return;
    printf("    ");
    if (option->letter) printf("-%c | ", option->letter);
    printf("--%s) values='%s' ;;\n", option->name, is_path ? value_name : option->suggestions);
}

void completion_values(void) {
    for (const job_option *option = job_options; option->name; option++) print_values(option);
    for (const job_option *option = job_serve_options; option->name; option++)
        if (!job_option_named(job_options, option->name)) print_values(option);
}
