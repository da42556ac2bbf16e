#include "writers/flamegraph/stacks.h"

enum { NUMBERS_PER_STACK = 5, NUMBERS_PER_SPAN = 3 };

/* Rows and spans are read in another order than they lie in, so each is fetched this far ahead. */
enum { LOOKAHEAD = 16 };

/* The indexes of a vector's items, ordered by a key of theirs. Those of key K are in `items` from
 * `first[K]` up to `first[K + 1]`. */
struct ordering {
    pd_index_list items, first;
};

struct stacks {
    const pd_page_frames *frames;
    const pd_profile *profile;
    size_t first_event;
    uint64_t leading_buckets;
    struct ordering rows;  /* by their callers, since such rows share most frames */
    pd_index_list places;  /* of each row in that order */
    struct ordering spans; /* by the places of their rows */
    pd_location_list last_callers;
    pd_buffer encoded; /* one stack */
};

typedef uint32_t key_of_item(const struct stacks *stacks, size_t index);

static uint32_t callers_of_row(const struct stacks *stacks, size_t index) {
    return PD_AT(&stacks->profile->rows, index).stack.callers;
}

static uint32_t place_of_span(const struct stacks *stacks, size_t index) {
    return PD_AT(&stacks->places, PD_AT(&stacks->profile->axis.spans, index).row);
}

/* A counting sort. False if there is no memory. */
static inline bool order(const struct stacks *stacks, size_t count, size_t key_count,
                         key_of_item *key_of, struct ordering *ordering) {
    pd_context *cx = stacks->profile->cx;
    pd_index_list *first = &ordering->first;
    if (!PD_EXTEND(cx, first, key_count + 1) || !PD_EXTEND(cx, &ordering->items, count))
        return false;
    for (size_t i = 0; i < count; i++) PD_AT(first, key_of(stacks, i))++;
    for (size_t key = 1; key <= key_count; key++) PD_AT(first, key) += PD_AT(first, key - 1);
    for (size_t i = count; i--;) {
        uint32_t place = --PD_AT(first, key_of(stacks, i));
        PD_AT(&ordering->items, place) = (uint32_t)i;
    }
    return true;
}

static bool order_rows_and_spans(struct stacks *stacks) {
    const pd_profile *profile = stacks->profile;
    size_t rows = profile->rows.count;
    if (!order(stacks, rows, profile->caller_lists.strings.count, callers_of_row, &stacks->rows) ||
        !PD_EXTEND(profile->cx, &stacks->places, rows))
        return false;
    for (uint32_t i = 0; i < rows; i++) PD_AT(&stacks->places, PD_AT(&stacks->rows.items, i)) = i;
    return order(stacks, profile->axis.spans.count, rows, place_of_span, &stacks->spans);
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

static void write_span(pd_byte_writer *w, uint64_t bucket, pd_weight weight) {
    pd_write_uleb128(w, bucket);
    pd_write_uleb128(w, weight.samples);
    pd_write_uleb128(w, weight.period);
}

static void write_spans(const struct stacks *stacks, pd_byte_writer *w, size_t start, size_t end) {
    const pd_time_axis *axis = &stacks->profile->axis;
    const pd_index_list *items = &stacks->spans.items;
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
static void put_stack(struct stacks *stacks, pd_out *out, size_t place) {
    const pd_page_frames *frames = stacks->frames;
    const pd_row *row = &PD_AT(&stacks->profile->rows, PD_AT(&stacks->rows.items, place));
    pd_location_list callers = pd_callers(stacks->profile, row->stack.callers);
    pd_location_list before = stacks->last_callers;
    stacks->last_callers = callers;
    size_t shared_frames = 0, new_frames = count_frames(frames, row->stack.leaf);
    for (; callers.count && before.count && PD_LAST(&callers) == PD_LAST(&before);
         callers.count--, before.count--)
        shared_frames += count_frames(frames, PD_LAST(&callers));
    for (size_t i = 0; i < callers.count; i++)
        new_frames += count_frames(frames, PD_AT(&callers, i));

    size_t start = PD_AT(&stacks->spans.first, place), end = PD_AT(&stacks->spans.first, place + 1);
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

void pd_page_put_stacks(pd_out *out, const pd_page_frames *frames, size_t first_event) {
    const pd_profile *profile = frames->profile;
    struct stacks stacks = {frames, profile, first_event,
                            .leading_buckets = pd_leading_buckets(&profile->axis)};
    if (!order_rows_and_spans(&stacks)) return;
    for (size_t i = 0; i < profile->rows.count && !out->cx->stopped; i++) {
        if (i + LOOKAHEAD < profile->rows.count)
            pd_prefetch(&PD_AT(&profile->rows, PD_AT(&stacks.rows.items, i + LOOKAHEAD)));
        put_stack(&stacks, out, i);
    }
}
