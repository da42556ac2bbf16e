/* The log of spans in profile/time_axis.h, against the samples that went into it. */
#include "profile/time_axis.h"

#include "support/host/context.h"
#include "support/scenes/scene.h"

enum { ROWS = 3, MOST_SAMPLES = 60, MOST_BUCKETS = 1500, FEWEST_BUCKETS = 64 };

struct samples {
    pd_axis_sample items[MOST_SAMPLES];
    size_t count;
    uint64_t start;
};

/* The lengths of a bucket go up to 1 ms in fives and then in twos. */
static uint64_t next_length(uint64_t length) {
    return length * (1000000 % (5 * length) == 0 ? 5 : 2);
}

/* Most are at the edge of a bucket whose length is `unit`. */
static uint64_t any_distance(tw_choices *choices, uint64_t unit) {
    static const uint64_t multiples[] = {1, 0, 2, 5, 63, 64, 128, 750, 1499, 1500};
    uint64_t edge = unit * TW_ANY(choices, multiples);
    return edge + tw_below(choices, 3) - (edge > 0);
}

static void draw_samples(tw_choices *choices, struct samples *all) {
    static const uint64_t starts[] = {UINT64_C(1) << 62, 1, 1000};
    all->start = TW_ANY(choices, starts);
    all->count = 1 + tw_below(choices, MOST_SAMPLES);
    uint64_t unit = 1;
    for (size_t i = 0; i < all->count; i++) {
        for (size_t left = tw_one_in(choices, 8) ? tw_below(choices, 6) : 0; left; left--)
            if (unit < UINT64_C(1) << 50) unit = next_length(unit);
        uint32_t row = (uint32_t)tw_below(choices, ROWS);
        uint64_t time = tw_one_in(choices, 16) ? 0 : all->start + any_distance(choices, unit);
        all->items[i] = (pd_axis_sample){row, row > 0, time, any_distance(choices, unit)};
    }
}

static uint64_t end_of(const struct samples *all, const pd_axis_sample *sample) {
    return pd_max(sample->time, all->start);
}

/* No wait began before the clock did. */
static uint64_t beginning_of(const struct samples *all, const pd_axis_sample *sample) {
    return end_of(all, sample) - (sample->is_wait ? pd_min(sample->period, sample->time) : 0);
}

static uint64_t count_buckets(const struct samples *all, uint64_t length, uint64_t *leading) {
    uint64_t first = all->start, last = all->start;
    for (const pd_axis_sample *sample = all->items; sample < all->items + all->count; sample++) {
        first = pd_min(first, beginning_of(all, sample));
        last = pd_max(last, end_of(all, sample));
    }
    *leading = (all->start - first + length - 1) / length;
    return *leading + (last - all->start) / length + 1;
}

/* Only a tiny log has so little room for spans that it needs longer buckets than the finest. */
static void check_buckets(const scene *s, const pd_time_axis *axis, const struct samples *all) {
    uint64_t finest = 1, leading;
    while (count_buckets(all, finest, &leading) > MOST_BUCKETS) finest = next_length(finest);
    uint64_t count = count_buckets(all, axis->bucket_ns, &leading);
    MODEL_REQUIRE(axis->bucket_ns == finest ||
                      (s->is_tiny && axis->bucket_ns > finest && count > FEWEST_BUCKETS),
                  "the buckets are as short as their number allows");
    REQUIRE_NUMBER(pd_bucket_count(axis), count, "the axis reaches every sample");
    REQUIRE_NUMBER(pd_leading_buckets(axis), leading, "the axis reaches the start of every wait");
}

static void check_weight_from(const pd_time_axis *axis, const struct samples *all, uint64_t from) {
    model_weight expected[ROWS] = {0}, found[ROWS] = {0};
    for (const pd_axis_sample *sample = all->items; sample < all->items + all->count; sample++) {
        if (end_of(all, sample) < from) continue;
        expected[sample->row].samples++;
        expected[sample->row].period +=
            sample->period - (from - pd_min(beginning_of(all, sample), from));
    }
    for (size_t i = 0; i < axis->spans.count; i++) {
        pd_span span = PD_AT(&axis->spans, i);
        uint64_t time = all->start + span.bucket * axis->bucket_ns;
        MODEL_REQUIRE(span.samples || span.period, "no span is empty");
        if (time < from) continue;
        found[span.row].samples += span.samples;
        found[span.row].period += span.samples ? span.period : pd_min(span.period, time - from);
    }
    MODEL_REQUIRE(memcmp(found, expected, sizeof found) == 0,
                  "a range of buckets has the samples and the parts of waits that lie in it");
}

void scene_of_time_axis(scene *s) {
    struct samples all;
    draw_samples(s->choices, &all);
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    pd_time_axis axis = {.start = all.start};
    for (size_t added = 0, count; added < all.count; added += count) {
        count = tw_least(1 + tw_below(s->choices, 4), all.count - added);
        pd_time_axis_add(&cx, &axis, all.items + added, count, ROWS);
    }
    MODEL_REQUIRE(axis.bucket_ns, "an axis with samples has buckets");
    check_buckets(s, &axis, &all);
    check_weight_from(&axis, &all, 0);
    for (size_t i = 0; i < all.count; i++) {
        uint64_t bucket = (end_of(&all, &all.items[i]) - all.start) / axis.bucket_ns;
        uint64_t edge = all.start + bucket * axis.bucket_ns;
        check_weight_from(&axis, &all, edge);
        check_weight_from(&axis, &all, edge - pd_min(edge, axis.bucket_ns));
    }
    pd_context_close(&cx);
}
