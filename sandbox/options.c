#include "sandbox/options.h"

#include <ctype.h>
#include <stdio.h>

#include <perfdecode/record.h>

#include "sandbox/quantities.h"

const sandbox_command sandbox_commands[PD_COMMAND_COUNT] = {
    [PD_COMMAND_SUMMARY] = {"summary", "What a recording holds, on one screen (the default)"},
    [PD_COMMAND_CHECK] = {"check", "Validate every record; one verdict line for each INPUT"},
    [PD_COMMAND_RECORDS] = {"records", "Every record and field, as JSON Lines"},
    [PD_COMMAND_REPAIR] = {"repair", "A well-formed perf.data with all that could be saved"},
    [PD_COMMAND_SCRIPT] = {"script", "Samples and stacks in time order, as perf script has them"},
    [PD_COMMAND_FOLDED] = {"folded", "Folded stacks, one line each"},
    [PD_COMMAND_REPORT] = {"report", "The hottest functions, self and total"},
    [PD_COMMAND_PPROF] = {"pprof", "A gzipped pprof profile"},
    [PD_COMMAND_FLAMEGRAPH] = {"flamegraph", "An interactive flame graph in one HTML file"},
};

bool sandbox_command_named(const char *name, pd_command *command) {
    for (int i = 0; i < PD_COMMAND_COUNT; i++) {
        if (strcmp(name, sandbox_commands[i].name) != 0) continue;
        *command = (pd_command)i;
        return true;
    }
    return false;
}

void sandbox_default_settings(sandbox_settings *settings, pd_command command,
                              const char *input_name) {
    *settings = (sandbox_settings){.job = {.command = command, .options.limits = PD_DEFAULT_LIMITS},
                                   .max_time_ms = 600 * 1000,
                                   .max_output = SANDBOX_NO_LIMIT,
                                   .max_spool = UINT64_C(64) << 30};
    (void)snprintf(settings->job.input_name, sizeof settings->job.input_name, "%s", input_name);
}

sandbox_format sandbox_format_of(const pd_job *job) {
    switch (job->command) {
    case PD_COMMAND_REPAIR:
    case PD_COMMAND_PPROF: return SANDBOX_BINARY;
    case PD_COMMAND_FLAMEGRAPH: return SANDBOX_PAGE;
    case PD_COMMAND_RECORDS: return SANDBOX_JSON;
    default: return job->json ? SANDBOX_JSON : SANDBOX_TEXT;
    }
}

bool sandbox_gives_verdict(pd_command command) {
    return command == PD_COMMAND_SUMMARY || command == PD_COMMAND_CHECK;
}

static const char *set_switch(bool *field, const char *value) {
    bool on = !value || !*value || strcmp(value, "1") == 0 || strcmp(value, "true") == 0;
    if (!on && strcmp(value, "0") != 0 && strcmp(value, "false") != 0) return "takes no value";
    *field = on;
    return NULL;
}

static const char *set_json(sandbox_settings *settings, const char *value) {
    return set_switch(&settings->job.json, value);
}

static const char *set_strict(sandbox_settings *settings, const char *value) {
    return set_switch(&settings->job.options.strict, value);
}

static const char *set_show_memory(sandbox_settings *settings, const char *value) {
    return set_switch(&settings->job.show_memory, value);
}

static const char *set_scrub(sandbox_settings *settings, const char *value) {
    return set_switch(&settings->job.scrub, value);
}

static const char *choose(pd_choice *choice, uint64_t first, uint64_t last) {
    if (choice->count == PD_MAX_CHOICES) return "takes at most 64 items";
    choice->ranges[choice->count].first = (uint32_t)first;
    choice->ranges[choice->count++].last = (uint32_t)last;
    return NULL;
}

static const char *choose_numbers(pd_choice *choice, const char *value) {
    static const char wrong[] = "needs numbers or ranges, such as 1,4-7";
    pd_cursor text = pd_cursor_over(pd_string(value), false);
    do {
        uint64_t first;
        if (!quantity_take_whole(&text, UINT32_MAX, &first)) return wrong;
        uint64_t last = first;
        if (pd_accept(&text, "-") && !quantity_take_whole(&text, UINT32_MAX, &last)) return wrong;
        const char *error = last < first ? wrong : choose(choice, first, last);
        if (error) return error;
    } while (pd_accept(&text, ","));
    return text.left ? wrong : NULL;
}

static bool find_record_type(pd_bytes word, uint32_t *type) {
    static const char prefix[] = "PERF_RECORD_";
    char name[64] = "";
    if (word.size >= sizeof name) return false;
    for (size_t i = 0; i < word.size; i++) name[i] = (char)toupper(word.data[i]);
    bool prefixed = pd_starts_with(pd_string(name), prefix);
    return pd_record_type_named(prefixed ? name + strlen(prefix) : name, type);
}

static const char *set_type(sandbox_settings *settings, const char *value) {
    pd_cursor text = pd_cursor_over(pd_string(value), false);
    const char *error = NULL;
    do {
        uint32_t type;
        if (!find_record_type(pd_take_until(&text, ','), &type))
            return "needs record types, such as SAMPLE,MMAP2 or TYPE_200";
        error = choose(&settings->job.record_types, type, type);
    } while (!error && text.left);
    return error;
}

static const char *set_pid(sandbox_settings *settings, const char *value) {
    return choose_numbers(&settings->job.filter.pids, value);
}

static const char *set_tid(sandbox_settings *settings, const char *value) {
    return choose_numbers(&settings->job.filter.tids, value);
}

static const char *set_cpu(sandbox_settings *settings, const char *value) {
    return choose_numbers(&settings->job.filter.cpus, value);
}

static const char *add_name(char names[PD_MAX_NAME], const char *value) {
    size_t used = strlen(names);
    if (!*value) return "needs a name";
    if (strlen(value) + (used ? used + 1 : 0) >= PD_MAX_NAME) return "takes at most 255 bytes";
    if (used) names[used++] = ',';
    memcpy(names + used, value, strlen(value) + 1);
    return NULL;
}

static const char *set_event(sandbox_settings *settings, const char *value) {
    if (*settings->job.filter.event) return "can be given only once";
    return add_name(settings->job.filter.event, value);
}

static const char *set_comm(sandbox_settings *settings, const char *value) {
    return add_name(settings->job.filter.comm, value);
}

static const char *set_time(sandbox_settings *settings, const char *value) {
    static const char wrong[] = "needs FROM,TO in seconds, such as 120.5,121 or 120.5,";
    pd_cursor text = pd_cursor_over(pd_string(value), false);
    uint64_t from = 0, to = 0;
    if (pd_peek(&text) != ',' && !quantity_take_seconds(&text, &from)) return wrong;
    if (!pd_accept(&text, ",")) return wrong;
    if (text.left) {
        if (!quantity_take_seconds(&text, &to) || text.left) return wrong;
        if (to < from || to == 0) return "needs a TO that is above 0 and not before FROM";
    }
    settings->job.filter.from = from;
    settings->job.filter.to = to;
    return NULL;
}

static const char *set_weight(sandbox_settings *settings, const char *value) {
    bool samples = strcmp(value, "samples") == 0;
    if (!samples && strcmp(value, "period") != 0) return "needs period or samples";
    settings->job.weigh_by_samples = samples;
    return NULL;
}

static const char *set_rows(sandbox_settings *settings, const char *value) {
    pd_cursor text = pd_cursor_over(pd_string(value), false);
    uint64_t rows = UINT32_MAX;
    bool read = pd_accept(&text, "all") || quantity_take_whole(&text, UINT32_MAX, &rows);
    if (!read || text.left || rows == 0) return "needs a number above 0, or all";
    settings->job.rows = (uint32_t)rows;
    return NULL;
}

static const char *set_size(uint64_t *field, const char *value) {
    uint64_t bytes;
    if (!sandbox_parse_size(value, &bytes)) return "needs a size, such as 512M, or none";
    *field = bytes;
    return NULL;
}

static const char *set_max_memory(sandbox_settings *settings, const char *value) {
    uint64_t *field = &settings->job.options.limits.max_memory;
    const char *error = set_size(field, value);
    return error || *field ? error : "needs a size above 0";
}

static const char *set_max_expansion(sandbox_settings *settings, const char *value) {
    settings->job.options.limits.expansion_ratio = 0;
    return set_size(&settings->job.options.limits.max_expansion, value);
}

static const char *set_max_output(sandbox_settings *settings, const char *value) {
    return set_size(&settings->max_output, value);
}

static const char *set_max_spool(sandbox_settings *settings, const char *value) {
    return set_size(&settings->max_spool, value);
}

static const char *set_max_time(sandbox_settings *settings, const char *value) {
    uint64_t milliseconds;
    if (!sandbox_parse_duration(value, &milliseconds) || milliseconds == 0)
        return "needs a time of 1 ms or more, such as 30, 0.5 or 10m, or none";
    settings->max_time_ms = milliseconds;
    return NULL;
}

enum {
    ALL = SANDBOX_FOR_ALL,
    PROFILES = SANDBOX_FOR_PROFILES | SANDBOX_FOR(SUMMARY),
    WITH_JSON = SANDBOX_FOR(SUMMARY) | SANDBOX_FOR(CHECK) | SANDBOX_FOR(REPORT),
    WEIGHED = PROFILES & ~SANDBOX_FOR(SCRIPT)
};

/* clang-format off */
const sandbox_option sandbox_options[] = {
    {"json", NULL, WITH_JSON, false,
     "Print one line of JSON", set_json},
    {"strict", NULL, ALL, false,
     "Stop at the first damage, with exit code 1", set_strict},
    {"type", "NAME,...", SANDBOX_FOR(RECORDS), false,
     "Only records of these types, such as SAMPLE", set_type},
    {"show-memory", NULL, SANDBOX_FOR(RECORDS), false,
     "Include raw stack and AUX memory, which may hold secrets", set_show_memory},
    {"scrub", NULL, SANDBOX_FOR(REPAIR), false,
     "Remove raw memory, registers, host name and command line", set_scrub},
    {"weight", "KIND", WEIGHED, false,
     "Weigh stacks by period (the default) or by samples", set_weight},
    {"rows", "N|all", SANDBOX_FOR(REPORT), false,
     "How many functions to list", set_rows},
    {"event", "NAME", PROFILES, false,
     "Only samples of this event", set_event},
    {"pid", "LIST", PROFILES, false,
     "Only these processes, such as 812,900-910", set_pid},
    {"tid", "LIST", PROFILES, false,
     "Only these threads", set_tid},
    {"comm", "NAME,...", PROFILES, false,
     "Only threads with these names", set_comm},
    {"cpu", "LIST", PROFILES, false,
     "Only these CPUs", set_cpu},
    {"time", "FROM,TO", PROFILES, false,
     "Only this span, in seconds as script prints them", set_time},
    {"max-memory", "SIZE", ALL, true,
     "Memory for decoding (2G)", set_max_memory},
    {"max-time", "SECONDS", ALL, true,
     "Time for each input (600)", set_max_time},
    {"max-expansion", "SIZE", ALL, true,
     "Decompressed bytes (256M + 1,000 x the compressed bytes)", set_max_expansion},
    {"max-output", "SIZE", ALL, true,
     "Bytes of output for each input (none)", set_max_output},
    {"max-spool", "SIZE", ALL, true,
     "Temporary copy of an input that cannot seek (64G)", set_max_spool},
    {0}};
/* clang-format on */

const sandbox_option *sandbox_option_named(const char *name) {
    for (const sandbox_option *option = sandbox_options; option->name; option++)
        if (strcmp(name, option->name) == 0) return option;
    return NULL;
}

const char *sandbox_set_option(sandbox_settings *settings, const sandbox_option *option,
                               const char *value) {
    if (!(option->commands & 1u << settings->job.command)) return "does not apply to this command";
    if (option->value_name && !value) return "needs a value";
    return option->set(settings, value);
}
