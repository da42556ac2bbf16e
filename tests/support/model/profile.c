#include "support/model/profile.h"

enum { BPF_OUTPUT = 10 };

/* The manual's section on threads and frames says which command sees what. */
static model_view view_of(const model_question *q) {
    bool sorts_by_frame = false, sorts_by_line = false;
    for (size_t i = 0; i < q->sort.count; i++) {
        sorts_by_frame |= q->sort.items[i]->is_of_frame;
        sorts_by_line |= q->sort.items[i]->needs_lines;
    }
    model_view view = {MODEL_CHAIN, q->inlining == PD_INLINE_ON, q->lines, true, false};
    switch (q->command) {
    case PD_COMMAND_SCRIPT:
        view.depth = q->hides_callchains ? MODEL_ADDRESS : MODEL_CHAIN;
        view.lines |= (q->fields & PD_FIELD_SRCLINE) != 0;
        view.gives_first_names = false;
        break;
    case PD_COMMAND_PPROF:
    case PD_COMMAND_FLAMEGRAPH:
        view.inlines = q->inlining != PD_INLINE_OFF;
        view.lines = true;
        break;
    case PD_COMMAND_REPORT:
    case PD_COMMAND_DIFF:
        view.depth = q->sort.count && !sorts_by_frame ? MODEL_ADDRESS : MODEL_ADDRESS_AND_CHAIN;
        view.lines |= sorts_by_line || *q->function;
        view.hides_inlines = sorts_by_line && q->inlining == PD_INLINE_DEFAULT;
        view.inlines |= view.hides_inlines;
        break;
    case PD_COMMAND_SUMMARY: view.depth = MODEL_ADDRESS_AND_CHAIN; break;

    default: break;
    }
    return view;
}

/* An event with just that name goes before those that merely answer to it. */
static bool is_of_event(const model_story *story, const model_question *q,
                        const model_event *event) {
    if (!*q->event)
        return !event->is_produced ||
               (q->command == PD_COMMAND_FLAMEGRAPH && !event->is_on_request);
    for (size_t i = 0; i < story->event_count; i++)
        if (model_equal(story->events[i].name, q->event)) return event == &story->events[i];
    return model_is_listed(q->event, event->other_names, ' ');
}

static bool is_in_ranges(int32_t value, const char *list) {
    if (!*list) return true;
    while (*list) {
        char *end;
        uint64_t first = strtoull(model_take(&list, ','), &end, 10);
        uint64_t last = *end ? strtoull(end + 1, NULL, 10) : first;
        if ((uint32_t)value >= first && (uint32_t)value <= last) return true;
    }
    return false;
}

static uint64_t time_of(model_bound bound, uint64_t start) {
    if (!bound.is_relative) return bound.time;
    return bound.time > UINT64_MAX - start ? UINT64_MAX : start + bound.time;
}

/* A wait is cut to the part that lies in the span. */
static bool is_in_span(const model_profile *profile, model_entry *entry) {
    const model_question *q = profile->question;
    uint64_t start = profile->story->samples->time;
    uint64_t from = time_of(q->from, start),
             to = q->to.is_given ? time_of(q->to, start) : UINT64_MAX;
    if (!entry->sample->event->measures_spans) return entry->time >= from && entry->time <= to;
    if (entry->time - entry->period > from) from = entry->time - entry->period;
    if (entry->time > to) entry->time = to;
    entry->period = entry->own_period = entry->time - from;
    return from <= entry->time;
}

static bool holds(const model_key *key, const char *wanted, const model_entry *entry) {
    model_value value = key->value_of(entry, entry->frames);
    char *end;
    uint64_t number = strtoull(wanted, &end, 0);
    if (key->is_number || value.is_number)
        return *wanted && !*end && strtoull(value.plain, NULL, 0) == number;
    return model_equal(value.plain, wanted) || (value.text && model_equal(value.text, wanted));
}

/* A sample must have one of the values given for each key. */
static bool meets_conditions(const model_question *q, const model_entry *entry) {
    for (size_t i = 0; i < q->condition_keys.count; i++) {
        bool is_met = false;
        for (size_t k = 0; k < q->condition_keys.count; k++)
            is_met |= q->condition_keys.items[k] == q->condition_keys.items[i] &&
                      holds(q->condition_keys.items[k], q->condition_values[k], entry);
        if (!is_met) return false;
    }
    return true;
}

/* Filters see the name that the thread had at the time. */
static bool is_chosen(const model_profile *profile, model_entry *entry) {
    const model_question *q = profile->question;
    const model_sample *sample = entry->sample;
    if (!is_in_span(profile, entry)) return false;
    model_entry then = *entry;
    then.thread_name = sample->thread_name ? sample->thread_name
                                           : MODEL_TEXT(":", model_signed(sample->thread->tid));
    return is_in_ranges(sample->thread->pid, q->pids) &&
           is_in_ranges(sample->thread->tid, q->tids) &&
           (sample->cpu == -1 ? !*q->cpus : is_in_ranges(sample->cpu, q->cpus)) &&
           (!*q->names || model_is_listed(then.thread_name, q->names, ',') ||
            model_equal(then.thread_name, q->names)) &&
           meets_conditions(q, &then);
}

/* False if the sample lacks a field that it is sorted by, or a number to weigh by. */
static bool take_weight(const model_question *q, model_entry *entry) {
    for (size_t i = 0; i < q->sort.count; i++)
        if (q->sort.items[i]->value_of(entry, entry->frames).is_absent) return false;
    if (!q->weight) return true;
    model_value value = q->weight->value_of(entry, entry->frames);
    entry->period = entry->own_period = strtoull(value.plain, NULL, 0);
    return (q->weight->is_number || value.is_number) && *value.plain != '-';
}

/* Those of a hybrid CPU count as one event, where more than one has samples. */
static void merge_hybrid_events(model_profile *profile) {
    size_t first = MODEL_MOST_EVENTS;
    for (size_t i = 0; i < profile->count; i++)
        if (profile->entries[i].sample->event->merged_name)
            first = tw_least(first, profile->entries[i].event);
    for (size_t i = 0; i < profile->count; i++) {
        model_entry *entry = &profile->entries[i];
        if (!entry->sample->event->merged_name || entry->event == first) continue;
        entry->event = first;
        profile->events[first].name = entry->sample->event->merged_name;
    }
}

/* An event's periods are halved until their sum fits in 63 bits. */
static void add_up(model_profile *profile, size_t index) {
    model_profile_event *event = &profile->events[index];
    for (size_t i = 0; i < profile->count;) {
        const model_entry *entry = &profile->entries[i++];
        if (entry->event != index) continue;
        uint64_t period = entry->period >> event->shift;
        event->weight.samples++;
        if (period <= INT64_MAX - event->weight.period) {
            event->weight.period += period;
            continue;
        }
        event->weight = (model_weight){0};
        event->shift++;
        i = 0;
    }
    for (size_t i = 0; i < profile->count; i++)
        if (profile->entries[i].event == index) profile->entries[i].period >>= event->shift;
}

/* Time or cycles go before other recorded events, and those before any that is worked out. */
static int preference_for(const model_event *event) {
    if (event->is_produced) return 1;
    return strstr(event->name, "cycles") || strstr(event->name, "-clock") ? 3 : 2;
}

static const model_profile_event *default_event(const model_profile *profile) {
    const model_profile_event *best = NULL;
    int best_preference = 0;
    for (size_t i = 0; i < profile->story->event_count; i++) {
        const model_profile_event *event = &profile->events[i];
        int preference = event->weight.samples ? preference_for(&profile->story->events[i]) : 0;
        if (preference < best_preference || !preference) continue;
        if (preference > best_preference || event->weight.samples > best->weight.samples)
            best = event;
        best_preference = preference;
    }
    return best;
}

model_profile *model_profile_of(const model_story *story, const char *name,
                                const model_question *question) {
    model_profile *profile = MODEL_NEW(model_profile, 1);
    *profile =
        (model_profile){story, question, .entries = MODEL_NEW(model_entry, story->sample_count)};
    for (size_t i = 0; i < story->event_count; i++) {
        const model_event *event = &story->events[i];
        profile->events[i].name = event->name;
        if (question->weight) continue;
        profile->events[i].is_waiting = event->measures_spans || event->config == BPF_OUTPUT;
        profile->events[i].counts_time = profile->events[i].is_waiting ||
                                         (event->type == PD_TYPE_SOFTWARE && event->config <= 1);
    }
    bool wants_produced = false;
    for (size_t i = story->recorded_event_count; i < story->event_count; i++)
        wants_produced |= model_equal(question->event, story->events[i].name);
    model_view view = view_of(question);
    for (const model_sample *sample = story->samples; sample; sample = sample->next) {
        bool is_wanted = is_of_event(story, question, sample->event);
        profile->offered += sample->event->is_produced ? is_wanted : !wants_produced;
        if (!is_wanted) continue;
        model_entry entry = model_entry_of(sample, view);
        entry.event = (size_t)(sample->event - story->events);
        entry.recording = name;
        bool passes = is_chosen(profile, &entry), has_fields = take_weight(question, &entry);
        profile->may_lack_fields |= !has_fields;
        if (passes && has_fields) profile->entries[profile->count++] = entry;
    }
    if (question->command == PD_COMMAND_SCRIPT) return profile; /* it adds nothing up */
    merge_hybrid_events(profile);
    for (size_t i = 0; i < story->event_count; i++) add_up(profile, i);
    profile->shown = default_event(profile);
    return profile;
}

bool model_lacks_stacks(const model_profile *profile) {
    for (size_t i = 0; i < profile->story->recorded_event_count; i++)
        if (profile->story->events[i].fields & PD_SAMPLE_CALLCHAIN ||
            profile->story->events[i].config == BPF_OUTPUT)
            return false;
    return profile->count && !profile->entries->sample->branch;
}

bool model_is_shown(const model_profile *profile, const model_entry *entry) {
    return &profile->events[entry->event] == profile->shown;
}

uint64_t model_weigh(const model_profile *profile, model_weight weight) {
    return profile->question->weighs_by_samples ? weight.samples : weight.period;
}

static void add(model_weight *sum, const model_entry *entry) {
    sum->samples++;
    sum->period += entry->period;
}

static bool is_longer(const model_entry *a, const model_entry *b) {
    return a->period > b->period || (a->period == b->period && a->time < b->time);
}

static model_group *group_for(model_groups *groups, model_group fresh) {
    for (size_t i = 0; i < groups->count; i++)
        if (model_equal(groups->items[i].identity, fresh.identity)) return &groups->items[i];
    if ((groups->count & (groups->count - 1)) == 0) {
        model_group *larger = MODEL_NEW(model_group, 2 * groups->count + 1);
        for (size_t i = 0; i < groups->count; i++) larger[i] = groups->items[i];
        groups->items = larger;
    }
    groups->items[groups->count] = fresh;
    return &groups->items[groups->count++];
}

model_groups model_group_by(const model_profile *profile, model_classifier *classify,
                            const void *context) {
    model_groups groups = {MODEL_NEW(model_group, 1), 0};
    for (size_t i = 0; i < profile->count; i++) {
        const model_entry *entry = &profile->entries[i];
        for (size_t depth = 0; depth < entry->depth && model_is_shown(profile, entry); depth++) {
            const model_frame *frame = &entry->frames[depth];
            const char *identity = classify(entry, frame, context);
            if (!identity) continue;
            model_group *group = group_for(&groups, (model_group){identity, entry, .frame = frame});
            if (depth == 0) add(&group->self, entry);
            if (group->last_counted != entry) add(&group->total, entry);
            group->last_counted = entry;
            if (!group->longest || is_longer(entry, group->longest)) group->longest = entry;
        }
    }
    return groups;
}

const char *model_by_keys(const model_entry *entry, const model_frame *frame, const void *context) {
    const model_keys *keys = context;
    const char *values[MODEL_MOST_KEYS];
    for (size_t i = 0; i < keys->count; i++)
        values[i] = model_identity_of(keys->items[i], entry, frame);
    return model_join("|", values, keys->count);
}

const char *model_by_function(const model_entry *entry, const model_frame *frame,
                              const void *context) {
    (void)context;
    return model_identity_of(model_key_named("function"), entry, frame);
}

static int by_rank(const void *a, const void *b) {
    const uint64_t *x = ((const model_group *)a)->rank, *y = ((const model_group *)b)->rank;
    size_t i = x[0] == y[0];
    return (x[i] < y[i]) - (x[i] > y[i]);
}

void model_rank(const model_profile *profile, model_groups groups, bool by_total) {
    for (size_t i = 0; i < groups.count; i++) {
        groups.items[i].rank[by_total] = model_weigh(profile, groups.items[i].self);
        groups.items[i].rank[!by_total] = model_weigh(profile, groups.items[i].total);
    }
    if (groups.count) qsort(groups.items, groups.count, sizeof *groups.items, by_rank);
}

void model_require_rows(model_groups groups, const char *const *rows, size_t count, size_t limit,
                        const char *property) {
    for (size_t i = 0; i < tw_least(count, groups.count); i++) {
        model_group *due = &groups.items[i], *match = due, *end = groups.items + groups.count;
        while (match < end && by_rank(match, due) == 0 && !model_equal(match->row, rows[i]))
            match++;
        if (match == end || by_rank(match, due) != 0) match = due;
        REQUIRE_TEXT(rows[i], match->row, property);
        model_group swapped = *due;
        *due = *match;
        *match = swapped;
    }
    REQUIRE_NUMBER(count, tw_least(limit, groups.count), property);
}
