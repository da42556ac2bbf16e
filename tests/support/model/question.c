#include "support/model/question.h"

#include "timeline/events.h"

static const char field_names[] = "comm pid tid cpu time period event trace ip sym symoff dso "
                                  "srcline addr data_src weight brstack brstacksym";

static void remove_key(model_keys *keys, const model_key *key) {
    size_t kept = 0;
    for (size_t i = 0; i < keys->count; i++)
        if (keys->items[i] != key) keys->items[kept++] = keys->items[i];
    keys->count = kept;
}

static void add_key(model_question *q, model_keys *keys, const char *name) {
    const model_key *key = model_key_named(name);
    for (size_t i = 0; i < keys->count; i++)
        if (keys->items[i] == key) return;
    if (key) keys->items[keys->count++] = key;
    q->is_understood &= key != NULL;
}

/* 0 if it is not among perf's fields. */
static uint32_t field_named(const char *name) {
    const char *rest = field_names;
    for (uint32_t bit = 1; *rest; bit <<= 1)
        if (model_equal(model_take(&rest, ' '), name)) return bit;
    return 0;
}

/* A list that starts with no sign replaces all the fields. */
static void change_fields(model_question *q, const char *list) {
    if (*list != '+' && *list != '-') {
        q->fields = q->fields_asked_for = 0;
        q->field_keys.count = 0;
        q->has_perfs_form = true;
    }
    while (*list) {
        const char *name = model_take(&list, ',');
        bool removes = *name == '-';
        name += removes || *name == '+';
        uint32_t field = field_named(name);
        q->has_perfs_form |= field && removes;
        q->fields = removes ? q->fields & ~field : q->fields | field;
        q->fields_asked_for = removes ? q->fields_asked_for & ~field : q->fields_asked_for | field;
        if (!field && removes) remove_key(&q->field_keys, model_key_named(name));
        if (!field && !removes) add_key(q, &q->field_keys, name);
    }
}

/* Drawn times always have nine decimals. */
static model_bound bound_of(const char *text) {
    if (!*text) return (model_bound){0};
    char *point;
    uint64_t seconds = strtoull(text, &point, 10);
    return (model_bound){seconds * 1000000000 + strtoull(point + 1, NULL, 10), true, *text == '+'};
}

static bool set_switch(model_question *q, const char *name) {
    const struct {
        const char *name;
        bool *member;
    } switches[] = {{"json", &q->json},
                    {"lines", &q->lines},
                    {"header", &q->header},
                    {"ns", &q->nanoseconds},
                    {"verbose", &q->verbose},
                    {"hide-call-graph", &q->hides_callchains},
                    {"show-mmap-events", &q->shows_maps},
                    {"show-task-events", &q->shows_tasks}};
    for (size_t i = 0; i < TW_COUNT(switches); i++)
        if (model_equal(name, switches[i].name)) return *switches[i].member = true;
    if (model_equal(name, "inline"))
        q->inlining = PD_INLINE_ON;
    else if (model_equal(name, "no-inline"))
        q->inlining = PD_INLINE_OFF;
    else if (model_equal(name, "children"))
        q->children = PD_CHILDREN_FIRST;
    else if (model_equal(name, "no-children"))
        q->children = PD_CHILDREN_NONE;
    else
        return model_equal(name, "strict"); /* a story has no damage */
    return true;
}

/* Repeating an option that takes a list adds to the list. */
static bool set_text(model_question *q, const char *name, const char *value) {
    const struct {
        const char *name, **member;
    } lists[] = {{"event", &q->event}, {"pid", &q->pids},   {"tid", &q->tids},
                 {"cpu", &q->cpus},    {"comm", &q->names}, {"function", &q->function}};
    for (size_t i = 0; i < TW_COUNT(lists); i++) {
        const char **member = lists[i].member;
        if (!model_equal(name, lists[i].name)) continue;
        *member = **member ? MODEL_TEXT(*member, ",", value) : value;
        return true;
    }
    return false;
}

static bool set_value(model_question *q, const char *name, const char *value) {
    if (model_equal(name, "weight")) {
        q->weighs_by_samples = model_equal(value, "samples");
        q->weight = model_key_named(value);
        return q->weighs_by_samples || q->weight || model_equal(value, "period");
    } else if (model_equal(name, "rows")) {
        q->rows = model_equal(value, "all") ? SIZE_MAX : strtoul(value, NULL, 10);
    } else if (model_equal(name, "sort")) {
        while (*value) add_key(q, &q->sort, model_take(&value, ','));
    } else if (model_equal(name, "fields")) {
        change_fields(q, value);
    } else if (model_equal(name, "time")) {
        q->from = bound_of(model_take(&value, ','));
        q->to = bound_of(value);
    } else if (model_equal(name, "where")) {
        const model_key *key = model_key_named(model_take(&value, '='));
        q->condition_keys.items[q->condition_keys.count] = key;
        q->condition_values[q->condition_keys.count++] = value;
        return key;
    } else if (model_equal(name, "max-growth")) {
        q->max_growth = value;
    } else if (model_equal(name, "name")) {
        q->input_name = value;
    } else {
        return set_text(q, name, value);
    }
    return true;
}

model_question model_question_of(const tw_job *job) {
    model_question q = {job->settings.job.command,
                        true,
                        "perf.data",
                        "",
                        "",
                        "",
                        "",
                        "",
                        .function = "",
                        .max_growth = "",
                        .fields = PD_FIELD_SRCLINE - 1 - PD_FIELD_PID};
    for (size_t i = 0; i < job->given_count; i++) {
        const struct tw_given_option *option = &job->given[i];
        if (!set_switch(&q, option->name) && !set_value(&q, option->name, option->value))
            q.is_understood = false;
    }
    q.has_perfs_form |= q.fields & MODEL_RECORD_FIELDS || q.shows_maps || q.shows_tasks;
    q.changes_columns = q.has_perfs_form || q.fields_asked_for || q.field_keys.count;
    if (model_equal(q.event, "timehist")) q.field_keys.count = 0; /* its columns are fixed */
    for (size_t i = 0; i < PD_PRODUCER_COUNT; i++)
        if (pd_bytes_are(pd_producers[i]->event.name, q.event) &&
            !model_is_listed(q.event, "off-cpu runqueue syscalls timehist taken-branches", ' '))
            q.is_understood = false;
    return q;
}

const char *model_period_name(const model_question *q) {
    return q->weight ? model_name_of(q->weight) : "period";
}

const char *model_weight_name(const model_question *q) {
    return q->weighs_by_samples ? "samples" : model_period_name(q);
}

bool model_narrows(const model_question *q) {
    return *q->pids || *q->tids || *q->cpus || *q->names || q->from.time || q->to.time ||
           q->condition_keys.count;
}

model_keys model_keys_in_json(const model_keys *sort) {
    model_keys keys = *sort;
    for (size_t i = 0; i < sort->count; i++) {
        if (sort->items[i] == model_key_named("function"))
            keys.items[keys.count++] = model_key_named("module");
        if (sort->items[i] == model_key_named("line"))
            keys.items[keys.count++] = model_key_named("file");
    }
    return keys;
}
