#include "support/generator/jobs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/keys.h"
#include "timeline/events.h"

/* An option's value, while it is put together. What does not fit is cut off. */
struct value {
    char *text;
    tw_choices *choices;
    const tw_vocabulary *vocabulary;
};

static void add_bytes(struct value *value, const char *text, size_t size) {
    size_t used = strlen(value->text);
    (void)snprintf(value->text + used, TW_MAX_VALUE - used, "%.*s", (int)size, text);
}

static void add(struct value *value, const char *text) {
    add_bytes(value, text, strlen(text));
}

/* `words` are separated by spaces. */
static void add_one_of(struct value *value, const char *words) {
    size_t count = 1;
    for (const char *at = words; *at; at++) count += *at == ' ';
    for (size_t left = tw_below(value->choices, count); left; left--)
        words = strchr(words, ' ') + 1;
    add_bytes(value, words, strcspn(words, " "));
}

/* What the corpus's recordings and the tests' fixtures hold. */
static const char *usual_values(const char *subject) {
    uint8_t key;
    if (!strcmp(subject, "event")) return "cycles cpu-clock cycles:u sched sched:sched_switch cs";
    if (!strcmp(subject, "time")) return "1 1000 5000 9000 1000000 300000000 18446744073709551615";
    if (!pd_key_named(pd_string(subject), &key)) return "1 app perf.data a\x1b.data";
    switch (pd_keys[key].kind) {
    case PD_AS_NUMBER: return "0 1 2 10 11 12 4294967295";
    case PD_AS_HEX: return "0 0x1000 0xffffffffffffffff";
    case PD_AS_FUNCTION: return "f main sort_words words a;b name [ [unknown] #";
    case PD_AS_MODULE: return "app /bin/app demo libc.so.6 [unknown] [kernel.kallsyms]";
    default: return "app demo swapper a,b / sleeping ";
    }
}

static void add_value_of(struct value *value, const char *subject) {
    const tw_vocabulary *vocabulary = value->vocabulary;
    const char *word = vocabulary && !tw_one_in(value->choices, 16)
                           ? vocabulary->value_for(vocabulary->context, subject, value->choices)
                           : NULL;
    if (word)
        add(value, word);
    else
        add_one_of(value, usual_values(subject));
}

static uint64_t any_number_of(const struct value *value, const char *subject) {
    char text[TW_MAX_VALUE] = "";
    add_value_of(&(struct value){text, value->choices, value->vocabulary}, subject);
    return strtoull(text, NULL, 10);
}

/* A number, or a range that ends at it, starts at it, or just misses it. */
static void add_range(struct value *value, const char *subject) {
    uint64_t number = any_number_of(value, subject);
    const uint64_t ranges[][2] = {{number, number},     {0, number},     {number, UINT32_MAX},
                                  {number, number + 1}, {0, number - 1}, {number + 1, UINT32_MAX}};
    const uint64_t *range = TW_ANY(value->choices, ranges);
    char text[48];
    (void)snprintf(text, sizeof text, "%" PRIu64 "-%" PRIu64, range[0], range[1]);
    add_bytes(value, text, range[0] == range[1] ? strcspn(text, "-") : strlen(text));
}

static void add_time(struct value *value, bool is_relative, uint64_t time) {
    char text[48];
    (void)snprintf(text, sizeof text, "%s%" PRIu64 ".%09" PRIu64, is_relative ? "+" : "",
                   time / 1000000000, time % 1000000000);
    add(value, text);
}

/* Each end is left out, or is within a nanosecond of a time of the recording, or counts from the
 * first sample. */
static void add_span(struct value *value) {
    uint64_t a = any_number_of(value, "time"), b = any_number_of(value, "time");
    uint64_t ends[] = {a < b ? a : b, a < b ? b : a};
    for (size_t i = 0; i < 2; i++) {
        size_t form = tw_below(value->choices, 6);
        if (i) add(value, ",");
        if (form == 5) continue;
        if (form < 3)
            add_time(value, false, ends[i] + (form + 1) % 3 - 1);
        else
            add_time(value, true, (ends[1] - ends[0]) / (2 - i) + form % 2);
    }
}

/* A tracepoint's fields are keys too, though they have no rows in the table. */
static const char *add_field_key(struct value *value) {
    static const char *const names[] = {"field:n",        "field:s",         "field:p",
                                        "field:v",        "field:b",         "field:pid",
                                        "field:prev_pid", "field:prev_comm", "field:prev_state",
                                        "field:filename", "field:common_pid"};
    const char *name = TW_ANY(value->choices, names);
    add(value, name);
    return name;
}

/* Returns the name of the key, which it may call by one of its aliases. */
static const char *add_key(struct value *value) {
    size_t choice = tw_below(value->choices, PD_KEY_COUNT + 1);
    if (choice == PD_KEY_COUNT) return add_field_key(value);
    const pd_key *key = &pd_keys[choice];
    add_one_of(value, key->aliases && tw_one_in(value->choices, 4) ? key->aliases : key->name);
    return key->name;
}

static void add_event(struct value *value) {
    if (!tw_one_in(value->choices, 2)) {
        add_value_of(value, "event");
        return;
    }
    pd_bytes name = pd_producers[tw_below(value->choices, PD_PRODUCER_COUNT)]->event.name;
    add_bytes(value, (const char *)name.data, name.size);
}

static void add_field(struct value *value, const job_option *option) {
    add_one_of(value, "+ + - ");
    const pd_key *key = &pd_keys[tw_below(value->choices, PD_KEY_COUNT)];
    add_one_of(value, key->scope == PD_OF_RECORD ? key->name : option->suggestions);
}

/* The whole value, or one item if it is a list. An option that is named after a key, as --pid and
 * --comm are, takes that key's values. */
static void add_item(struct value *value, const job_option *option) {
    uint8_t key;
    bool names_key = pd_key_named(pd_string(option->name), &key);
    const char *form = option->value_name;
    if (!strcmp(form, "LIST")) {
        add_range(value, names_key ? pd_keys[key].name : option->name);
    } else if (!strcmp(form, "FROM,TO")) {
        add_span(value);
    } else if (!strcmp(form, "KEY,...")) {
        (void)add_key(value);
    } else if (!strcmp(form, "KEY=VALUE")) {
        const char *name = add_key(value);
        add(value, "=");
        add_value_of(value, name);
    } else if (!strcmp(form, "N|all")) {
        add_one_of(value, "1 2 3 all");
    } else if (!strcmp(option->name, "event")) {
        add_event(value);
    } else if (!strcmp(option->name, "fields")) {
        add_field(value, option);
    } else if (!strcmp(option->name, "weight") && tw_one_in(value->choices, 6)) {
        (void)add_field_key(value);
    } else if (names_key) {
        add_value_of(value, pd_keys[key].name);
        if (key == PD_KEY_function && tw_one_in(value->choices, 4)) add_one_of(value, "#1 #2 #9");
    } else if (option->suggestions) {
        add_one_of(value, option->suggestions);
    } else if (option->example && !tw_one_in(value->choices, 2)) {
        add(value, option->example);
    } else {
        add_one_of(value, "0 1 50 0.5 1000000 a\x1b.data");
    }
}

bool tw_is_drawn(pd_command command, const job_option *option) {
    return job_is_served(command) && job_takes(command, option) &&
           (option->scope == JOB_ANYONE || option->scope == JOB_QUERY);
}

void tw_start_job(tw_job *job, pd_command command) {
    job_default_settings(&job->settings, command, "perf.data");
    job->settings.job.settings = job->settings.named;
    job->given_count = 0;
}

bool tw_set_option(tw_job *job, const char *name, const char *value) {
    if (job->given_count == TW_MAX_OPTIONS) return false;
    const job_option *option = job_option_named(job_options, name);
    struct tw_given_option *given = &job->given[job->given_count];
    *given = (struct tw_given_option){.name = option->name};
    (void)snprintf(given->value, sizeof given->value, "%s", value);
    /* A parser may have stored a part of a value that it refuses. */
    const job_settings before = job->settings;
    bool is_refused =
        job_set_option(&job->settings, option, option->value_name ? given->value : NULL);
    if (is_refused) job->settings = before;
    job->given_count += !is_refused;
    return !is_refused;
}

bool tw_add_option(tw_job *job, const job_option *option, tw_choices *choices,
                   const tw_vocabulary *vocabulary) {
    char text[TW_MAX_VALUE] = "";
    struct value value = {text, choices, vocabulary};
    if (option->value_name) {
        bool is_list = strstr(option->value_name, ",...") || !strcmp(option->value_name, "LIST");
        add_item(&value, option);
        for (size_t more = is_list ? tw_below(choices, 3) : 0; more; more--) {
            add(&value, ",");
            add_item(&value, option);
        }
    }
    return tw_set_option(job, option->name, text);
}

static const job_option *any_option(tw_choices *choices, pd_command command) {
    size_t count = 0;
    for (const job_option *option = job_options; option->name; option++)
        count += tw_is_drawn(command, option);
    size_t left = tw_below(choices, count);
    const job_option *option = job_options;
    while (!tw_is_drawn(command, option) || left--) option++;
    return option;
}

/* A command is drawn as often as it has options, since each gives it more to do. */
static pd_command any_command(tw_choices *choices, unsigned commands) {
    size_t ends[PD_COMMAND_COUNT], count = 0;
    for (pd_command command = 0; command < PD_COMMAND_COUNT; ends[command++] = count)
        for (const job_option *option = job_options; option->name; option++)
            count += commands >> command & 1 && tw_is_drawn(command, option);
    pd_command command = 0;
    for (size_t chosen = tw_below(choices, count); chosen >= ends[command];) command++;
    return command;
}

/* Options that only a few commands take select the form of a result, and switches often change it.
 * So each of those has one chance in this many, beside that which any option has. 0 is none. */
static size_t own_odds(const job_option *option) {
    if (!strcmp(option->name, "json") || __builtin_popcount(option->commands) <= 2) return 3;
    return option->value_name || option->commands == JOB_FOR_ALL ? 0 : 6;
}

/* Most inputs are no archives, and a job that names a member of those ends at once. */
static bool names_member(const job_option *option) {
    return !strcmp(option->name, "entry") || !strcmp(option->name, "before") ||
           !strcmp(option->name, "after");
}

void tw_draw_job(tw_job *job, tw_choices *choices, unsigned commands,
                 const tw_vocabulary *vocabulary) {
    pd_command command = any_command(choices, commands);
    tw_start_job(job, command);
    for (size_t left = tw_below(choices, 5); left; left--) {
        const job_option *option = any_option(choices, command);
        if (!names_member(option) || tw_one_in(choices, 8))
            (void)tw_add_option(job, option, choices, vocabulary);
    }
    for (const job_option *option = job_options; option->name; option++)
        if (tw_is_drawn(command, option) && own_odds(option) &&
            tw_one_in(choices, own_odds(option)))
            (void)tw_add_option(job, option, choices, vocabulary);
}

static bool has_setting(const pd_job *job, const char *start) {
    for (const char *text = job->settings; text && *text; text += strlen(text) + 1)
        if (!strncmp(text, start, strlen(start))) return true;
    return false;
}

bool tw_merges(const pd_job *job) {
    return has_setting(job, "merge=");
}

bool tw_shows_records(const pd_job *job) {
    return has_setting(job, "show=");
}

bool tw_takes_second_input(const pd_job *job, tw_choices *choices) {
    if (tw_merges(job)) return !tw_one_in(choices, 4);
    if (job->command == PD_COMMAND_DIFF) return !tw_one_in(choices, 32);
    return pd_can_compare(job->command) && tw_one_in(choices, 4);
}

void tw_print_job(const tw_job *job) {
    (void)fprintf(stderr, "perfdecode %s", job_commands[job->settings.job.command].name);
    for (size_t i = 0; i < job->given_count; i++)
        (void)fprintf(stderr, job->given[i].value[0] ? " --%s='%s'" : " --%s%s", job->given[i].name,
                      job->given[i].value);
    (void)fputc('\n', stderr);
}
