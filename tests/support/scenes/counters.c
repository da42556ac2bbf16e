/* The readings of `perf stat record`, and the units that go with them. */
#include "support/scenes/scene.h"

enum { EVENTS = 3, PLACES = 4, UPDATE_UNIT = 0, UPDATE_SCALE = 1 };

struct counter {
    struct reading {
        uint64_t value, enabled, running;
    } latest[PLACES]; /* by CPU and thread */
    bool was_read;
    const char *unit, *scale; /* NULL if there is none */
};

/* A reading replaces the one before it. So does a scale, but the first unit stays. */
static void add_record(tw_choices *choices, tw_recording *r, struct counter *counters) {
    static const uint64_t numbers[] = {4, 0, 1, 2, 1000, UINT64_C(1) << 61, UINT64_C(1) << 63};
    static const uint64_t two_and_a_half = UINT64_C(0x4004) << 48;
    size_t event = tw_below(choices, EVENTS), way = tw_below(choices, 8);
    struct counter *counter = &counters[event];
    uint64_t id = r->events[event].ids[way % 2];
    if (way < PLACES) {
        struct reading *reading = &counter->latest[way];
        reading->value = TW_ANY(choices, numbers);
        reading->enabled = TW_ANY(choices, numbers);
        reading->running = TW_ANY(choices, numbers);
        TW_RECORD(r, PD_RECORD_STAT, "844888", id, way % 2, way / 2, reading->value,
                  reading->enabled, reading->running);
        counter->was_read = true;
    } else if (way < 6) {
        TW_RECORD(r, PD_RECORD_EVENT_UPDATE, "888", UPDATE_UNIT, id, way == 4 ? 'J' : 'B');
        if (!counter->unit) counter->unit = way == 4 ? "J" : "B";
    } else {
        TW_RECORD(r, PD_RECORD_EVENT_UPDATE, "888", UPDATE_SCALE, id,
                  way == 6 ? two_and_a_half : 0);
        counter->scale = way == 6 ? "2.5" : NULL;
    }
}

/* A counter that ran part of the time is scaled up to all of it, as far as a number reaches. */
static const char *row_of(const struct counter *counter) {
    if (!counter->was_read) return "|||||";
    struct reading sum = {0};
    for (const struct reading *on = counter->latest; on < counter->latest + PLACES; on++)
        sum = (struct reading){sum.value + on->value, sum.enabled + on->enabled,
                               sum.running + on->running};
    uint64_t count = sum.running ? sum.value : 0;
    if (sum.running && sum.running < sum.enabled) {
        double scaled = (double)sum.value * (double)sum.enabled / (double)sum.running;
        count = scaled >= 0x1p64 ? UINT64_MAX : (uint64_t)scaled;
    }
    return MODEL_ROW(model_decimal(count), model_decimal(sum.value), model_decimal(sum.enabled),
                     model_decimal(sum.running), counter->unit ? counter->unit : "",
                     counter->scale ? counter->scale : "");
}

void scene_of_counters(scene *s) {
    struct counter counters[EVENTS] = {0};
    tw_recording *r = tw_new(false);
    for (uint64_t i = 0; i < EVENTS; i++)
        tw_add_event(r, "counted", &(pd_attr){.config = i, .sample_type = PD_SAMPLE_IDENTIFIER});
    for (size_t left = 1 + tw_below(s->choices, 10); left; left--)
        add_record(s->choices, r, counters);
    scene_add_input(s, r);
    tw_start_job(&s->job, PD_COMMAND_SUMMARY);
    s->job.settings.job.json = true;
    const char *output = scene_run(s);
    const model_json *events = model_member(model_take_json(&output), "events");
    for (size_t i = 0; i < EVENTS; i++)
        REQUIRE_TEXT(model_members(model_item(events, i),
                                   "count raw_count enabled_ns running_ns unit scale"),
                     row_of(&counters[i]), "a counter is the sum of its latest readings");
}
