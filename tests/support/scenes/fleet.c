/* What a merge of a fleet's recordings joins and keeps apart, as docs/merging.md and the comment in
 * profile/matching.c describe it. */
#include "support/scenes/fleet.h"

#include "support/model/readers.h"

enum {
    MOST_SAMPLES = SCENE_MOST_INPUTS * FLEET_MOST_SAMPLES,
    MOST_FRAMES = MOST_SAMPLES * FLEET_DEEPEST
};

/* One build, or one path if there is no build id. */
struct module {
    const fleet_module *first;
    const char *owner; /* the path of the first module with its short name */
    const fleet_function *met[FLEET_FUNCTIONS];
    size_t met_count;
    uint64_t nameless, nameless_callers;
};

struct event {
    const char *meaning, *name;
    size_t occurrence; /* of that meaning in its recording */
    model_weight weight;
};

struct row {
    const char *identity, *text;
    const struct event *event;
    model_weight self, total;
    const fleet_sample *last_counted;
};

struct sum {
    const char *keys; /* after the function, with spaces between them */
    bool chooses_cycles;
    fleet_recording recordings[SCENE_MOST_INPUTS];
    struct module modules[MOST_FRAMES];
    struct event events[SCENE_MOST_INPUTS * FLEET_MOST_EVENTS];
    struct row rows[MOST_FRAMES];
    size_t count, module_count, event_count, row_count;
};

static struct module *module_of(struct sum *sum, const fleet_module *mapped) {
    struct module *end = sum->modules + sum->module_count;
    for (struct module *module = sum->modules; module < end; module++)
        if (module->first->kind == mapped->kind &&
            model_equal(module->first->build_id, mapped->build_id) &&
            (*mapped->build_id || model_equal(module->first->path, mapped->path)))
            return module;
    end->first = mapped;
    const struct module *owner = sum->modules;
    while (!model_equal(owner->first->short_name, mapped->short_name)) owner++;
    end->owner = owner->first->path;
    return &sum->modules[sum->module_count++];
}

static const char *name_in_any_build(const fleet_function *function) {
    return function->has_hash ? function->name : function->symbol;
}

/* How many functions of its name were met before it in its build. */
static size_t ordinal_of(struct module *module, const fleet_function *function) {
    size_t ordinal = 0;
    for (size_t i = 0; i < module->met_count; i++) {
        if (module->met[i] == function) return ordinal;
        ordinal += model_equal(name_in_any_build(module->met[i]), name_in_any_build(function));
    }
    module->met[module->met_count++] = function;
    return ordinal;
}

static struct row row_of_frame(struct sum *sum, struct fleet_frame frame) {
    struct module *module = module_of(sum, frame.module);
    const fleet_function *function = fleet_function_at(frame);
    const char *name = frame.module->short_name;
    if (!function) {
        const char *text =
            MODEL_ROW(*name == '[' ? name : MODEL_TEXT("[", name, "]"), module->owner);
        return (struct row){text, .text = text};
    }
    const char *owner = frame.module->kind == FLEET_JIT ? "[JIT]" : module->owner;
    size_t ordinal = *frame.module->build_id ? ordinal_of(module, function) : 0;
    return (struct row){MODEL_ROW(owner, name_in_any_build(function), model_decimal(ordinal)),
                        .text =
                            MODEL_ROW(function->name ? function->name : function->symbol, owner)};
}

static const char *values_of_keys(const struct sum *sum, const fleet_recording *recording,
                                  const fleet_sample *sample) {
    const char *values = "";
    for (const char *rest = sum->keys; *rest;) {
        const char *key = model_take(&rest, ' ');
        values = MODEL_ROW(values, model_equal(key, "host")     ? recording->host
                                   : model_equal(key, "thread") ? recording->thread_name
                                   : model_equal(key, "tid")    ? model_signed(sample->tid)
                                                                : model_signed(recording->pid));
    }
    return values;
}

static void add_sample(struct sum *sum, const fleet_recording *recording,
                       const fleet_sample *sample, const struct event *event) {
    const char *values = values_of_keys(sum, recording, sample);
    for (size_t i = 0; i < sample->depth; i++) {
        struct row fresh = row_of_frame(sum, sample->frames[i]), *row = sum->rows;
        fresh = (struct row){MODEL_TEXT(fresh.identity, values), MODEL_TEXT(fresh.text, values),
                             .event = event};
        sum->rows[sum->row_count] = fresh;
        while (row->event != event || !model_equal(row->identity, fresh.identity)) row++;
        sum->row_count += row == &sum->rows[sum->row_count];
        if (!i) model_add_up_to_limit(&row->self, sample->period);
        if (row->last_counted != sample) model_add_up_to_limit(&row->total, sample->period);
        row->last_counted = sample;

        struct module *module = module_of(sum, sample->frames[i].module);
        bool is_counted = false;
        for (size_t k = 1; k < i; k++)
            is_counted |= !fleet_function_at(sample->frames[k]) &&
                          module_of(sum, sample->frames[k].module) == module;
        if (!fleet_function_at(sample->frames[i]) && !is_counted)
            ++*(i ? &module->nameless_callers : &module->nameless);
    }
}

static bool counts_cycles(const char *meaning) {
    return strstr(meaning, "cycles");
}

/* An event with just the name that was asked for goes before those that merely answer to it. */
static bool is_kept(const struct sum *sum, const fleet_recording *recording, size_t event) {
    if (!sum->chooses_cycles) return true;
    for (size_t i = 0; i < recording->event_count; i++)
        if (model_equal(recording->events[i].name, "cycles"))
            return model_equal(recording->events[event].name, "cycles");
    return counts_cycles(recording->events[event].meaning);
}

/* An event bears the name of the first to have samples, unless --event has joined others to it. */
static struct event *event_like(struct sum *sum, struct event like, bool is_chosen) {
    struct event *event = sum->events;
    sum->events[sum->event_count] = (struct event){like.meaning, .occurrence = like.occurrence};
    while (event->occurrence != like.occurrence || !model_equal(event->meaning, like.meaning))
        event++;
    sum->event_count += event == &sum->events[sum->event_count];
    if (!event->weight.samples)
        event->name = like.name;
    else if (is_chosen && !model_equal(event->name, like.name))
        event->name = "cycles";
    event->weight.samples += like.weight.samples;
    event->weight.period += like.weight.period;
    return event;
}

/* Whatever --event chose in each recording is one event, if it chose only one there. */
static void add_recording(struct sum *sum, const fleet_recording *recording) {
    const fleet_sample *end = recording->samples + recording->sample_count;
    struct event own[FLEET_MOST_EVENTS] = {0}, *joined[FLEET_MOST_EVENTS];
    size_t sampled = 0;
    for (const fleet_sample *sample = recording->samples; sample < end; sample++) {
        if (!is_kept(sum, recording, sample->event)) continue;
        sampled += !own[sample->event].weight.samples;
        model_add_up_to_limit(&own[sample->event].weight, sample->period);
    }
    for (size_t i = 0; i < recording->event_count; i++) {
        bool is_chosen = sum->chooses_cycles && sampled == 1 && own[i].weight.samples;
        own[i].name = recording->events[i].name;
        own[i].meaning = is_chosen ? "cycles" : recording->events[i].meaning;
        for (size_t k = 0; k < i; k++)
            own[i].occurrence +=
                own[k].weight.samples && model_equal(own[k].meaning, own[i].meaning);
        joined[i] = event_like(sum, own[i], is_chosen);
    }
    for (const fleet_sample *sample = recording->samples; sample < end; sample++)
        if (is_kept(sum, recording, sample->event))
            add_sample(sum, recording, sample, joined[sample->event]);
}

static void read_report(const struct sum *sum, const model_json *report) {
    const struct event *shown = NULL;
    for (const struct event *event = sum->events; event < sum->events + sum->event_count; event++)
        if (counts_cycles(event->meaning) &&
            event->weight.samples > (shown ? shown->weight.samples : 0))
            shown = event;
    if (shown)
        REQUIRE_TEXT(model_members(report, "event samples period recordings"),
                     MODEL_ROW(shown->name, model_decimal(shown->weight.samples),
                               model_decimal(shown->weight.period), model_decimal(sum->count)),
                     "a merge joins the events that count the same");
    model_tally found = {0}, expected = {0};
    const char *columns = MODEL_TEXT("self self_samples total total_samples function module",
                                     *sum->keys ? " " : "", sum->keys);
    MODEL_EACH(row, model_member(report, "rows")) {
        model_tally_add(&found, model_members(row, columns), (model_weight){1, 0});
    }
    for (const struct row *row = sum->rows; row < sum->rows + sum->row_count; row++)
        if (row->event == shown)
            model_tally_add(&expected,
                            MODEL_ROW(model_decimal(row->self.period),
                                      model_decimal(row->self.samples),
                                      model_decimal(row->total.period),
                                      model_decimal(row->total.samples), row->text),
                            (model_weight){1, 0});
    model_require_same_tally(&found, &expected, "a merge has one row for each function");
}

static const char *start_of_advice(const fleet_module *module) {
    bool is_missing = model_equal(module->reason, "missing");
    if (module->kind == FLEET_KERNEL) return "a copy of /proc/kallsyms";
    if (module->kind == FLEET_DRIVER) return "the module's .ko file";
    if (module->kind == FLEET_JIT)
        return is_missing ? "the JIT's map file or jitdump" : "the JIT's map file, copied after";
    if (module->functions) return "the debug file";
    if (module->is_in_perfs_cache) return "the result of `perf archive`";
    return is_missing ? "the file itself" : "the build of the file";
}

/* Each build is listed by itself, as the first recording that reached it explains it. */
static void read_missing_symbols(const struct sum *sum, const model_json *list) {
    size_t count = 0;
    for (const struct module *module = sum->modules; module < sum->modules + sum->module_count;
         module++) {
        if (!module->nameless && !module->nameless_callers) continue;
        count++;
        const fleet_module *first = module->first;
        const char *name = MODEL_ROW(first->path, model_hex_bytes(model_bytes_of(first->build_id)));
        const model_json *row = list->first;
        while (row && !model_equal(model_members(row, "module build_id"), name)) row = row->next;
        MODEL_REQUIRE(row, "each gap in the symbols is listed");
        const char *advice = start_of_advice(first), *found = model_member(row, "ask_for")->text;
        REQUIRE_TEXT(MODEL_ROW(name, model_members(row, "samples caller_samples reason"),
                               model_copy(found, tw_least(strlen(found), strlen(advice)))),
                     MODEL_ROW(name, model_decimal(module->nameless),
                               model_decimal(module->nameless_callers), first->reason, advice),
                     "a gap in the symbols has its samples, its reason and what to ask for");
    }
    REQUIRE_NUMBER(list->count, count, "no other gap is listed");
}

static uint64_t capped_sum(uint64_t a, uint64_t b) {
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

/* Amounts add up, a text stays if all agree on it, and the earliest time that is known stays. */
static fleet_recording facts_of(const struct sum *sum) {
    fleet_recording all = sum->recordings[0];
    for (const fleet_recording *more = sum->recordings + 1; more < sum->recordings + sum->count;
         more++) {
        if (!model_equal(all.host, more->host)) all.host = "";
        if (!model_equal(all.command, more->command)) all.command = "";
        all.sample_count += more->sample_count;
        all.has_stacks |= more->has_stacks;
        all.duration = capped_sum(all.duration, more->duration);
        all.lost = capped_sum(all.lost, more->lost);
        all.dropped_by_bpf = capped_sum(all.dropped_by_bpf, more->dropped_by_bpf);
        all.data_size += more->data_size;
        if (more->wall_time - 1 < all.wall_time - 1) all.wall_time = more->wall_time;
    }
    return all;
}

static void read_flamegraph(const struct sum *sum, const model_json *head) {
    fleet_recording all = facts_of(sum);
    REQUIRE_TEXT(MODEL_ROW(model_member(model_member(head, "machine"), "hostname")->text,
                           model_members(head, "command merged samples duration_ns lost "
                                               "bpf_filtered_samples data_bytes")),
                 MODEL_ROW(all.host, all.command, model_decimal(sum->count),
                           model_decimal(all.sample_count), model_decimal(all.duration),
                           model_decimal(all.lost), model_decimal(all.dropped_by_bpf),
                           model_decimal(all.data_size)),
                 "a merge describes all of its recordings");
    MODEL_REQUIRE(sum->chooses_cycles ||
                      model_member(head, "no_stacks")->is_string != all.has_stacks,
                  "a merge lacks stacks if all of its recordings do");
    read_missing_symbols(sum, model_member(head, "missing_symbols"));
}

static void read_pprof(const struct sum *sum, pd_bytes rest) {
    enum { TIME = 9 << 3, HAS_LENGTH = 2 };
    uint64_t time = 0;
    while (rest.size) {
        uint64_t tag = model_take_varint(&rest), value = model_take_varint(&rest);
        if (tag == TIME) time = value;
        size_t length = tag % 8 == HAS_LENGTH ? tw_least(value, rest.size) : 0;
        rest = (pd_bytes){rest.data + length, rest.size - length};
    }
    REQUIRE_NUMBER(time, facts_of(sum).wall_time, "a merge begins with its earliest recording");
}

void scene_of_fleet(scene *s) {
    static const pd_command commands[] = {PD_COMMAND_REPORT, PD_COMMAND_FLAMEGRAPH,
                                          PD_COMMAND_REPORT, PD_COMMAND_FLAMEGRAPH,
                                          PD_COMMAND_REPORT, PD_COMMAND_PPROF};
    static const char *const keys[] = {"", "", "host", "thread", "process", "tid host"};
    pd_command command = TW_ANY(s->choices, commands);
    struct sum *sum = MODEL_NEW(struct sum, 1);
    sum->keys = TW_ANY(s->choices, keys);
    sum->chooses_cycles = tw_one_in(s->choices, 3);
    sum->count = 1 + tw_below(s->choices, SCENE_MOST_INPUTS);
    bool has_kallsyms = !tw_one_in(s->choices, 3);
    fleet_add_files(s, has_kallsyms);
    for (size_t i = 0; i < sum->count; i++) {
        fleet_draw_recording(s, has_kallsyms, &sum->recordings[i]);
        add_recording(sum, &sum->recordings[i]);
    }
    s->merges = true;
    tw_start_job(&s->job, command);
    if (sum->chooses_cycles) (void)tw_set_option(&s->job, "event", "cycles");
    if (command == PD_COMMAND_REPORT) {
        const char *sort = MODEL_TEXT("function", *sum->keys ? " " : "", sum->keys);
        (void)tw_set_option(&s->job, "sort", model_replaced(sort, ' ', ','));
        s->job.settings.job.json = true;
    }
    const char *output = scene_run(s);
    if (command == PD_COMMAND_PPROF)
        read_pprof(sum, model_gunzip(tw_view(&s->result.output)));
    else
        (command == PD_COMMAND_REPORT ? read_report : read_flamegraph)(sum,
                                                                       model_take_json(&output));
}
