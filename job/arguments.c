#include "job/arguments.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/perf_flags.h"
#include "job/perf_spellings.h"

/* One option as it was written. */
typedef struct flag {
    const job_option *option; /* NULL if there is no such option */
    const char *value;
} flag;

job_action job_refuse(job_usage *usage, const char *format, ...) {
    va_list values;
    va_start(values, format);
    (void)vsnprintf(usage->error, sizeof usage->error, format, values);
    va_end(values);
    return JOB_WRONG_USAGE;
}

static bool is_flag(const char *word) {
    return word[0] == '-' && word[1];
}

static bool is_either(const char *word, const char *one, const char *other) {
    return strcmp(word, one) == 0 || strcmp(word, other) == 0;
}

static flag read_flag(const job_option *table, const char *word) {
    if (!is_flag(word)) return (flag){0};
    if (word[1] != '-') {
        for (const job_option *option = table; option->name; option++)
            if (option->letter == word[1]) return (flag){option, word[2] ? word + 2 : NULL};
        return (flag){0};
    }
    char name[32];
    const char *equals = strchrnul(word, '=');
    (void)snprintf(name, sizeof name, "%.*s", (int)(equals - word - 2), word + 2);
    const job_option *option = job_option_named(table, name);
    if (!option || option->scope == JOB_QUERY) return (flag){0};
    return (flag){option, *equals ? equals + 1 : NULL};
}

/* Reads `--name`, `--name=VALUE`, `--name VALUE`, `-oVALUE` or `-o VALUE`, and steps over it. */
static flag take_flag(const job_option *table, char ***words) {
    flag taken = read_flag(table, *(*words)++);
    if (taken.option && taken.option->value_name && !taken.value && **words)
        taken.value = *(*words)++;
    return taken;
}

/* The command decides what the options mean, and may come after some of them, so it is found
 * first. A request for help or the version wins over any mistake. */
static job_action find_command(char **words, pd_command *command, char ***place) {
    bool wants_help = *words && strcmp(*words, "help") == 0, past_first_word = false;
    for (words += wants_help; *words && strcmp(*words, "--") != 0;) {
        if (is_either(*words, "--version", "-V")) return JOB_SHOW_VERSION;
        wants_help |= is_either(*words, "--help", "-h");
        if (is_flag(*words)) {
            take_flag(job_options, &words);
            continue;
        }
        if (!past_first_word && job_command_named(*words, command)) *place = words;
        past_first_word = true;
        words++;
    }
    return wants_help ? JOB_SHOW_HELP : JOB_RUN;
}

static bool passes_option(char **words, const char *name) {
    while (*words && strcmp(*words, "--") != 0) {
        const job_option *option = take_flag(job_options, &words).option;
        if (option && strcmp(option->name, name) == 0) return true;
    }
    return false;
}

/* `all` is the whole command line. */
static const char *advice_on_flag(pd_command command, const char *word, char **all) {
    const job_perf_flag *perf_flag = job_perf_flag_of(command, word);
    if (!perf_flag) return NULL;
    return perf_flag->option && passes_option(all, perf_flag->option) ? "leave it out"
                                                                      : perf_flag->advice;
}

/* Finds a flag that the command does not take, before the inputs are moved over the flags. */
static job_action check_flags(char **all, pd_command command, job_usage *usage) {
    for (char **words = all; *words && strcmp(*words, "--") != 0;) {
        const char *word = *words;
        flag taken = take_flag(job_options, &words);
        if (!is_flag(word)) continue;
        if (taken.option && job_takes(command, taken.option)) {
            const char *clash = job_clash_with_perf(command, word, taken.value);
            if (clash) return job_refuse(usage, "%.2s %s %s", word, taken.value, clash);
            continue;
        }
        const char *advice = advice_on_flag(command, word, all), *colon = advice ? ": " : "";
        if (!advice) advice = "";
        if (!taken.option)
            return job_refuse(usage, "there is no option %s%s%s", word, colon, advice);
        /* As it was typed, since the letter may stand for another option in perf's command. */
        return job_refuse(usage, "%s does not take %.*s%s%s", job_commands[command].name,
                          word[1] == '-' ? (int)strcspn(word, "=") : 2, word, colon, advice);
    }
    return JOB_RUN;
}

static job_action apply_flag(job_arguments *given, char ***words, job_usage *usage) {
    flag taken = take_flag(job_options, words);
    const job_option *option = taken.option;
    if (option->value_name && !taken.value)
        return job_refuse(usage, "--%s needs a value: %s", option->name, option->value_name);
    const char *error = job_parse_option(given, option, taken.value);
    return error ? job_refuse(usage, "--%s %s", option->name, error) : JOB_RUN;
}

/* With no input, perf's commands read these. */
static void take_perfs_inputs(job_arguments *given, const job_command *command, bool compares) {
    static char old[] = "perf.data.old", latest[] = "perf.data", *names[] = {old, latest};
    if (given->input_count || !command->perf_has_it || access(names[!compares], F_OK) != 0) return;
    given->inputs = &names[!compares];
    given->input_count = 1 + compares;
}

/* This comes before any complaint about the flags, which are those of perf's command. */
static job_action check_perf_command(char **words, job_usage *usage) {
    while (*words && is_flag(*words) && strcmp(*words, "--") != 0) take_flag(job_options, &words);
    const char *advice = *words ? job_advice_on_perf_command(*words) : NULL;
    if (!advice || access(*words, F_OK) == 0) return JOB_RUN;
    return job_refuse(usage, "there is no command %s: %s", *words, advice);
}

static job_action check_inputs(job_arguments *given, job_usage *usage) {
    const job_command *command = &job_commands[given->settings.job.command];
    const char *clash = job_clash_of_settings(&given->settings);
    if (clash) return job_refuse(usage, "%s", clash);
    bool merges = given->settings.merges;
    bool compares = pd_can_compare(given->settings.job.command) && !merges;
    take_perfs_inputs(given, command, compares);
    if (given->input_count == 0)
        return job_refuse(usage, "name a recording, such as perf.data, or - for standard input");
    if (given->input_count > 1 + compares && !command->takes_many_inputs && !merges) {
        if (!usage->names_command && access(given->inputs[0], F_OK) != 0)
            return job_refuse(usage, "there is no command %s", given->inputs[0]);
        return job_refuse(usage, "%s takes %s; %s", command->name,
                          compares ? "at most two inputs" : "one input",
                          pd_can_merge(given->settings.job.command) ? "--merge adds up many"
                                                                    : "only check takes many");
    }
    int from_standard_input = 0;
    for (int i = 0; i < given->input_count; i++)
        from_standard_input += strcmp(given->inputs[i], "-") == 0;
    return from_standard_input > 1 ? job_refuse(usage, "standard input can be read only once")
                                   : JOB_RUN;
}

/* Advice names neither an option that was passed, nor one that the command would refuse. */
static void withhold_symbol_hints(job_arguments *given) {
    pd_job *job = &given->settings.job;
    bool takes_symbols = job_takes(job->command, job_option_named(job_options, "symbols"));
    if (!takes_symbols || given->symbol_count) *job->option_names.symbols = 0;
    if (!takes_symbols || given->kallsyms) *job->option_names.kallsyms = 0;
    if (!takes_symbols || given->local) *job->option_names.local = 0;
}

job_action parse_job_arguments(char **words, job_arguments *given, job_usage *usage) {
    pd_command command = PD_COMMAND_SUMMARY;
    char **command_word = NULL;
    const job_spelling *spelling = job_respell(words);
    job_action action = find_command(words, &command, &command_word);
    usage->names_command = command_word != NULL;
    if (action == JOB_RUN && !command_word) action = check_perf_command(words, usage);
    if (action == JOB_RUN) action = check_flags(words, command, usage);
    *given = (job_arguments){.inputs = words};
    job_default_settings(&given->settings, command, "");

    bool flags_ended = false;
    while (action == JOB_RUN && *words) {
        if (words == command_word) {
            words++;
        } else if (flags_ended || !is_flag(*words)) {
            given->inputs[given->input_count++] = *words++;
        } else if (strcmp(*words, "--") == 0) {
            flags_ended = true;
            words++;
        } else {
            action = apply_flag(given, &words, usage);
        }
    }
    job_apply_spelling(spelling, &given->settings);
    withhold_symbol_hints(given);
    return action == JOB_RUN ? check_inputs(given, usage) : action;
}

static job_action read_variables(service_config *config, job_usage *usage) {
    for (const job_option *option = job_serve_options; option->name; option++) {
        if (option->preset) job_parse_option(config, option, option->preset);
        char name[64];
        (void)snprintf(name, sizeof name, "PERFDECODE_%s", option->name);
        for (char *at = name; *at; at++) *at = (char)(*at == '-' ? '_' : toupper(*at));
        const char *value = getenv(name);
        const char *error = value && *value ? job_parse_option(config, option, value) : NULL;
        if (error) return job_refuse(usage, "%s %s", name, error);
    }
    return JOB_RUN;
}

/* Each job parses this value again, but a mistake in it should stop the service at its start. */
static job_action check_expansion(const char *value, job_usage *usage) {
    job_settings trial;
    job_default_settings(&trial, PD_COMMAND_SUMMARY, "-");
    const char *error =
        job_set_option(&trial, job_option_named(job_options, "max-expansion"), value);
    return error ? job_refuse(usage, "--max-expansion %s", error) : JOB_RUN;
}

job_action parse_serve_arguments(char **words, service_config *config, job_usage *usage) {
    if (read_variables(config, usage) != JOB_RUN) return JOB_WRONG_USAGE;
    while (*words) {
        const char *word = *words;
        if (is_either(word, "--help", "-h")) return JOB_SHOW_HELP;
        flag taken = take_flag(job_serve_options, &words);
        if (!taken.option) return job_refuse(usage, "%s is not an option of serve", word);
        const char *error = job_parse_option(config, taken.option, taken.value);
        if (error) return job_refuse(usage, "%s %s", word, error);
    }
    return config->max_expansion ? check_expansion(config->max_expansion, usage) : JOB_RUN;
}
