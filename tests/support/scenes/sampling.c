/* Outlying periods and throttling, on either side of the thresholds of their warnings. */
#include "support/scenes/scene.h"

enum { MOST_GROUPS = 4, TICK = 1000000, STREAMS = 2 };

struct group {
    unsigned bits; /* of its period, after the first */
    uint64_t samples, period;
};

/* Each group's periods are longer than the last one's. */
static struct group draw_group(tw_choices *choices, const struct group *last) {
    static const unsigned steps[] = {11, 10, 12, 1};
    static const uint64_t counts[] = {1, 10, 9, 2, 200, 199, 1};
    struct group group = {last ? last->bits + TW_ANY(choices, steps) : TW_ANY(choices, steps) - 1,
                          .samples = TW_ANY(choices, counts)};
    group.period = (tw_one_in(choices, 2) ? UINT64_C(3) : 2) << group.bits >> 1;
    return group;
}

/* Outliers are the few samples above the highest gap of more than ten binary digits. */
static const char *words_on_outliers(const struct group *groups, size_t count) {
    size_t first = 0;
    for (size_t i = 1; i < count; i++)
        if (groups[i].bits - groups[i - 1].bits > 10) first = i;
    model_weight sums[2] = {0}, *ordinary = &sums[0], *outliers = &sums[1];
    for (size_t i = 0; i < count; i++) {
        sums[i >= first].samples += groups[i].samples;
        sums[i >= first].period += groups[i].samples * groups[i].period;
    }
    if (ordinary->samples < (outliers->samples == 1 ? 10 : 100 * outliers->samples)) return NULL;
    return MODEL_TEXT(model_grouped(outliers->samples), " of the ",
                      model_grouped(outliers->samples + ordinary->samples), " samples of faulty ",
                      outliers->samples == 1 ? "holds " : "hold ",
                      model_percent(outliers->period, outliers->period + ordinary->period, 1));
}

/* The periods of a tracepoint, and of perf's own off-CPU event, are quantities of any size. */
void scene_of_periods(scene *s) {
    enum { BPF_OUTPUT = 10 };
    tw_recording *r = fixture_new();
    size_t way = tw_below(s->choices, 12);
    if (way == 11)
        tw_add_tracepoint(r, "a:b", 1, "");
    else
        tw_add_event(r, way == 10 ? "offcpu-time" : "faulty",
                     &(pd_attr){.type = way == 10 ? PD_TYPE_SOFTWARE : PD_TYPE_HARDWARE,
                                .config = way == 10 ? BPF_OUTPUT : 1,
                                .sample_type = TW_USUAL_FIELDS});
    fixture_sample(r, (tw_sample){.period = UINT64_C(1) << tw_below(s->choices, 60)});
    struct group groups[MOST_GROUPS];
    size_t count = 2 + tw_below(s->choices, MOST_GROUPS - 1);
    for (size_t i = 0; i < count; i++) {
        groups[i] = draw_group(s->choices, i ? &groups[i - 1] : NULL);
        for (uint64_t k = 0; k < groups[i].samples; k++)
            fixture_sample(r, (tw_sample){1, .period = groups[i].period,
                                          .raw = TW_BYTES("\1\0\0\0\0\0\0\0\0\0\0\0")});
    }
    scene_add_input(s, r);
    tw_start_job(&s->job, PD_COMMAND_FOLDED);
    if (way == 9) (void)tw_set_option(&s->job, "weight", "samples");
    (void)scene_run(s);
    scene_require_warning(s, "outlying-period", way < 9 ? words_on_outliers(groups, count) : NULL);
}

/* A stream is throttled from its latest THROTTLE to its next UNTHROTTLE, and for at least a tick.
 * Returns that time, which stops at UINT64_MAX. */
static uint64_t add_throttling(tw_choices *choices, tw_recording *r, uint64_t *throttles) {
    static const uint64_t times[] = {TICK, 4 * TICK, 9 * TICK + 1, 0, 1, UINT64_MAX};
    uint64_t since[STREAMS] = {0};
    model_weight sum = {0};
    for (size_t left = tw_below(choices, 8); left; left--) {
        size_t stream = tw_below(choices, STREAMS), way = tw_below(choices, 8);
        uint64_t time = TW_ANY(choices, times), id = r->events->ids[0];
        bool begins = way == 7 || (way != 6 && !since[stream]);
        TW_RECORD(r, begins ? PD_RECORD_THROTTLE : PD_RECORD_UNTHROTTLE, "888", time, id, stream);
        if (way == 5) TW_RECORD(r, PD_RECORD_LOST, "88", id, 0);
        if (!begins && since[stream] && time > since[stream])
            model_add_up_to_limit(&sum, time - since[stream]);
        since[stream] = begins ? time : 0;
        *throttles += begins;
    }
    return sum.period > *throttles * TICK ? sum.period : *throttles * TICK;
}

/* The warning is due from 1% of the recording's time on. */
void scene_of_throttling(scene *s) {
    tw_recording *r = tw_new(false);
    bool has_times = !tw_one_in(s->choices, 8);
    tw_add_event(r, "cycles",
                 &(pd_attr){.sample_type = TW_USUAL_FIELDS - (has_times ? 0 : PD_SAMPLE_TIME)});
    fixture_sample(r, (tw_sample){.time = 1});
    uint64_t throttles = 0, time = add_throttling(s->choices, r, &throttles);
    uint64_t percent = (time < UINT32_MAX ? time : UINT32_MAX) + tw_below(s->choices, 2);
    fixture_sample(r, (tw_sample){.time = 1 + 100 * percent + 99 * tw_below(s->choices, 2)});
    scene_add_input(s, r);
    tw_start_job(&s->job, PD_COMMAND_FOLDED);
    (void)scene_run(s);
    const char *words =
        MODEL_TEXT("sampling ", model_decimal(throttles), throttles == 1 ? " time," : " times,");
    scene_require_warning(s, "throttled",
                          throttles && (time >= percent || !has_times) ? words : NULL);
}
