/* The log of spans, against the samples that went into it. */
#include "profile/time_axis.h"
#include "support/host/heap.h"
#include "support/unit.h"
#include "support/writer/writer_buffer.h"

enum { ROWS = 3, SAMPLES = 3000 };
static const uint64_t START = UINT64_C(1) << 50, MILLISECOND = 1000000;

struct fixture {
    test_heap heap;
    pd_context cx;
    pd_time_axis axis;
};

static void set_up(struct fixture *f) {
    *f = (struct fixture){.axis.start = START};
    pd_memory memory = test_heap_memory(&f->heap);
    pd_context_open(&f->cx, &memory, NULL);
}

static void add(struct fixture *f, pd_axis_sample sample, size_t row_count) {
    pd_time_axis_add(&f->cx, &f->axis, &sample, 1, row_count);
}

static uint64_t overlap(uint64_t start, uint64_t end, uint64_t from, uint64_t to) {
    return pd_min(end, to) - pd_min(pd_max(start, from), pd_min(end, to));
}

static uint64_t period_of_samples(const pd_axis_sample *samples, uint32_t row, uint64_t from,
                                  uint64_t to) {
    uint64_t sum = 0;
    for (const pd_axis_sample *s = samples; s < samples + SAMPLES; s++) {
        if (s->row != row) continue;
        if (s->is_wait)
            sum += overlap(s->time - s->period, s->time, from, to);
        else if (s->time >= from && s->time < to)
            sum += s->period;
    }
    return sum;
}

static uint64_t period_of_spans(const pd_time_axis *axis, uint32_t row, uint64_t from,
                                uint64_t to) {
    uint64_t sum = 0;
    for (size_t i = 0; i < axis->spans.count; i++) {
        pd_span span = PD_AT(&axis->spans, i);
        uint64_t time = START + span.bucket * axis->bucket_ns;
        if (span.row != row) continue;
        if (!span.samples)
            sum += overlap(time - span.period, time, from, to);
        else if (time >= from && time < to)
            sum += span.period;
    }
    return sum;
}

TEST(any_range_of_buckets_has_the_samples_and_the_parts_of_waits_that_lie_in_it) {
    for (uint64_t seed = 1; seed <= 20; seed++) {
        struct fixture f;
        set_up(&f);
        tw_choices choices = {.state = seed};
        static pd_axis_sample samples[SAMPLES];
        for (uint64_t i = 0, time = START; i < SAMPLES; i++) {
            time += tw_below(&choices, (size_t)1 << seed);
            uint32_t row = (uint32_t)tw_below(&choices, ROWS);
            uint64_t period =
                tw_below(&choices, (size_t)1 << tw_below(&choices, (size_t)seed + 11));
            /* Some come late. */
            uint64_t delay = tw_one_in(&choices, 50) ? (time - START) / 3 : 0;
            samples[i] = (pd_axis_sample){row, row > 0, time - delay, period};
            add(&f, samples[i], ROWS);
        }
        size_t buckets = (size_t)pd_bucket_count(&f.axis);
        uint64_t first = START - pd_leading_buckets(&f.axis) * f.axis.bucket_ns;
        for (uint32_t trial = 0; trial < 60; trial++) {
            bool is_all = trial < ROWS;
            size_t a = is_all ? 0 : tw_below(&choices, buckets);
            size_t b = is_all ? buckets : a + 1 + tw_below(&choices, buckets - a);
            uint64_t from = first + a * f.axis.bucket_ns, to = first + b * f.axis.bucket_ns;
            assert_int_equal(period_of_spans(&f.axis, trial % ROWS, from, to),
                             period_of_samples(samples, trial % ROWS, is_all ? 0 : from,
                                               is_all ? 2 * START : to));
        }
        pd_context_close(&f.cx);
    }
}

TEST(ten_seconds_have_buckets_of_8_ms) {
    struct fixture f;
    set_up(&f);
    for (uint64_t i = 0; i < 10000; i++)
        add(&f, (pd_axis_sample){.time = START + i * MILLISECOND}, 1);
    assert_int_equal(f.axis.bucket_ns, 8 * MILLISECOND);
    assert_int_equal(pd_bucket_count(&f.axis), 1250);
    assert_int_equal(f.axis.spans.count, 1250);
    pd_context_close(&f.cx);
}

TEST(a_bucket_holds_more_samples_than_one_span_can_count) {
    struct fixture f;
    set_up(&f);
    for (int i = 0; i < 70000; i++) add(&f, (pd_axis_sample){.time = START}, 1);
    add(&f, (pd_axis_sample){.time = START + 1}, 1);
    add(&f, (pd_axis_sample){.time = START + MILLISECOND}, 1);
    uint64_t samples = 0;
    for (size_t i = 0; i < f.axis.spans.count; i++) samples += PD_AT(&f.axis.spans, i).samples;
    assert_int_equal(samples, 70002);
    pd_context_close(&f.cx);
}

/* Every row has a sample in each of 1,000 milliseconds. */
static void expect_buckets(uint32_t rows, uint64_t buckets) {
    struct fixture f;
    set_up(&f);
    for (uint64_t i = 0; i < 1000; i++)
        for (uint32_t row = 0; row < rows; row++)
            add(&f, (pd_axis_sample){row, .time = START + i * MILLISECOND}, rows);
    assert_int_equal(pd_bucket_count(&f.axis), buckets);
    assert_int_equal(f.axis.spans.count, rows * buckets);
    pd_context_close(&f.cx);
}

TEST(many_spans_make_the_buckets_longer_but_only_so_far) {
    expect_buckets(200, 1000);
    expect_buckets(400, 500);
    expect_buckets(2500, 125);
}
