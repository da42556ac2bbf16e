#include "service/base/config.h"

#include <sched.h>
#include <stdlib.h>

#include "job/arguments.h"
#include "job/help.h"

static _Noreturn void exit_with_hint(void) {
    fputs("Try 'perfdecode serve --help'.\n", stderr);
    exit(EXIT_USAGE);
}

void config_refuse(const char *subject, const char *complaint) {
    fprintf(stderr, "perfdecode serve: %s %s\n", subject, complaint);
    exit_with_hint();
}

static uint64_t core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
}

service_config config_read(char **words) {
    service_config config = {.workers = core_count()};
    job_usage usage;
    job_action action = parse_serve_arguments(words, &config, &usage);
    if (action == JOB_RUN) return config;
    if (action == JOB_SHOW_HELP) {
        job_print_serve_help(stdout);
        exit(EXIT_SUCCESS);
    }
    fprintf(stderr, "perfdecode serve: %s\n", usage.error);
    exit_with_hint();
}
