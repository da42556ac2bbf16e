/* Parsers of the options whose values are words from a list. values.h declares them. */
#include <stdio.h>

#include "common/cursor.h"
#include "common/keys.h"
#include "common/words.h"
#include "job/values.h"

/* The bit at the word's place in the list, or 0. */
static uint32_t bit_of(pd_bytes word, const char *words) {
    pd_cursor c = pd_cursor_over(pd_string(words), false);
    for (uint32_t bit = 1; c.left; bit <<= 1)
        if (pd_bytes_equal(pd_take_until(&c, ' '), word)) return bit;
    return 0;
}

const char *job_add_setting(job_settings *settings, const char *name, const char *value) {
    size_t used = 0;
    while (settings->named[used]) used += strlen(settings->named + used) + 1;
    size_t room = sizeof settings->named - used - 1; /* an empty setting ends them */
    if (strlen(name) + strlen(value) + 2 > room) return "makes the keys and conditions too long";
    (void)snprintf(settings->named + used, room, "%s=%s", name, value);
    return NULL;
}

bool job_has_sort_key(const job_settings *settings) {
    for (const char *text = settings->named; *text; text += strlen(text) + 1)
        if (pd_starts_with(pd_string(text), "sort=")) return true;
    return false;
}

static bool is_key(pd_bytes word, uint8_t *key) {
    return pd_key_or_field_named(&(pd_field_keys){0}, word, key);
}

/* A key goes by its own name, rather than by an alias. */
static void spell_key(char text[PD_MAX_NAME], const char *prefix, pd_bytes word) {
    uint8_t key;
    if (pd_key_named(word, &key)) word = pd_string(pd_keys[key].name);
    (void)snprintf(text, PD_MAX_NAME, "%s%.*s", prefix, (int)word.size, (const char *)word.data);
}

static const char *add_key_setting(job_settings *settings, const char *name, pd_bytes word) {
    char key[PD_MAX_NAME];
    spell_key(key, "", word);
    return job_add_setting(settings, name, key);
}

const char *job_parse_sort_keys(void *member, const char *value) {
    job_settings *settings = member;
    pd_cursor text = pd_cursor_over(pd_string(value), false);
    const char *error = settings->job.function[0] ? "does not go with a function" : NULL;
    for (bool is_first = true; !error && (is_first || text.left); is_first = false) {
        uint8_t key;
        pd_bytes word = pd_take_until(&text, ',');
        error = is_key(word, &key) ? add_key_setting(settings, "sort", word)
                                   : "needs keys among" PD_KEY_NAMES;
    }
    return error;
}

const char *job_parse_condition(void *member, const char *value) {
    pd_condition condition;
    const char *error = pd_parse_condition(&(pd_field_keys){0}, pd_string(value), &condition);
    return error ? error : job_add_setting(member, "where", value);
}

const char *job_parse_max_growth(void *member, const char *value) {
    double percent;
    if (!pd_parse_percentage(pd_string(value), &percent))
        return "needs a percentage, such as 10 or 2.5";
    return job_add_setting(member, "max-growth", value);
}

const char *job_parse_function(void *member, const char *value) {
    pd_job *job = &((job_settings *)member)->job;
    if (job->function[0]) return "can be given only once";
    if (!*value || strlen(value) >= sizeof job->function)
        return "needs a name of at most 511 bytes; a part will do";
    memcpy(job->function, value, strlen(value) + 1);
    return job_has_sort_key(member) ? "does not go with keys to sort by" : NULL;
}

/* Removes the settings that start with `prefix`, or with `is_whole` those that equal it. */
static void remove_settings(job_settings *settings, const char *prefix, bool is_whole) {
    char *end = settings->named + sizeof settings->named;
    for (char *text = settings->named; *text;) {
        size_t size = strlen(text) + 1;
        if (strncmp(text, prefix, strlen(prefix) + is_whole) != 0) {
            text += size;
            continue;
        }
        memmove(text, text + size, (size_t)(end - text) - size);
        memset(end - size, 0, size);
    }
}

const char *job_parse_weight(void *member, const char *value) {
    job_settings *settings = member;
    remove_settings(settings, "weight=", false);
    settings->job.weigh_by_samples = !strcmp(value, "samples");
    if (settings->job.weigh_by_samples || !strcmp(value, "period")) return NULL;
    uint8_t key;
    return is_key(pd_string(value), &key) && pd_key_can_weigh(key)
               ? job_add_setting(settings, "weight", value)
               : "needs period, samples, latency or field:NAME";
}

static const char *change_key_field(job_settings *settings, pd_bytes word, bool removes) {
    if (!removes) return add_key_setting(settings, "field", word);
    char setting[PD_MAX_NAME];
    spell_key(setting, "field=", word);
    remove_settings(settings, setting, true);
    return NULL;
}

/* In a URL's query, a plus arrives as a space. */
const char *job_parse_fields(void *member, const char *value) {
    pd_field_changes *changes = &((job_settings *)member)->job.fields;
    pd_cursor text = pd_cursor_over(pd_string(value), false);
    if (!strchr("+- ", pd_peek(&text))) {
        *changes = (pd_field_changes){.removed = UINT32_MAX};
        remove_settings(member, "field=", false);
    }
    do {
        bool removes = pd_accept(&text, "-");
        if (!removes) (void)(pd_accept(&text, "+") || pd_accept(&text, " "));
        pd_bytes word = pd_take_until(&text, ',');
        uint32_t field = bit_of(word, JOB_FIELDS);
        uint8_t key;
        if (!field && (!is_key(word, &key) || !pd_key_is_field(&pd_keys[key])))
            return "takes " JOB_FIELDS
                   ", and keys such as cgroup; `perfdecode records` has every other field";
        const char *error = field ? NULL : change_key_field(member, word, removes);
        if (error) return error;
        changes->added = removes ? changes->added & ~field : changes->added | field;
        if (removes) changes->removed |= field;
    } while (text.left);
    return NULL;
}

static const char *show_records(job_settings *settings, const char *kind, const char *value) {
    bool shows;
    const char *error = job_parse_switch(&shows, value);
    return error || !shows ? error : job_add_setting(settings, "show", kind);
}

const char *job_parse_show_maps(void *member, const char *value) {
    return show_records(member, "mmap-events", value);
}

const char *job_parse_show_tasks(void *member, const char *value) {
    return show_records(member, "task-events", value);
}

const char *job_parse_merge(void *member, const char *value) {
    job_settings *settings = member;
    if (settings->merges) return "can be given only once";
    const char *error = job_parse_switch(&settings->merges, value);
    return error || !settings->merges ? error : job_add_setting(settings, "merge", "");
}

static const char *name_side(job_settings *settings, bool *is_named, const char *side,
                             const char *value) {
    if (*is_named) return "can be given only once";
    *is_named = true;
    return *value ? job_add_setting(settings, side, value) : "needs a name";
}

const char *job_parse_before(void *member, const char *value) {
    return name_side(member, &((job_settings *)member)->names_before, "before", value);
}

const char *job_parse_after(void *member, const char *value) {
    return name_side(member, &((job_settings *)member)->names_after, "after", value);
}
