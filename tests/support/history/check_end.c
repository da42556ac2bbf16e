/* What must hold after the last sample: totals, lists and warnings. */
#include "support/history/reading.h"

enum { ROOM_FOR_DEFERRED = 16 << 10 }; /* in a tiny build, and with the least memory */

static void compare_longest(reading *g, uint32_t producer, const replay_pairs *pairs) {
    const pd_longest_spans *longest = &g->timeline.productions[producer].longest;
    expect(g, longest->count == (pairs->listed ? pairs->whole : 0), "all spans are counted");
    const pd_listed_span *found = longest->listed;
    for (const replay_sample *span = pairs->listed;
         span && found < longest->listed + PD_LISTED_SPANS; span = span->next, found++)
        expect(g,
               found->start == span->time - span->period && found->length == span->period &&
                   found->tid == span->tid && is_same_text(found->thread_name, span->name) &&
                   is_same_text(found->detail, span->texts[0]),
               "the longest spans are listed");
}

static void compare_counters(reading *g) {
    const pd_counters *counters = &g->timeline.queueing.counters;
    for (size_t member = 0; g->h->has_group && member < 2; member++) {
        model_weight sum = {0};
        for (size_t i = 0; i < g->h->count; i++)
            if (g->h->steps[i]->counted[member])
                model_add_up_to_limit(&sum, g->h->steps[i]->counted[member]);
        pd_counter_total total = {0};
        if (member < counters->totals.count) total = PD_AT(&counters->totals, member);
        expect(g, total.samples == sum.samples && total.count == sum.period,
               "a counter's total is that of its steps");
    }
}

bool reading_has_problem(const reading *g, const char *code, const char *words,
                         const char *more_words) {
    const pd_problem *problem;
    for (size_t i = 0; (problem = pd_problem_at(&g->cx, i)); i++)
        if (model_equal(problem->code, code) && !strncmp(problem->message, words, strlen(words)) &&
            strstr(MODEL_TEXT(problem->message, "\n"), more_words))
            return true;
    return false;
}

/* The recorded samples that a producer works from do not count as left out. */
static void warn_of_filter(reading *g) {
    const char *event = g->filter.event;
    bool is_recorded = model_equal(event, "cpu-clock") ||
                       (model_equal(event, "off-cpu") && history_has(g->h, ROLE_BPF_OFF_CPU));
    uint64_t kept = 0, all = 0, left_out = 0;
    for (const replay_sample *sample = g->replay->samples; sample; sample = sample->next) {
        kept += reading_chooses(g, sample);
        all++;
        if (!reading_chooses(g, sample)) left_out |= 1 << (sample->event - PD_PRODUCER_COUNT);
    }
    const char *names = "";
    for (uint32_t i = 0; i < g->h->event_count; i++) {
        pd_bytes name = pd_event_at(g->timeline.reader, i)->name;
        if (left_out >> i & 1 && strlen(names) < 100)
            names = MODEL_TEXT(names, *names ? ", " : ": ", model_copy(name.data, name.size));
    }
    if (*event && !kept && (all || !is_recorded))
        replay_warn(g->replay, "nothing-matched", "the recording ",
                    is_recorded               ? names
                    : g->replay->allows_event ? "allows this event"
                                              : "; make one with");
    else if (is_recorded && kept < all)
        replay_warn(g->replay, "filtered",
                    MODEL_TEXT("the filters keep ", model_grouped(kept), " of the ",
                               model_grouped(all), " samples"),
                    names);
}

static void compare_warnings(reading *g) {
    const replay *r = g->replay;
    warn_of_filter(g);
    for (const replay_warning *w = r->warnings; w < r->warnings + r->warning_count; w++)
        expect(g, reading_has_problem(g, w->code, w->words, w->more_words),
               MODEL_ROW("a warning is due", w->code, w->words, w->more_words));
    size_t of_reader = reading_has_problem(g, "lost-samples", "", "") +
                       reading_has_problem(g, "no-samples", "", "");
    expect(g, g->cx.problem_count == r->warning_count + of_reader, "there is no other problem");
}

static void compare_end(reading *g) {
    reading_skip_given(g);
    expect(g, !g->due, "no sample is missing");
    compare_longest(g, PD_PRODUCER_runqueue, &g->replay->delays);
    compare_longest(g, PD_PRODUCER_syscalls, &g->replay->calls);
    compare_counters(g);
    compare_warnings(g);
    if (!g->fault) g->fault = history_compare_files(g->replay, &g->timeline.processes.images);
}

static uint64_t recorded_samples(const reading *g) {
    uint64_t count = 0;
    for (const replay_sample *sample = g->replay->samples; sample; sample = sample->next)
        count += !pd_is_produced(sample->event) && reading_chooses(g, sample);
    return count;
}

static void explain(const reading *g) {
    const char *path = getenv("PERFDECODE_KEEP_STORY");
    if (path) (void)tw_save(&g->h->image, path);
    (void)fprintf(stderr, "event \"%s\", after %" PRIu64 " recorded samples\n", g->filter.event,
                  g->given);
    for (size_t i = 0; i < g->cx.problem_count; i++)
        (void)fprintf(stderr, "%s [%s]\n", g->cx.problems[i].message, g->cx.problems[i].code);
}

/* Order may be lost only for the causes that the warning names, and no sample ever is. A small
 * queue also gives up on user frames early. */
void reading_judge(reading *g) {
    bool is_late =
        g->h->has_late_step && reading_has_problem(g, "out-of-order", "some records", "");
    bool has_overflowed = g->source.stream && g->has_small_queue &&
                          reading_has_problem(g, "out-of-order", "the stream is too far", "");
    bool may_give_up = g->has_small_queue && g->replay->most_deferred > ROOM_FOR_DEFERRED;
    compare_end(g);
    if (is_late || has_overflowed || may_give_up || g->h->has_no_sure_order) g->fault = NULL;
    expect(g, g->given == recorded_samples(g), "each recorded sample is given once");
    expect(g, g->observed == g->h->other_records, "each other record is observed once");
    expect(g, !g->timeline.queueing.queue.memory && !g->timeline.deferred,
           "no memory is charged once all entries have left");
    if (!g->fault) g->fault = history_check_trees(&g->timeline.processes);
    if (g->fault) explain(g);
    REQUIRE(!g->fault, g->fault);
}
