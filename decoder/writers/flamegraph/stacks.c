#include "writers/flamegraph/stacks.h"

enum { NUMBERS_PER_STACK = 5, NUMBERS_PER_ROW = 3 };

/* For rows that have the same callers. */
static int by_leaf_and_thread(const void *a, const void *b, void *context) {
    (void)context;
    const pd_row *x = a, *y = b;
    if (x->stack.leaf != y->stack.leaf) return pd_order(x->stack.leaf, y->stack.leaf);
    return x->event != y->event ? pd_order(x->event, y->event) : pd_order(x->thread, y->thread);
}

bool pd_page_sort_rows(pd_profile *profile) {
    for (size_t start = 0, end = 0; start < profile->rows.count; start = end) {
        pd_row *first = &PD_AT(&profile->rows, start);
        while (end < profile->rows.count &&
               PD_AT(&profile->rows, end).stack.callers == first->stack.callers)
            end++;
        if (end - start > 2 &&
            !pd_sort(profile->cx, first, end - start, sizeof *first, by_leaf_and_thread, NULL))
            return false;
    }
    return true;
}

struct stacks {
    const pd_page_frames *frames;
    size_t first_event;
    pd_location_list last_callers;
    pd_buffer encoded; /* one stack */
};

static uint32_t count_frames(const pd_page_frames *frames, uint32_t location) {
    return PD_AT(&frames->first, location + 1) - PD_AT(&frames->first, location);
}

static inline void write_frames(const pd_page_frames *frames, pd_byte_writer *w,
                                uint32_t location) {
    uint32_t end = PD_AT(&frames->first, location + 1);
    for (uint32_t at = PD_AT(&frames->first, location); at < end; at++)
        pd_write_uleb128(w, PD_AT(&frames->numbers, at));
}

/* Writes the rows from `start` up to `end` as one stack. It begins with the number of outer frames
 * that it shares with the stack before it. */
static void put_stack(struct stacks *stacks, pd_out *out, size_t start, size_t end) {
    const pd_page_frames *frames = stacks->frames;
    const pd_row *first = &PD_AT(&frames->profile->rows, start);
    pd_location_list callers = pd_callers(frames->profile, first->stack.callers);
    pd_location_list before = stacks->last_callers;
    stacks->last_callers = callers;
    size_t shared_frames = 0, new_frames = count_frames(frames, first->stack.leaf);
    for (; callers.count && before.count && PD_LAST(&callers) == PD_LAST(&before);
         callers.count--, before.count--)
        shared_frames += count_frames(frames, PD_LAST(&callers));
    for (size_t i = 0; i < callers.count; i++)
        new_frames += count_frames(frames, PD_AT(&callers, i));

    size_t numbers = NUMBERS_PER_STACK + new_frames + NUMBERS_PER_ROW * (end - start);
    pd_byte_writer w = pd_buffer_writer(out->cx, &stacks->encoded, numbers * PD_MAX_LEB128);
    if (!w.buffer) return;
    pd_write_uleb128(&w, stacks->first_event + first->event);
    pd_write_uleb128(&w, first->thread);
    pd_write_uleb128(&w, shared_frames);
    pd_write_uleb128(&w, new_frames);
    for (size_t i = callers.count; i-- > 0;) write_frames(frames, &w, PD_AT(&callers, i));
    write_frames(frames, &w, first->stack.leaf);
    pd_write_uleb128(&w, end - start);
    for (size_t i = start; i < end; i++) {
        const pd_row *row = &PD_AT(&frames->profile->rows, i);
        pd_write_uleb128(&w, frames->profile->bucket_count ? row->bucket : 0);
        pd_write_uleb128(&w, row->weight.samples);
        pd_write_uleb128(&w, row->weight.period);
    }
    pd_buffer_commit(&stacks->encoded, &w);
    pd_out_bytes(out, pd_buffer_bytes(&stacks->encoded));
    PD_CLEAR(&stacks->encoded);
}

static bool differ_only_in_time(const pd_row *a, const pd_row *b) {
    return a->stack.callers == b->stack.callers && by_leaf_and_thread(a, b, NULL) == 0;
}

void pd_page_put_stacks(pd_out *out, const pd_page_frames *frames, size_t first_event) {
    const pd_profile *profile = frames->profile;
    struct stacks stacks = {.frames = frames, .first_event = first_event};
    for (size_t start = 0, end = 0; start < profile->rows.count && !out->cx->stopped; start = end) {
        end++;
        while (end < profile->rows.count &&
               differ_only_in_time(&PD_AT(&profile->rows, start), &PD_AT(&profile->rows, end)))
            end++;
        put_stack(&stacks, out, start, end);
    }
}
