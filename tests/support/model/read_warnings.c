/* The warnings that say what a profile leaves out, or why it misleads. Each must be there exactly
 * when the manual says, and with the right numbers. */
#include "support/model/readers.h"

enum { TINY_LISTED_PROBLEMS = 4, DEEPEST_WALK = 127 };

/* `words` are NULL if there must be no such warning. */
static void require_warning(const model_case *c, const char *code, const char *words) {
    const pd_problem *problem = test_problem(c->result, code);
    if (!problem && c->is_tiny && c->result->problem_count >= TINY_LISTED_PROBLEMS) return;
    const char *expected = words ? MODEL_ROW(code, words) : "no such warning";
    REQUIRE_TEXT(!problem                                   ? "no such warning"
                 : words && strstr(problem->message, words) ? expected
                                                            : problem->message,
                 expected, "a warning is there when it is due, with its numbers");
}

static const char *part_of(uint64_t part, const char *between, uint64_t whole) {
    return MODEL_TEXT(model_grouped(part), between, model_grouped(whole));
}

/* Whether the first sample shows that a tracepoint has it. */
static bool has_field(const model_profile *profile, const model_key *key) {
    return profile->count && !key->value_of(profile->entries, profile->entries->frames).is_absent;
}

static void read_filtering(const model_case *c) {
    const model_profile *profile = c->profile;
    if (profile->count || !profile->may_lack_fields)
        require_warning(
            c, "filtered",
            profile->count && profile->count < profile->offered
                ? MODEL_TEXT("keep ", part_of(profile->count, " of the ", profile->offered), " ")
                : NULL);
    if (profile->offered) require_warning(c, "nothing-matched", profile->count ? NULL : "");

    const model_question *q = c->question;
    const model_keys weight = {{q->weight}, q->weight != NULL};
    const model_keys *lists[] = {&q->sort, &q->field_keys, &q->condition_keys, &weight};
    uint64_t lacking = 0;
    bool depends_on_event = false;
    for (size_t list = 0; list < TW_COUNT(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++) {
            const model_key *key = lists[list]->items[i];
            lacking |= key->field;
            depends_on_event |=
                key->is_of_producer || (key->is_of_tracepoint && !has_field(profile, key));
        }
    for (size_t i = 0; i < profile->story->recorded_event_count; i++)
        lacking &= ~profile->story->events[i].fields;
    if (lacking || !depends_on_event) require_warning(c, "key-not-recorded", lacking ? "" : NULL);
}

static void read_choice_of_event(const model_case *c) {
    const model_profile_event *shown = c->profile->shown;
    require_warning(c, "event-chosen",
                    shown && shown->weight.samples < c->profile->count
                        ? part_of(shown->weight.samples, " of ", c->profile->count)
                        : NULL);
}

static void read_overflow(const model_case *c) {
    const char *words = NULL;
    for (size_t i = MODEL_MOST_EVENTS; i--;) {
        unsigned shift = c->profile->events[i].shift;
        if (shift) words = MODEL_TEXT("divided by ", model_grouped(UINT64_C(1) << shift), ";");
    }
    if (words || c->question->command != PD_COMMAND_SUMMARY)
        require_warning(c, "weight-overflow", words);
}

static void read_losses(const model_case *c) {
    const model_story *story = c->profile->story;
    uint64_t lost = model_lost_samples(story), taken = lost + story->sample_records;
    require_warning(c, "lost-samples",
                    lost * 100 >= taken ? MODEL_TEXT(part_of(lost, " of ", taken), " samples (",
                                                     model_percent(lost, taken, 1))
                                        : NULL);
}

/* Throttling lasts at least a tick of the scheduler. */
static void read_throttling(const model_case *c) {
    const model_story *story = c->profile->story;
    uint64_t least = story->throttles * 1000000, duration = story->last_time - story->first_time;
    uint64_t time = story->throttled_time > least ? story->throttled_time : least;
    require_warning(c, "throttled",
                    c->profile->count && story->throttles && time >= duration / 100
                        ? MODEL_TEXT(" ", model_grouped(story->throttles), " time")
                        : NULL);
}

/* The warning ends in a list such as "no-file 2, stack-cut 1". No story has a thousand stacks. */
static void require_reasons(const pd_problem *warning, uint64_t truncated) {
    if (!warning) return;
    uint64_t sum = 0;
    for (const char *rest = strrchr(warning->message, ':'); *rest;) {
        uint64_t count = strtoull(strrchr(model_take(&rest, ','), ' '), NULL, 10);
        MODEL_REQUIRE(count, "only reasons that occurred are listed");
        sum += count;
    }
    REQUIRE_NUMBER(sum, truncated, "each truncated stack has one reason");
}

/* Stacks are counted as they are unwound, when it may not have shown yet that a file was replaced.
 */
static void read_unwinding(const model_case *c) {
    if (model_has_replaced_file(c->profile->story)) return;
    uint64_t unwound = 0, truncated = 0, guessed = 0;
    for (size_t i = 0; i < c->profile->count; i++) {
        const model_sample *sample = c->profile->entries[i].sample;
        bool has_guess = false;
        for (size_t depth = 0; depth < sample->depth; depth++)
            has_guess |= sample->stack[depth].is_guess;
        unwound += sample->is_unwound;
        truncated += sample->is_truncated;
        guessed += has_guess;
    }
    require_warning(c, "truncated-stacks", truncated ? part_of(truncated, " of ", unwound) : NULL);
    require_reasons(test_problem(c->result, "truncated-stacks"), truncated);
    require_warning(c, "guessed-frames", guessed ? part_of(guessed, " of ", unwound) : NULL);
}

static bool is_code(const model_frame *frame) {
    return frame->place.module->program->kind != MODEL_DATA;
}

static bool is_user_code(const model_frame *frame) {
    return is_code(frame) && !model_is_in_kernel(frame->place.module);
}

/* A stack breaks off if its user code has no caller, or is followed by words that are no code. The
 * C library starts threads, and what lies beyond it does not matter. */
static bool breaks_off(const model_entry *entry) {
    const model_frame *end = entry->frames + entry->depth - 1, *last = end;
    while (last > entry->frames && !is_code(last)) last--;
    if (!is_user_code(last)) return false;
    const model_frame *callee = last;
    while (callee > entry->frames && callee[-1].is_inlined) callee--;
    bool starts_thread = last->function ? model_equal(last->name, "__libc_start_main")
                                        : last->place.module->program == &model_libc;
    return callee == entry->frames || !is_user_code(callee - 1) || (last < end && !starts_thread);
}

/* A produced event has the stacks of a recorded one, so they count only if it is the one shown. */
static bool is_walked(const model_profile *profile, const model_entry *entry) {
    const uint64_t ways = PD_SAMPLE_CALLCHAIN | PD_SAMPLE_STACK_USER | PD_SAMPLE_BRANCH_STACK;
    const model_event *event = &profile->story->events[entry->event], *recorded = event;
    if (event->is_produced) {
        if (!model_is_shown(profile, entry) || entry->sample->branch) return false;
        recorded = profile->story->events;
        for (const model_sample *sample = profile->story->samples; sample; sample = sample->next)
            if (sample->event == event && sample->ip.address) recorded = sample->taken_by;
    }
    return (recorded->fields & ways) == PD_SAMPLE_CALLCHAIN;
}

static void read_broken_stacks(const model_case *c) {
    uint64_t walked = 0, broken = 0, cut = 0, deepest = 0;
    for (size_t i = 0; i < c->profile->count; i++) {
        const model_entry *entry = &c->profile->entries[i];
        uint64_t depth = 0;
        for (size_t k = 0; k < entry->depth; k++) depth += !entry->frames[k].is_inlined;
        if (depth > deepest) deepest = depth;
        if (!is_walked(c->profile, entry)) continue;
        walked++;
        broken += breaks_off(entry);
        cut += !breaks_off(entry) && depth >= DEEPEST_WALK;
    }
    if (deepest <= 8 || (cut && cut >= walked / 100 && deepest <= DEEPEST_WALK + 1))
        require_warning(c, "stack-depth-limit", cut ? "" : NULL);
    require_warning(c, "broken-stacks",
                    broken >= 10 && broken >= walked / 10 ? model_percent(broken, walked, 1)
                                                          : NULL);
}

/* A faulty counter gives a period over 1,000 times that of every ordinary sample. This asks only
 * about clear cases, on either side of that. */
static void read_outliers(const model_case *c) {
    bool is_due = false, is_possible = false;
    for (const model_event *event = c->profile->story->events;
         event < c->profile->story->events + c->profile->story->recorded_event_count; event++) {
        uint64_t count = 0, most = 0, next = 0, least = UINT64_MAX;
        for (size_t i = 0; i < c->profile->count; i++) {
            const model_sample *sample = c->profile->entries[i].sample;
            if (sample->event != event) continue;
            count++;
            if (sample->period < least) least = sample->period;
            if (sample->period > next) next = sample->period < most ? sample->period : most;
            if (sample->period > most) most = sample->period;
        }
        if (event->type == PD_TYPE_TRACEPOINT ||
            model_is_listed("off-cpu", event->other_names, ' ') || c->question->weighs_by_samples ||
            c->question->weight)
            continue;
        is_due |= count > 10 && next && most / 4096 > next;
        is_possible |= count > 10 && most / 512 > least;
    }
    if (is_due || !is_possible) require_warning(c, "outlying-period", is_due ? "1 of the " : NULL);
}

static void read_missing_symbols(const model_case *c) {
    uint64_t samples = model_samples_without_symbols(c->profile), all = c->profile->count;
    require_warning(c, "missing-symbols",
                    samples > all / 100 ? model_percent(samples, all, 1) : NULL);
}

void model_read_warnings(const model_case *c) {
    const model_question *q = c->question;
    read_losses(c);
    const pd_problem *disorder = test_problem(c->result, "out-of-order");
    bool is_late =
        c->profile->story->has_late_sample || (c->before && c->before->story->has_late_sample);
    MODEL_REQUIRE(is_late || !disorder || strstr(disorder->message, "far outside"),
                  "a file can be sorted at any size");
    if (q->command == PD_COMMAND_CHECK) return;
    if (!model_has_replaced_file(c->profile->story)) require_warning(c, "replaced-file", NULL);
    read_filtering(c);
    bool is_report = q->command == PD_COMMAND_REPORT, is_summary = q->command == PD_COMMAND_SUMMARY;
    if (is_report || q->command == PD_COMMAND_FOLDED) read_choice_of_event(c);
    if (q->command != PD_COMMAND_SCRIPT) {
        read_overflow(c);
        read_throttling(c);
        read_outliers(c);
    }
    if (!is_summary && !q->sort.count) read_missing_symbols(c);
    if (!is_summary && !q->sort.count && !q->hides_callchains) read_unwinding(c);
    if (is_summary || q->command == PD_COMMAND_FLAMEGRAPH ||
        (is_report && !q->sort.count && q->children != PD_CHILDREN_NONE))
        read_broken_stacks(c);
}
