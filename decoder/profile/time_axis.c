#include "profile/time_axis.h"

enum {
    /* Buckets double, so a full axis has between half of this and all of it. */
    MOST_BUCKETS = 1500,
    /* Spans beyond the first of each row. They bound the log's memory, and the page's size. */
    MOST_FURTHER_SPANS = PD_OR_TINY(1 << 18, 4),
    /* However many spans there are, an axis keeps more buckets than this. */
    FEWEST_BUCKETS = 64,
    /* A millisecond is this times a power of two. */
    ODD_PART_OF_MILLISECOND = 15625
};

static uint64_t buckets_over(uint64_t length, uint64_t bucket_ns) {
    return length / bucket_ns + (length % bucket_ns > 0);
}

static uint64_t count_buckets(const pd_time_axis *axis, uint64_t bucket_ns) {
    return pd_add_capped(buckets_over(axis->before, bucket_ns), axis->after / bucket_ns + 1);
}

uint64_t pd_leading_buckets(const pd_time_axis *axis) {
    return axis->start ? buckets_over(axis->before, axis->bucket_ns) : 0;
}

uint64_t pd_bucket_count(const pd_time_axis *axis) {
    return axis->start ? count_buckets(axis, axis->bucket_ns) : 0;
}

/* Each length is a multiple of the last, and the series reaches 1 ms, so that the ends of a range
 * are round numbers to type after --time. */
static uint64_t next_length(uint64_t bucket_ns) {
    return bucket_ns * (bucket_ns < ODD_PART_OF_MILLISECOND ? 5 : 2);
}

/* For a span with samples. Returns false if its row's latest span has taken it in; otherwise the
 * caller must put it at `index`. */
static inline bool needs_own_span(pd_time_axis *axis, pd_span span, size_t index) {
    uint32_t *latest = &PD_AT(&axis->latest, span.row);
    if (span.bucket > axis->last_bucket) {
        axis->last_bucket = span.bucket;
        axis->settled = (uint32_t)index;
    }
    /* Samples come nearly in time order, and a look at an old span would miss the cache. */
    uint32_t skipped = span.bucket == axis->last_bucket ? axis->settled : 0;
    pd_span *known = *latest > skipped ? &PD_AT(&axis->spans, *latest - 1) : NULL;
    if (!known || known->bucket != span.bucket || known->samples + span.samples > UINT16_MAX) {
        *latest = (uint32_t)index + 1;
        return true;
    }
    known->samples = (uint16_t)(known->samples + span.samples);
    known->period += span.period;
    return false;
}

static void lengthen_buckets(pd_time_axis *axis, uint64_t bucket_ns) {
    uint64_t factor = bucket_ns / axis->bucket_ns;
    for (size_t i = 0; i < axis->latest.count; i++) PD_AT(&axis->latest, i) = 0;
    axis->settled = axis->last_bucket = 0;
    size_t kept = 0;
    for (size_t i = 0; i < axis->spans.count; i++) {
        pd_span span = PD_AT(&axis->spans, i);
        uint64_t moved = span.bucket % factor * axis->bucket_ns; /* its bucket's start, backwards */
        span.bucket = (uint16_t)(span.bucket / factor);
        if (!span.samples) {
            /* The row's latest span has the end of this wait, and now holds more of it. */
            uint64_t inside = pd_min(span.period, moved);
            PD_AT(&axis->spans, PD_AT(&axis->latest, span.row) - 1).period += inside;
            span.period -= inside;
        }
        if (span.samples ? needs_own_span(axis, span, kept) : span.period > 0)
            PD_AT(&axis->spans, kept++) = span;
    }
    PD_TRUNCATE(&axis->spans, kept);
    axis->bucket_ns = bucket_ns;
}

static void choose_length(pd_time_axis *axis) {
    if (!axis->bucket_ns) axis->bucket_ns = 1;
    uint64_t bucket_ns = axis->bucket_ns;
    while (count_buckets(axis, bucket_ns) > MOST_BUCKETS) bucket_ns = next_length(bucket_ns);
    if (bucket_ns != axis->bucket_ns) lengthen_buckets(axis, bucket_ns);
    while (axis->spans.count > axis->latest.count + MOST_FURTHER_SPANS &&
           count_buckets(axis, next_length(axis->bucket_ns)) > FEWEST_BUCKETS)
        lengthen_buckets(axis, next_length(axis->bucket_ns));
}

static uint64_t offset_of(const pd_time_axis *axis, const pd_axis_sample *sample) {
    return sample->time - pd_min(axis->start, sample->time);
}

static uint64_t length_of(const pd_axis_sample *sample) {
    return sample->is_wait ? pd_min(sample->period, sample->time) : 0;
}

void pd_time_axis_add(pd_context *cx, pd_time_axis *axis, const pd_axis_sample *samples,
                      size_t count, size_t row_count) {
    if (!PD_EXTEND(cx, &axis->latest, row_count)) return;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = offset_of(axis, &samples[i]), length = length_of(&samples[i]);
        pd_prefetch(&PD_AT(&axis->latest, samples[i].row));
        axis->after = pd_max(axis->after, offset);
        axis->before = pd_max(axis->before, length - pd_min(offset, length));
    }
    choose_length(axis);
    /* Past 32 bits, more spans are refused. */
    uint64_t more = axis->spans.count < UINT32_MAX - 2 * count ? 2 * count : UINT64_MAX;
    if (!PD_RESERVE(cx, &axis->spans, more)) return;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = offset_of(axis, &samples[i]), length = length_of(&samples[i]);
        uint64_t earlier = length - pd_min(offset % axis->bucket_ns, length);
        pd_span span = {samples[i].row, (uint16_t)(offset / axis->bucket_ns), 1,
                        samples[i].period - earlier};
        if (needs_own_span(axis, span, axis->spans.count)) PD_APPEND_RESERVED(&axis->spans, span);
        if (earlier)
            PD_APPEND_RESERVED(&axis->spans, ((pd_span){span.row, span.bucket, 0, earlier}));
    }
}
