/* The limits of the log of spans. A scene checks what it holds. */
#include "profile/time_axis.h"
#include "support/host/heap.h"
#include "support/unit.h"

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
    for (size_t i = 0; i < 70000; i++) {
        add(&f, (pd_axis_sample){.time = START}, 1);
        assert_int_equal(f.axis.spans.count, 1 + i / UINT16_MAX);
    }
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

/* The samples take turns between the first bucket and the last, so that each needs a span. */
static uint64_t bucket_after(size_t spans, uint64_t length) {
    struct fixture f;
    set_up(&f);
    for (size_t i = 0; i < spans; i++)
        add(&f, (pd_axis_sample){.time = START + i % 2 * (length - 1)}, 1);
    add(&f, (pd_axis_sample){.time = START + (spans - 1) % 2 * (length - 1)}, 1);
    uint64_t bucket_ns = f.axis.bucket_ns;
    pd_context_close(&f.cx);
    return bucket_ns;
}

TEST(the_log_has_room_for_262144_further_spans_and_keeps_over_64_buckets) {
    enum { ROOM = 1 + (1 << 18) };
    assert_int_equal(bucket_after(ROOM, 5 * 64 + 1), 1);
    assert_int_equal(bucket_after(ROOM + 1, 5 * 64 + 1), 5);
    assert_int_equal(bucket_after(ROOM + 1, 5 * 64), 1);
}

TEST(an_axis_may_reach_from_the_first_time_to_the_last) {
    struct fixture f;
    set_up(&f);
    pd_axis_sample ends[] = {{0, true, START, START}, {.time = UINT64_MAX}};
    pd_time_axis_add(&f.cx, &f.axis, ends, 2, 1);
    assert_in_range(pd_bucket_count(&f.axis), 750, 1500);
    pd_context_close(&f.cx);
}
