#include "job/request.h"

#include <stdio.h>
#include <string.h>

#include "common/byte_writer.h"

enum { MAX_QUOTED_NAME = 32 };

static bool add_word(job_request *request, pd_bytes word) {
    if (word.size > 0 && memchr(word.data, '\0', word.size)) return false;
    pd_byte_writer w =
        pd_byte_writer_over(request->query + request->size, JOB_MAX_QUERY - request->size);
    pd_write_bytes(&w, word);
    pd_write_u8(&w, '\0');
    if (!w.failed) request->size += (uint32_t)w.used;
    return !w.failed;
}

bool job_request_add(job_request *request, pd_bytes name, pd_bytes value) {
    return add_word(request, name) && add_word(request, value);
}

/* NULL if no whole word is left. */
static const char *take_word(const job_request *request, size_t *at) {
    const char *word = request->query + *at;
    const char *end = memchr(word, '\0', request->size - *at);
    if (!end) return NULL;
    *at += (size_t)(end - word) + 1;
    return word;
}

static const char *set_parameter(job_settings *settings, const char *name, const char *value) {
    const job_option *option = job_option_named(job_options, name);
    if (!option) return "is unknown";
    if (option->scope == JOB_LIMIT) return "is a limit, which only the service's operator can set";
    return job_set_option(settings, option, value);
}

static void start_settings(job_settings *settings, pd_command command,
                           const service_config *config) {
    job_default_settings(settings, command, "-");
    settings->job.json = job_commands[command].json_schema != NULL;
    settings->job.options.limits.max_memory = config->max_memory;
    settings->max_time_ms = config->max_time;
    settings->max_output = config->max_output;
    settings->output_ratio = 0;
    settings->max_spool = config->max_unpacked; /* an upload can seek, so it is never copied */
    /* A client cannot pass these, so no advice may name them. */
    pd_option_names *names = &settings->job.option_names;
    *names->symbols = *names->kallsyms = *names->local = 0;
    (void)snprintf(names->entry, sizeof names->entry, "?entry=NAME");
    (void)snprintf(names->event, sizeof names->event, "?event=NAME");
    (void)snprintf(names->rows, sizeof names->rows, "?rows=all");
    (void)snprintf(names->weight, sizeof names->weight, "?weight=samples");
    (void)snprintf(names->max_spool, sizeof names->max_spool, "--max-unpacked");
    if (config->max_expansion)
        job_set_option(settings, job_option_named(job_options, "max-expansion"),
                       config->max_expansion);
}

/* An error goes into a reply and the log, so it quotes only a harmless name. */
static bool can_be_quoted(const char *name) {
    size_t plain = name ? strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") : 0;
    return plain > 0 && plain <= MAX_QUOTED_NAME && !name[plain];
}

bool parse_job_request(const job_request *request, const service_config *config,
                       job_settings *settings, char *error, size_t error_size) {
    if (request->command >= PD_COMMAND_COUNT || !job_is_served((pd_command)request->command) ||
        request->size > JOB_MAX_QUERY) {
        (void)snprintf(error, error_size, "the request is malformed");
        return false;
    }
    start_settings(settings, (pd_command)request->command, config);
    for (size_t at = 0; at < request->size;) {
        const char *name = take_word(request, &at);
        const char *value = take_word(request, &at);
        const char *fault = value ? set_parameter(settings, name, value) : "is cut short";
        if (!fault) continue;
        if (can_be_quoted(name))
            (void)snprintf(error, error_size, "the parameter '%s' %s", name, fault);
        else
            (void)snprintf(error, error_size, "a parameter %s", fault);
        return false;
    }
    const char *clash = job_clash_of_settings(settings);
    if (clash) (void)snprintf(error, error_size, "%s", clash);
    return !clash;
}
