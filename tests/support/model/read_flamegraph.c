/* The flame graph's data, as docs/flamegraph.md describes it. */
#include "support/model/readers.h"

enum { KERNEL = 1, NAMELESS = 2, INLINED = 1, GUESSED = 2, DEEPEST = 1024 };

/* One recording's part of the data. */
struct side {
    const model_profile *profile;
    const model_json *head;
    bool is_compared;
    const char **frames; /* as text */
    size_t frame_count;
    uint64_t bucket_length; /* 0 if there is no time axis */
    uint64_t start;
    model_tally found;
};

static const char *joined(const struct side *side, const char *const *frames, size_t depth) {
    const char *stack = model_join(";", frames, depth);
    return side->is_compared ? model_with_one_jit(stack) : stack;
}

/* Where it is defined. An inlined frame may share its function with one that has an address. */
static const char *read_definition(const model_json *head, uint64_t function, bool is_inlined) {
    const model_json *place = model_item(model_member(head, "definitions"), function);
    return MODEL_ROW(
        model_item(model_member(head, "files"), model_number(model_item(place, 0)))->text,
        model_item(place, 1)->text, is_inlined ? "" : model_item(place, 2)->text);
}

static const char *read_function(const model_json *head, uint64_t index, bool is_inlined) {
    const model_json *function = model_item(model_member(head, "frames"), index);
    uint64_t module = model_number(model_item(function, 1));
    bool is_unknown = module == UINT64_MAX;
    return MODEL_ROW(
        model_item(function, 0)->text,
        is_unknown ? "[unknown]" : model_item(model_member(head, "modules"), module)->text,
        is_unknown ? "[unknown]" : model_item(model_member(head, "module_names"), module)->text,
        model_item(function, 2)->text, read_definition(head, index, is_inlined));
}

static void read_frames(struct side *side) {
    const model_json *functions = model_member(side->head, "frames");
    const model_json *lines = model_member(side->head, "lines");
    const model_json *files = model_member(side->head, "files");
    side->frames = MODEL_NEW(const char *, functions->count + lines->count);
    for (size_t i = 0; i < functions->count; i++)
        side->frames[side->frame_count++] = MODEL_ROW(read_function(side->head, i, false), "0||0");
    MODEL_EACH(line, lines) {
        side->frames[side->frame_count++] = MODEL_ROW(
            read_function(side->head, model_number(model_item(line, 0)),
                          model_number(model_item(line, 1)) & INLINED),
            model_item(line, 1)->text, model_item(files, model_number(model_item(line, 2)))->text,
            model_item(line, 3)->text);
    }
}

static const char *expected_frame(const model_frame *frame) {
    const model_module *module = frame->place.module;
    const model_function *function = frame->function;
    bool has_source = function && function->file && frame->line;
    return MODEL_ROW(
        model_spelled(frame->name), module->path, module->short_name,
        model_decimal((model_is_in_kernel(module) ? KERNEL : 0) | (function ? 0 : NAMELESS)),
        has_source ? function->file : "", model_decimal(has_source ? function->line : 0),
        function && !frame->is_inlined ? model_hex(frame->start) : "",
        model_decimal((frame->is_inlined ? INLINED : 0) | (frame->place.is_guess ? GUESSED : 0)),
        frame->file, model_decimal(frame->line));
}

/* The events that are worked out follow the recorded ones, if they have samples. */
static size_t number_of_event(const struct side *side, size_t index) {
    const model_story *story = side->profile->story;
    const model_json *events = model_member(side->head, "events");
    for (size_t i = story->recorded_event_count; i < events->count; i++)
        if (story->events[index].is_produced &&
            model_equal(model_member(model_item(events, i), "name")->text,
                        story->events[index].name))
            return i;
    return index;
}

static void compare_stacks(const struct side *side) {
    const model_profile *profile = side->profile;
    model_tally expected = {0};
    uint64_t last_bucket = 0;
    for (const model_entry *entry = profile->entries; entry < profile->entries + profile->count;
         entry++) {
        const char **frames = MODEL_NEW(const char *, entry->depth);
        for (size_t i = 0; i < entry->depth; i++)
            frames[entry->depth - 1 - i] = expected_frame(&entry->frames[i]);
        uint64_t bucket = side->bucket_length && entry->time > side->start
                              ? (entry->time - side->start) / side->bucket_length
                              : 0;
        if (bucket > last_bucket) last_bucket = bucket;
        model_tally_add(&expected,
                        MODEL_ROW(model_decimal(number_of_event(side, entry->event)),
                                  model_spelled(entry->thread_name),
                                  model_signed(entry->sample->thread->pid),
                                  model_signed(entry->sample->thread->tid),
                                  joined(side, frames, entry->depth), model_decimal(bucket)),
                        (model_weight){1, entry->period});
    }
    model_require_same_tally(&side->found, &expected,
                             "the flame graph has each stack with its time and weight");
    if (!side->bucket_length) return;
    REQUIRE_NUMBER(model_number(model_member(side->head, "buckets")), last_bucket + 1,
                   "the time axis ends at the last sample");
    MODEL_REQUIRE(side->bucket_length == 1 || last_bucket >= 64, "the steps of time are fine");
}

/* The events of the second side are numbered on from those of the first. */
static void read_stacks(struct side *sides, pd_bytes rest) {
    const char *frames[DEEPEST];
    size_t first_events = model_member(sides->head, "events")->count;
    for (uint64_t depth = 0; rest.size;) {
        uint64_t event = model_take_varint(&rest), thread = model_take_varint(&rest);
        struct side *side = &sides[event >= first_events];
        MODEL_REQUIRE(side->head, "a stack's event exists");
        uint64_t shared = model_take_varint(&rest), fresh = model_take_varint(&rest);
        MODEL_REQUIRE(shared <= depth && fresh <= DEEPEST - shared, "a stack's frames exist");
        for (depth = shared; depth < shared + fresh; depth++) {
            uint64_t frame = model_take_varint(&rest);
            MODEL_REQUIRE(frame < side->frame_count, "a frame exists");
            frames[depth] = side->frames[frame];
        }
        const char *stack = MODEL_ROW(
            model_decimal(side == sides ? event : event - first_events),
            model_members(model_item(model_member(side->head, "threads"), thread), "name pid tid"),
            joined(side, frames, (size_t)depth));
        for (uint64_t spans = model_take_varint(&rest); spans; spans--) {
            const char *key = MODEL_ROW(stack, model_decimal(model_take_varint(&rest)));
            uint64_t samples = model_take_varint(&rest);
            model_tally_add(&side->found, key, (model_weight){samples, model_take_varint(&rest)});
        }
    }
}

static void read_facts(const struct side *side) {
    const model_profile *profile = side->profile;
    const model_story *story = profile->story;
    REQUIRE_TEXT(model_member(side->head, "command")->text, story->command_without_arguments,
                 "the flame graph has the command, but not the program's arguments");
    REQUIRE_TEXT(model_members(side->head, "machine samples duration_ns lost bpf_filtered_samples"),
                 MODEL_ROW(MODEL_TEXT("{hostname:testhost,os_release:6.12.0,arch:", story->arch,
                                      ",cpu:a CPU}"),
                           model_decimal(story->sample_records),
                           model_decimal(story->last_time - story->first_time),
                           model_decimal(model_lost_samples(story)),
                           model_decimal(story->dropped_by_bpf)),
                 "the flame graph describes the recording");
    MODEL_REQUIRE(model_member(side->head, "no_stacks")->is_string == model_lacks_stacks(profile),
                  "the flame graph says so if there are no stacks");
    for (size_t i = 0; i < story->event_count; i++) {
        const model_profile_event *event = &profile->events[i];
        if (story->events[i].is_produced && !event->weight.samples) continue;
        REQUIRE_TEXT(
            model_members(model_item(model_member(side->head, "events"), number_of_event(side, i)),
                          "name unit"),
            MODEL_ROW(model_spelled(event->name), event->counts_time ? "ns" : ""),
            "the flame graph lists the events");
    }
    if (profile->shown)
        REQUIRE_NUMBER(model_number(model_member(side->head, "event")),
                       number_of_event(side, (size_t)(profile->shown - profile->events)),
                       "the default event comes first");
    model_read_missing_symbols(profile, model_member(side->head, "missing_symbols"));
}

/* "4,7-9" is [[4,4],[7,9]]. */
static const char *expected_ranges(const char *list) {
    const char *text = "";
    while (*list) {
        const char *last = model_take(&list, ','), *first = model_take(&last, '-');
        text = MODEL_TEXT(text, *text ? ",[" : "[[", first, ",", *last ? last : first,
                          *list ? "]" : "]]");
    }
    return text;
}

static void read_filter(const model_question *q, const model_json *filter) {
    const char *where = "";
    for (size_t i = 0; i < q->condition_keys.count; i++)
        where = MODEL_TEXT(where, i ? ",[" : "[[", model_name_of(q->condition_keys.items[i]), ",",
                           q->condition_values[i], i + 1 < q->condition_keys.count ? "]" : "]]");
    REQUIRE_TEXT(
        model_members(filter,
                      "event comm pid tid cpu from to from_is_relative to_is_relative where"),
        model_spelled(
            MODEL_ROW(q->event, q->names, expected_ranges(q->pids), expected_ranges(q->tids),
                      expected_ranges(q->cpus), q->from.time ? model_decimal(q->from.time) : "",
                      q->to.time ? model_decimal(q->to.time) : "",
                      q->from.is_relative ? "true" : "", q->to.is_relative ? "true" : "", where)),
        "the flame graph says how it was filtered");
}

void model_read_flamegraph(const model_case *c) {
    const char *rest = c->output;
    const model_json *head = model_take_json(&rest);
    REQUIRE_TEXT(model_members(head, "schema status weight"),
                 MODEL_ROW("2|complete", model_weight_name(c->question)),
                 "the flame graph says what it weighs");
    read_filter(c->question, model_member(head, "filter"));
    struct side *sides = MODEL_NEW(struct side, 2);
    sides[0] = (struct side){c->profile, head, .is_compared = c->before};
    if (c->before)
        sides[1] = (struct side){c->before, model_member(head, "before"), .is_compared = true};
    sides->bucket_length = model_number(model_member(head, "bucket_ns"));
    MODEL_REQUIRE(!sides->bucket_length == (c->before || !c->profile->count),
                  "one recording with samples has a time axis");
    if (sides->bucket_length)
        sides->start =
            c->profile->story->samples->time + model_number(model_member(head, "start_ns"));

    size_t count = c->before ? 2 : 1, head_size = (size_t)(rest - c->output);
    for (size_t i = 0; i < count; i++) read_frames(&sides[i]);
    read_stacks(sides, (pd_bytes){(const uint8_t *)rest, c->result->output.size - head_size});
    for (size_t i = 0; i < count; i++) {
        compare_stacks(&sides[i]);
        read_facts(&sides[i]);
    }
}
