#include "writers/flamegraph/stacks.h"

enum { NUMBERS_PER_STACK = 5, NUMBERS_PER_SPAN = 3 };

/* Rows and spans are read in another order than they lie in, so each is fetched this far ahead.
 * A row's callers are fetched later, once the row has arrived. */
enum { LOOKAHEAD = PD_OR_TINY(64, 2), CALLERS_LOOKAHEAD = PD_OR_TINY(8, 1) };

struct stacks {
    const pd_page_frames *frames;
    const pd_profile *profile;
    size_t first_event;
    uint64_t leading_buckets;
    pd_index_list rows;      /* in the order of their callers, since such rows share most frames */
    pd_index_list spans;     /* in the order of `rows` */
    pd_index_list span_ends; /* in `spans`, by row. They start where the row before ends */
    size_t spans_written;
    pd_location_list last_callers;
    pd_buffer encoded; /* one stack */
};

/* A counting sort. `next` has the place of the next row for each list of callers. */
static bool order_rows(struct stacks *stacks) {
    const pd_profile *profile = stacks->profile;
    pd_index_list next = {0};
    if (!PD_EXTEND(profile->cx, &next, profile->caller_lists.strings.count + 1) ||
        !PD_EXTEND(profile->cx, &stacks->rows, profile->rows.count))
        return false;
    for (size_t i = 0; i < profile->rows.count; i++)
        PD_AT(&next, PD_AT(&profile->rows, i).stack.callers + 1)++;
    for (size_t i = 1; i < next.count; i++) PD_AT(&next, i) += PD_AT(&next, i - 1);
    for (uint32_t i = 0; i < profile->rows.count; i++)
        PD_AT(&stacks->rows, PD_AT(&next, PD_AT(&profile->rows, i).stack.callers)++) = i;
    PD_VECTOR_RELEASE(profile->cx, &next);
    return true;
}

/* Sorts the time axis's log into rows, by counting too. A row's number in `next` is first the count
 * of its spans, then the place of the next one, and at last their end. */
static bool order_spans(struct stacks *stacks) {
    const pd_profile *profile = stacks->profile;
    const pd_time_axis *axis = &profile->axis;
    pd_index_list next = {0}, ordered = {0};
    if (!PD_EXTEND(profile->cx, &next, profile->rows.count) ||
        !PD_RESERVE(profile->cx, &ordered, axis->spans.count))
        return false;
    PD_ADD_UNSET(&ordered, axis->spans.count);
    for (size_t i = 0; i < axis->spans.count; i++) PD_AT(&next, PD_AT(&axis->spans, i).row)++;
    for (uint32_t i = 0, place = 0; i < stacks->rows.count; i++) {
        uint32_t *count = &PD_AT(&next, PD_AT(&stacks->rows, i));
        place += *count;
        *count = place - *count;
    }
    for (uint32_t i = 0; i < axis->spans.count; i++)
        PD_AT(&ordered, PD_AT(&next, PD_AT(&axis->spans, i).row)++) = i;
    stacks->spans = ordered;
    stacks->span_ends = next;
    return true;
}

static uint32_t count_frames(const pd_page_frames *frames, uint32_t location) {
    return PD_AT(&frames->first, location + 1) - PD_AT(&frames->first, location);
}

static inline void write_frames(const pd_page_frames *frames, pd_byte_writer *w,
                                uint32_t location) {
    uint32_t end = PD_AT(&frames->first, location + 1);
    for (uint32_t at = PD_AT(&frames->first, location); at < end; at++)
        pd_write_uleb128(w, PD_AT(&frames->numbers, at));
}

static inline void write_span(pd_byte_writer *w, uint64_t bucket, pd_weight weight) {
    pd_write_uleb128(w, bucket);
    pd_write_uleb128(w, weight.samples);
    pd_write_uleb128(w, weight.period);
}

static void write_spans(const struct stacks *stacks, pd_byte_writer *w, size_t start, size_t end) {
    const pd_time_axis *axis = &stacks->profile->axis;
    const pd_index_list *items = &stacks->spans;
    for (size_t i = start; i < end; i++) {
        if (i + LOOKAHEAD < items->count)
            pd_prefetch(&PD_AT(&axis->spans, PD_AT(items, i + LOOKAHEAD)));
        pd_span span = PD_AT(&axis->spans, PD_AT(items, i));
        write_span(w, stacks->leading_buckets + span.bucket,
                   (pd_weight){span.samples, span.period});
    }
}

/* A stack begins with the number of outer frames that it shares with the stack before it. A row of
 * a profile with no time axis stands as its own one span. */
static void put_stack(struct stacks *stacks, pd_out *out, uint32_t number) {
    const pd_page_frames *frames = stacks->frames;
    const pd_row *row = &PD_AT(&stacks->profile->rows, number);
    pd_location_list callers = pd_callers(stacks->profile, row->stack.callers);
    pd_location_list before = stacks->last_callers;
    stacks->last_callers = callers;
    size_t shared_frames = 0, new_frames = count_frames(frames, row->stack.leaf);
    for (; callers.count && before.count && PD_LAST(&callers) == PD_LAST(&before);
         callers.count--, before.count--)
        shared_frames += count_frames(frames, PD_LAST(&callers));
    for (size_t i = 0; i < callers.count; i++)
        new_frames += count_frames(frames, PD_AT(&callers, i));

    size_t start = stacks->spans_written, end = PD_AT(&stacks->span_ends, number);
    stacks->spans_written = end;
    size_t span_count = end > start ? end - start : 1;
    size_t numbers = NUMBERS_PER_STACK + new_frames + NUMBERS_PER_SPAN * span_count;
    pd_byte_writer w = pd_buffer_writer(out->cx, &stacks->encoded, numbers * PD_MAX_LEB128);
    if (!w.buffer) return;
    pd_write_uleb128(&w, stacks->first_event + row->event);
    pd_write_uleb128(&w, row->thread);
    pd_write_uleb128(&w, shared_frames);
    pd_write_uleb128(&w, new_frames);
    for (size_t i = callers.count; i-- > 0;) write_frames(frames, &w, PD_AT(&callers, i));
    write_frames(frames, &w, row->stack.leaf);
    pd_write_uleb128(&w, span_count);
    if (start == end) write_span(&w, 0, row->weight);
    write_spans(stacks, &w, start, end);
    pd_buffer_commit(&stacks->encoded, &w);
    pd_out_bytes(out, pd_buffer_bytes(&stacks->encoded));
    PD_CLEAR(&stacks->encoded);
}

static void fetch_ahead(const struct stacks *stacks, size_t place) {
    const pd_profile *profile = stacks->profile;
    uint32_t far = PD_AT(&stacks->rows, place + LOOKAHEAD);
    uint32_t near = PD_AT(&stacks->rows, place + CALLERS_LOOKAHEAD);
    pd_prefetch(&PD_AT(&profile->rows, far));
    pd_prefetch(&PD_AT(&stacks->span_ends, far));
    pd_prefetch(pd_callers(profile, PD_AT(&profile->rows, near).stack.callers).items);
}

void pd_page_put_stacks(pd_out *out, const pd_page_frames *frames, size_t first_event) {
    const pd_profile *profile = frames->profile;
    struct stacks stacks = {frames, profile, first_event,
                            .leading_buckets = pd_leading_buckets(&profile->axis)};
    if (!order_rows(&stacks) || !order_spans(&stacks)) return;
    for (size_t i = 0; i < profile->rows.count && !out->cx->stopped; i++) {
        if (i + LOOKAHEAD < profile->rows.count) fetch_ahead(&stacks, i);
        put_stack(&stacks, out, PD_AT(&stacks.rows, i));
    }
}
