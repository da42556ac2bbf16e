/* Looks up commands and options in the tables. */
#include <stdio.h>
#include <string.h>

#include "job/table.h"

bool job_command_named(const char *name, pd_command *command) {
    for (int i = 0; i < PD_COMMAND_COUNT; i++) {
        if (strcmp(name, job_commands[i].name) != 0) continue;
        *command = (pd_command)i;
        return true;
    }
    return false;
}

const job_option *job_option_named(const job_option *table, const char *name) {
    for (const job_option *option = table; option->name; option++)
        if (strcmp(name, option->name) == 0) return option;
    return NULL;
}

bool job_takes(pd_command command, const job_option *option) {
    return option->commands & 1u << command;
}

const char *job_parse_option(void *target, const job_option *option, const char *value) {
    if (option->value_name && !value) return "needs a value";
    return option->parse((char *)target + option->offset, value);
}

const char *job_set_option(job_settings *settings, const job_option *option, const char *value) {
    _Static_assert(offsetof(job_arguments, settings) == 0, "the offsets serve both structs");
    if (option->scope == JOB_COMMAND_LINE || option->offset >= sizeof *settings)
        return "is unknown";
    if (!job_takes(settings->job.command, option)) return "does not apply to this command";
    return job_parse_option(settings, option, value);
}

void job_default_settings(job_settings *settings, pd_command command, const char *input_name) {
    *settings = (job_settings){.job = {.command = command, .options.limits = PD_DEFAULT_LIMITS},
                               .max_time_ms = 600 * 1000,
                               .max_output = UINT64_C(1) << 30,
                               .output_ratio = 1000,
                               .max_spool = UINT64_C(64) << 30};
    /* A small recording may need gigabytes of debug files. */
    if (command == PD_COMMAND_PACK) settings->max_output = settings->max_spool;
    settings->job.option_names = (pd_option_names){.max_memory = "--max-memory",
                                                   .entry = "--entry",
                                                   .max_spool = "--max-spool",
                                                   .max_expansion = "--max-expansion",
                                                   .event = "--event",
                                                   .rows = "--rows",
                                                   .weight = "--weight samples",
                                                   .json = "--json",
                                                   .symbols = "--symbols",
                                                   .kallsyms = "--kallsyms",
                                                   .local = "--local"};
    (void)snprintf(settings->job.input_name, sizeof settings->job.input_name, "%s", input_name);
}

const char *job_clash_of_settings(const job_settings *settings) {
    return pd_clash_of_inputs(settings->job.command, settings->merges, settings->names_before,
                              settings->names_after);
}

job_format job_format_of(const pd_job *job) {
    job_format format = job_commands[job->command].format;
    return format == JOB_TEXT && job->json ? JOB_JSON : format;
}

const char *job_media_type(pd_command command, job_format format) {
    static const char *const types[] = {[JOB_TEXT] = "text/plain; charset=utf-8",
                                        [JOB_JSON] = "application/json",
                                        [JOB_BINARY] = "application/octet-stream",
                                        [JOB_PAGE] = "text/html; charset=utf-8"};
    return format == JOB_JSON && !job_commands[command].json_schema ? "application/x-ndjson"
                                                                    : types[format];
}
