/* summary and check: the recording's counts, and the shares of its busiest threads and modules. */
#include "support/model/readers.h"

enum { TEXT_ROWS = 5, TINY_JSON_ROWS = 8, MOST_BUCKETS = 128 };

uint64_t model_lost_samples(const model_story *story) {
    return story->lost_in_hardware +
           (story->lost_records > story->lost_again ? story->lost_records : story->lost_again);
}

static const char *by_thread(const model_entry *entry, const model_frame *frame,
                             const void *unused) {
    (void)unused;
    const model_thread *thread = entry->sample->thread;
    return frame == entry->frames ? MODEL_ROW(model_spelled(entry->thread_name),
                                              model_signed(thread->pid), model_signed(thread->tid))
                                  : NULL;
}

static const char *by_innermost(const model_entry *entry, const model_frame *frame,
                                const void *key) {
    return frame == entry->frames ? model_identity_of(model_key_named(key), entry, frame) : NULL;
}

static model_groups heaviest(const model_profile *profile, model_classifier *classify,
                             const char *key) {
    model_groups groups = model_group_by(profile, classify, key);
    model_rank(profile, groups, false);
    return groups;
}

/* The sum over the CPUs. `count` is scaled up to the whole time. */
static struct model_reading sum_of_readings(const model_event *event, uint64_t *count) {
    const struct model_reading *on = event->readings;
    struct model_reading sum = {on[0].value + on[1].value, on[0].enabled + on[1].enabled,
                                on[0].running + on[1].running};
    *count = sum.running ? sum.value * sum.enabled / sum.running : 0;
    return sum;
}

static const char *expected_counts(const model_event *event) {
    uint64_t count;
    struct model_reading sum = sum_of_readings(event, &count);
    if (event->counted.samples)
        return MODEL_ROW(model_decimal(event->counted.period),
                         model_decimal(event->counted.samples), "||");
    return sum.enabled ? MODEL_ROW(model_decimal(count), "", model_decimal(sum.value),
                                   model_decimal(sum.enabled), model_decimal(sum.running))
                       : "||||";
}

static void read_verdict_json(const model_case *c, const model_json *json) {
    const model_story *story = c->profile->story;
    REQUIRE_TEXT(model_members(json, "schema status samples"),
                 MODEL_ROW("1|complete", model_decimal(story->sample_records)),
                 "the verdict counts the samples");
    const model_json *events = model_member(json, "events");
    REQUIRE_NUMBER(events->count, story->recorded_event_count, "the verdict lists the events");
    const model_event *event = story->events;
    MODEL_EACH(found, events) {
        REQUIRE_TEXT(model_members(found, "name samples period"),
                     MODEL_ROW(model_spelled(event->name), model_decimal(event->recorded.samples),
                               model_decimal(event->recorded.period)),
                     "an event has its samples and period");
        if (c->question->command == PD_COMMAND_SUMMARY)
            REQUIRE_TEXT(
                model_members(found, "count count_samples raw_count enabled_ns running_ns"),
                expected_counts(event), "an event has its counter's values");
        event++;
    }
}

static void read_verdict_line(const model_case *c, const char **rest) {
    uint64_t samples = c->profile->story->sample_records;
    REQUIRE_LINE(rest,
                 MODEL_TEXT(model_spelled(c->question->input_name), ": complete, ",
                            model_grouped(samples), samples == 1 ? " sample" : " samples"),
                 "the verdict counts the samples");
}

void model_read_check(const model_case *c) {
    const char *rest = c->output;
    if (c->question->json)
        read_verdict_json(c, model_take_json(&rest));
    else
        read_verdict_line(c, &rest);
}

/* Counts the chosen samples in steps of a power of two. Returns the number of steps. */
static size_t count_activity(const model_profile *profile, uint64_t *samples, uint64_t *length) {
    if (!profile->count) return 0;
    const model_entry *end = profile->entries + profile->count;
    uint64_t start = profile->entries->time, span = 0;
    for (const model_entry *entry = profile->entries; entry < end; entry++)
        if (entry->time > start + span) span = entry->time - start;
    for (*length = 1; span / *length >= MOST_BUCKETS;) *length *= 2;
    for (const model_entry *entry = profile->entries; entry < end; entry++)
        samples[entry->time < start ? 0 : (entry->time - start) / *length] +=
            !entry->sample->event->is_produced;
    return (size_t)(span / *length) + 1;
}

static void read_activity_json(const model_profile *profile, const model_json *activity) {
    uint64_t samples[MOST_BUCKETS] = {0}, length;
    size_t count = count_activity(profile, samples, &length);
    const char *items[MOST_BUCKETS];
    for (size_t i = 0; i < count; i++) items[i] = model_decimal(samples[i]);
    REQUIRE_TEXT(model_members(activity, "start_time bucket_ns samples"),
                 count ? MODEL_ROW(model_decimal(profile->entries->time), model_decimal(length),
                                   MODEL_TEXT("[", model_join(",", items, count), "]"))
                       : "||",
                 "summary counts the samples in each step of time");
}

static void read_list(const model_case *c, const model_json *json, const char *name,
                      const char *members, model_groups groups) {
    const model_json *list = model_member(json, MODEL_TEXT(name, "s"));
    const char **rows = MODEL_NEW(const char *, list->count);
    size_t count = 0;
    MODEL_EACH(row, list)
    rows[count++] = model_members(row, MODEL_TEXT(members, " samples period"));
    for (model_group *group = groups.items; group < groups.items + groups.count; group++)
        group->row = MODEL_ROW(group->row, model_decimal(group->self.samples),
                               model_decimal(group->self.period));
    model_require_rows(groups, rows, count, c->is_tiny ? TINY_JSON_ROWS : SIZE_MAX,
                       "summary lists the busiest, in order");
    REQUIRE_NUMBER(model_number(model_member(json, MODEL_TEXT(name, "_count"))), groups.count,
                   "summary counts threads and modules");
}

static const char *container_of(const model_story *story) {
    return story->layout.container == PD_CONTAINER_FILE   ? "file"
           : story->layout.container == PD_CONTAINER_PIPE ? "pipe"
                                                          : "directory";
}

static void read_details_json(const model_story *story, const model_json *json) {
    const model_event *event = story->events;
    MODEL_EACH(attr, model_member(json, "attrs")) {
        REQUIRE_TEXT(model_members(attr, "event type config"),
                     MODEL_ROW(model_spelled(event->name), model_decimal(event->type),
                               event->config ? model_hex(event->config) : ""),
                     "summary has each event's attr");
        REQUIRE_NUMBER(model_member(attr, "sample_type")->count,
                       (uint64_t)__builtin_popcountll(event->fields), "an attr has each field");
        event++;
    }
    REQUIRE_NUMBER((size_t)(event - story->events), story->recorded_event_count, "each has one");
    const model_module *app = story->modules;
    while (app->program != &model_app) app = app->next;
    REQUIRE_TEXT(model_members(model_item(model_member(json, "build_ids"), 0), "module build_id"),
                 MODEL_ROW(app->path, app->build_id), "summary has the build ids");
}

static const char *state_of(const model_module *module) {
    if (!model_takes_symbol_file(module->program)) return "";
    if (!module->has_symbols) return module->is_replaced ? "replaced" : "missing";
    return module->program->build_id ? "verified" : "unverified";
}

static bool has_memory_samples(const model_story *story) {
    bool found = false;
    for (const model_event *e = story->events; e < story->events + story->recorded_event_count; e++)
        found |= e->recorded.samples && e->fields & PD_SAMPLE_DATA_SRC &&
                 e->fields & (PD_SAMPLE_WEIGHT | PD_SAMPLE_WEIGHT_STRUCT);
    return found;
}

static void read_json(const model_case *c, const model_json *json) {
    const model_profile *profile = c->profile;
    const model_story *story = profile->story;
    read_verdict_json(c, json);
    REQUIRE_TEXT(model_members(json, "command first_time duration_ns lost_samples lost_records "
                                     "bpf_filtered_samples busiest_event machine"),
                 MODEL_ROW(story->command, model_decimal(story->first_time),
                           model_decimal(story->last_time - story->first_time),
                           model_decimal(story->lost_in_hardware + story->lost_again),
                           model_decimal(story->lost_records),
                           story->dropped_by_bpf ? model_decimal(story->dropped_by_bpf) : "",
                           profile->shown ? model_spelled(profile->shown->name) : "",
                           MODEL_TEXT("{hostname:testhost,os_release:6.12.0,arch:", story->arch,
                                      ",cpu:a CPU,cpus:3,memory_kib:3145728}")),
                 "summary describes the recording");
    REQUIRE_TEXT(model_members(model_member(json, "format"), "container byte_order compressed"),
                 MODEL_ROW(container_of(story), story->big_endian ? "big" : "little",
                           story->layout.chain ? "true" : "false"),
                 "summary says how the recording is stored");
    MODEL_REQUIRE(model_member(json, "no_stacks")->is_string == model_lacks_stacks(profile),
                  "summary says so if there are no stacks");
    REQUIRE_TEXT(model_member(json, "memory_samples")->text,
                 has_memory_samples(story) ? "true" : "false", "summary tells of memory samples");
    read_activity_json(profile, model_member(json, "activity"));

    model_groups threads = heaviest(profile, by_thread, NULL);
    for (size_t i = 0; i < threads.count; i++) threads.items[i].row = threads.items[i].identity;
    read_list(c, json, "thread", "name pid tid", threads);
    model_groups modules = heaviest(profile, by_innermost, "module");
    for (size_t i = 0; i < modules.count; i++) {
        const model_module *module = modules.items[i].frame->place.module;
        modules.items[i].row = MODEL_ROW(module->path, module->build_id, state_of(module));
    }
    read_list(c, json, "module", "module build_id symbols", modules);
    model_read_missing_symbols(profile, model_member(json, "missing_symbols"));
    if (c->question->verbose) read_details_json(story, json);
}

/* The text after the start of the first line that has `words`; empty if there is none. */
static const char *from_line_with(const char *text, const char *words) {
    const char *found = strstr(text, words);
    while (found && found > text && found[-1] != '\n') found--;
    return found ? found : "";
}

static void require_labelled(const model_case *c, const char *label, const char *expected) {
    const char *rest = strstr(c->output, MODEL_TEXT("\n", label, "  "));
    rest = rest ? rest + 1 + strlen(label) : "";
    REQUIRE_LINE(&rest, expected, "summary describes the recording");
}

static const char *expected_bars(const model_profile *profile) {
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    uint64_t samples[MOST_BUCKETS] = {0}, length, most = 0;
    size_t columns = (count_activity(profile, samples, &length) + 1) / 2;
    for (size_t i = 0; i < columns; i++) {
        samples[i] = samples[2 * i] + samples[2 * i + 1];
        if (samples[i] > most) most = samples[i];
    }
    if (columns < 2 || !most) return "";
    const char *items[MOST_BUCKETS];
    for (size_t i = 0; i < columns; i++) items[i] = bars[(samples[i] * 8 + most - 1) / most];
    return model_format("%s (%.3g s each)", model_join("", items, columns),
                        (double)length * 2 / 1e9);
}

static void read_overview_text(const model_case *c) {
    const model_story *story = c->profile->story;
    require_labelled(c, "Machine", MODEL_TEXT("testhost, Linux 6.12.0, ", story->arch));
    require_labelled(c, "Hardware", "a CPU, 3 CPUs, 3.0 GiB");
    require_labelled(c, "Recorder",
                     MODEL_TEXT("perf 6.12, ", container_of(story), " mode",
                                story->big_endian ? ", big-endian" : "",
                                story->layout.chain ? ", compressed" : ""));
    require_labelled(c, "Command", story->command);
    require_labelled(c, "Duration",
                     model_format("%.3f s", (double)(story->last_time - story->first_time) / 1e9));
    if (story->layout.container != PD_CONTAINER_PIPE && !story->layout.chain)
        require_labelled(c, "Records", model_grouped(story->records));
    const char *lost =
        MODEL_TEXT(model_grouped(story->lost_in_hardware + story->lost_again), " samples");
    if (story->lost_records)
        lost = MODEL_TEXT(lost, "; the kernel's buffer overflowed by ",
                          model_grouped(story->lost_records), " records");
    if (story->dropped_by_bpf)
        lost = MODEL_TEXT(lost, "; a BPF filter dropped ", model_grouped(story->dropped_by_bpf),
                          " more on purpose");
    require_labelled(c, "Lost", lost);
    require_labelled(c, "Activity", expected_bars(c->profile));
}

static void read_events_text(const model_case *c) {
    const model_story *story = c->profile->story;
    const char *rest = from_line_with(c->output, "Period  Event\n");
    REQUIRE_LINE(&rest, "Samples Period Event", "summary has a table of events");
    for (const model_event *event = story->events;
         event < story->events + story->recorded_event_count; event++) {
        model_weight weight = event->counted.samples ? event->counted : event->recorded;
        bool is_only_read = event->counted.samples && !event->recorded.samples;
        REQUIRE_LINE(&rest,
                     MODEL_TEXT(model_grouped(weight.samples), " ", model_grouped(weight.period),
                                " ", model_spelled(event->name),
                                is_only_read ? " (read at its group's samples)" : ""),
                     "an event has its samples and period");
    }
    uint64_t count;
    struct model_reading sum = sum_of_readings(story->events, &count);
    if (!sum.enabled) return;
    rest = from_line_with(rest, "Count  Event\n");
    REQUIRE_LINE(&rest, "Count Event", "summary has a table of counters");
    const char *row = MODEL_TEXT(sum.running ? model_grouped(count) : "not counted", " ",
                                 model_spelled(story->events->name));
    if (sum.running && sum.running < sum.enabled)
        row = MODEL_TEXT(row, " (scaled up from ", model_percent(sum.running, sum.enabled, 2),
                         " of the time)");
    REQUIRE_LINE(&rest, row, "a counter is scaled up to the whole time");
}

static void read_busiest_text(const model_case *c, const char *subject, model_groups groups) {
    const model_profile *profile = c->profile;
    const char *rest = from_line_with(c->output, MODEL_TEXT("Busiest ", subject));
    REQUIRE_LINE(&rest,
                 MODEL_TEXT("Busiest ", subject, ", by ", model_weight_name(c->question), " of ",
                            model_spelled(profile->shown->name)),
                 "summary says what it weighs");
    for (model_group *group = groups.items; group < groups.items + groups.count; group++)
        group->row = model_squeezed(
            MODEL_TEXT(model_percent(model_weigh(profile, group->self),
                                     model_weigh(profile, profile->shown->weight), 1),
                       " ", group->row));
    const char *rows[TEXT_ROWS];
    size_t count = tw_least(groups.count, TEXT_ROWS);
    for (size_t i = 0; i < count; i++) rows[i] = model_squeezed(model_take(&rest, '\n'));
    model_require_rows(groups, rows, count, TEXT_ROWS, "summary lists the busiest, in order");
    REQUIRE_LINE(&rest,
                 groups.count > count ? model_format("and %zu more", groups.count - count) : "",
                 "summary says how many it leaves out");
}

static int by_falling_length(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x < y) - (x > y);
}

/* The lengths of the five longest waits for a CPU or system calls, each after a space. */
static const char *longest_spans(const model_case *c) {
    const model_story *story = c->profile->story;
    const model_event *last = &story->events[story->event_count - 1];
    if (!model_is_listed(last->name, "runqueue syscalls", ' ') || last->is_on_request ||
        *c->question->event || model_narrows(c->question) || c->question->weight)
        return "";
    uint64_t *lengths = MODEL_NEW(uint64_t, story->sample_count);
    size_t count = 0;
    for (const model_sample *sample = story->samples; sample; sample = sample->next)
        if (sample->event == last) lengths[count++] = sample->period;
    qsort(lengths, count, sizeof *lengths, by_falling_length);
    const char *text = "";
    for (size_t i = 0; i < tw_least(count, 5); i++)
        text = MODEL_TEXT(text, " ", model_decimal(lengths[i]));
    return text;
}

static bool is_span(const model_sample *sample, const model_json *span) {
    return sample->period == model_number(model_member(span, "duration_ns")) &&
           model_equal(model_members(span, "event start_time tid"),
                       MODEL_ROW(sample->event->name, model_decimal(sample->time - sample->period),
                                 model_signed(sample->thread->tid)));
}

static void read_longest(const model_case *c, const model_json *summary) {
    const char *lengths = "";
    MODEL_EACH(span, model_member(summary, "longest")) {
        const model_sample *sample = c->profile->story->samples;
        while (sample && !is_span(sample, span)) sample = sample->next;
        MODEL_REQUIRE(sample, "a long span has its start and its thread");
        lengths = MODEL_TEXT(lengths, " ", model_member(span, "duration_ns")->text);
    }
    REQUIRE_TEXT(lengths, longest_spans(c), "summary lists the longest spans");
}

static void read_text(const model_case *c) {
    const char *rest = c->output;
    read_verdict_line(c, &rest);
    read_overview_text(c);
    read_events_text(c);
    if (!c->profile->shown) return;
    model_groups threads = heaviest(c->profile, by_thread, NULL);
    model_groups names = heaviest(c->profile, by_innermost, "thread");
    for (model_group *name = names.items; name < names.items + names.count; name++) {
        size_t count = 0;
        for (size_t i = 0; i < threads.count; i++)
            count += model_equal(threads.items[i].entry->thread_name, name->identity);
        const char *which = count == 1
                                ? model_format("tid %d", (int)name->entry->sample->thread->tid)
                                : model_format("%zu threads", count);
        name->row = MODEL_TEXT(model_spelled(name->identity), " (", which, ")");
    }
    read_busiest_text(c, "threads", names);
    model_groups modules = heaviest(c->profile, by_innermost, "module");
    for (size_t i = 0; i < modules.count; i++)
        modules.items[i].row = modules.items[i].frame->place.module->path;
    const char *shown = c->profile->shown->name;
    bool shows_modules = !*longest_spans(c) || strstr(shown, "clock") || strstr(shown, "cycles");
    if (shows_modules) read_busiest_text(c, "modules", modules);
    if (shows_modules || !model_lacks_stacks(c->profile))
        model_read_missing_symbols_text(c->profile, c->output);
}

void model_read_summary(const model_case *c) {
    const char *rest = c->output;
    if (!c->question->json) {
        read_text(c);
        return;
    }
    const model_json *summary = model_take_json(&rest);
    read_json(c, summary);
    if (c->question->command == PD_COMMAND_SUMMARY) read_longest(c, summary);
}
