#include "profile/settings.h"

#include <perfdecode/record.h>

#include "common/commands.h"
#include "common/cursor.h"
#include "common/perf_files.h"
#include "common/words.h"

static const uint8_t sort_keys[] = {
    [PD_BY_FUNCTION] = PD_KEY_function, [PD_BY_MODULE] = PD_KEY_module,
    [PD_BY_THREAD] = PD_KEY_thread,     [PD_BY_PROCESS] = PD_KEY_process,
    [PD_BY_CPU] = PD_KEY_cpu,           [PD_BY_FILE] = PD_KEY_file,
    [PD_BY_LINE] = PD_KEY_line};

static bool add_key_named(pd_settings *settings, pd_key_list *list, pd_bytes name) {
    uint8_t key;
    if (!pd_key_or_field_named(&settings->field_keys, name, &key)) return false;
    pd_key_list_add(list, key);
    return true;
}

static bool show_records(pd_settings *settings, pd_bytes kind) {
    if (pd_bytes_are(kind, "mmap-events"))
        settings->shown_types |= 1 << PD_RECORD_MMAP | 1 << PD_RECORD_MMAP2;
    else if (pd_bytes_are(kind, "task-events"))
        settings->shown_types |= 1 << PD_RECORD_COMM | 1 << PD_RECORD_FORK | 1 << PD_RECORD_EXIT;
    else
        return false;
    return true;
}

static bool apply(pd_context *cx, pd_settings *settings, pd_bytes name, pd_bytes value) {
    if (pd_bytes_are(name, "sort")) return add_key_named(settings, &settings->sort, value);
    if (pd_bytes_are(name, "field"))
        return add_key_named(settings, &settings->fields, value) &&
               pd_key_is_field(&pd_keys[PD_LAST(&settings->fields)]);
    if (pd_bytes_are(name, "weight")) {
        settings->weight.count = 0;
        return add_key_named(settings, &settings->weight, value) &&
               pd_key_can_weigh(PD_LAST(&settings->weight));
    }
    if (pd_bytes_are(name, "max-growth"))
        return settings->has_max_growth = pd_parse_percentage(value, &settings->max_growth);
    pd_condition condition;
    if (pd_bytes_are(name, "where"))
        return !pd_parse_condition(&settings->field_keys, value, &condition) &&
               PD_APPEND(cx, &settings->conditions, condition);
    if (pd_bytes_are(name, "before")) return (settings->before = value).size;
    if (pd_bytes_are(name, "after")) return (settings->after = value).size;
    if (pd_bytes_are(name, "home")) return (settings->home = value).size;
    if (pd_bytes_are(name, "show")) return show_records(settings, value);
    if (pd_bytes_are(name, "merge")) return settings->merges = !value.size;
    if (pd_bytes_are(name, PD_SETTING_FOR_PERF)) return settings->is_for_perf = !value.size;
    return settings->lists_build_ids = pd_bytes_are(name, "list-build-ids");
}

void pd_settings_of(pd_context *cx, const pd_job *job, pd_settings *settings) {
    bool shows_by_default =
        job->command == PD_COMMAND_PPROF || job->command == PD_COMMAND_FLAMEGRAPH;
    *settings =
        (pd_settings){.hides_inlines = job->inlining == PD_INLINE_OFF ||
                                       (job->inlining == PD_INLINE_DEFAULT && !shows_by_default)};
    for (size_t i = 0; i < sizeof job->sort && job->sort[i]; i++) {
        if (job->sort[i] < PD_COUNT_OF(sort_keys))
            pd_key_list_add(&settings->sort, sort_keys[job->sort[i]]);
        else
            pd_report(cx, PD_CODE_BAD_JOB, pd_at(0), "there is no sort key %d", job->sort[i]);
    }
    for (const char *text = job->settings; text && *text; text += strlen(text) + 1) {
        pd_cursor c = pd_cursor_over(pd_keep(cx, pd_string(text)), false);
        pd_bytes name = pd_take_until(&c, '=');
        if (!apply(cx, settings, name, pd_rest(&c)))
            pd_report(cx, PD_CODE_BAD_JOB, pd_at(0),
                      "the setting \"%.*s\" is unknown or malformed%s", PD_TEXT(pd_string(text)),
                      settings->field_keys.count == PD_MAX_FIELD_KEYS
                          ? ", or names one field too many"
                          : "");
    }
    const char *clash = pd_clash_of_inputs(job->command, settings->merges, settings->before.size,
                                           settings->after.size);
    if (clash) pd_report(cx, PD_CODE_BAD_JOB, pd_at(0), "%s", clash);
}
