/* sched timehist: perf's columns, and the JSON. */
#include "support/model/readers.h"

static const char *thread_text(const model_entry *entry) {
    const model_thread *thread = entry->sample->thread;
    if (!thread->tid) return "<idle>";
    return MODEL_TEXT(model_spelled(entry->thread_name), "[", model_signed(thread->tid),
                      thread->pid == thread->tid ? "" : MODEL_TEXT("/", model_signed(thread->pid)),
                      "]");
}

static const char *milliseconds(uint64_t nanoseconds) {
    return model_format(" %" PRIu64 ".%03" PRIu64, nanoseconds / 1000000,
                        nanoseconds % 1000000 / 1000);
}

static void read_line(const model_question *q, const char **rest, const model_entry *entry) {
    const model_sample *sample = entry->sample;
    const char *when = model_format(
        "%" PRIu64 ".%0*" PRIu64 " [%04d] ", entry->time / 1000000000, q->nanoseconds ? 9 : 6,
        entry->time % 1000000000 / (q->nanoseconds ? 1 : 1000), (int)sample->cpu);
    REQUIRE_LINE(rest,
                 MODEL_TEXT(when, thread_text(entry), milliseconds(sample->wait_time),
                            milliseconds(sample->sched_delay), milliseconds(sample->period)),
                 "timehist has each switch, with its wait, delay and run");
}

static void read_json(const char **rest, const model_entry *entry) {
    const model_sample *sample = entry->sample;
    MODEL_REQUIRE(**rest, "timehist has every switch");
    REQUIRE_TEXT(model_members(model_take_json(rest), "time cpu thread pid tid wait delay run"),
                 MODEL_ROW(model_decimal(entry->time), model_signed(sample->cpu),
                           model_spelled(entry->thread_name), model_signed(sample->thread->pid),
                           model_signed(sample->thread->tid), model_decimal(sample->wait_time),
                           model_decimal(sample->sched_delay), model_decimal(sample->period)),
                 "timehist has each switch, with its wait, delay and run");
}

void model_read_timehist(const model_case *c, const char *rest) {
    const model_question *q = c->question;
    if (!c->is_tiny) /* whose list of problems may be full */
        MODEL_REQUIRE(!test_problem(c->result, "field-not-recorded") == !q->changes_columns,
                      "timehist says which options it ignores");
    for (size_t headings = q->json ? 0 : 3; headings; headings--) (void)model_take(&rest, '\n');
    for (size_t i = 0; i < c->profile->count; i++)
        if (q->json)
            read_json(&rest, &c->profile->entries[i]);
        else
            read_line(q, &rest, &c->profile->entries[i]);
    REQUIRE_TEXT(rest, "", "timehist has no other lines");
}
