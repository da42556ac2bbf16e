#include "timeline/queue.h"

enum { LOOKAHEAD = 8, FAR_AHEAD = 32 };

static bool comes_before(const struct pd_sorted_run *a, const struct pd_sorted_run *b) {
    return a->time < b->time || (a->time == b->time && a->next < b->next);
}

/* Puts `run` into the heap's hole at `at`, or below it. This runs for every entry, so it indexes
 * the heap directly: the loop's own condition keeps each child below the count. */
static inline void sift_down(pd_queue *queue, size_t at, struct pd_sorted_run run) {
    struct pd_sorted_run *runs = queue->runs.items;
    for (size_t child; (child = 2 * at + 1) < queue->runs.count; at = child) {
        child += child + 1 < queue->runs.count && comes_before(&runs[child + 1], &runs[child]);
        if (comes_before(&run, &runs[child])) break;
        runs[at] = runs[child];
    }
    runs[at] = run;
}

uint64_t pd_queue_median_time(const pd_queue *queue) {
    enum { PICKS = 63 };
    uint64_t sorted[PICKS];
    for (size_t i = 0; i < PICKS; i++) {
        uint64_t time = PD_AT(&queue->entries, (uint64_t)queue->entries.count * i / PICKS).time;
        size_t at = i;
        for (; at > 0 && sorted[at - 1] > time; at--) sorted[at] = sorted[at - 1];
        sorted[at] = time;
    }
    return sorted[PICKS / 2];
}

void pd_queue_release(pd_context *cx, pd_queue *queue, uint64_t until, uint64_t keep) {
    queue->until = until;
    queue->keep = keep;
    for (uint32_t start = 0, end; start < queue->entries.count; start = end) {
        end = start + 1;
        while (end < queue->entries.count &&
               PD_AT(&queue->entries, end).time >= PD_AT(&queue->entries, end - 1).time)
            end++;
        struct pd_sorted_run run = {PD_AT(&queue->entries, start).time, start, end};
        if (!PD_APPEND(cx, &queue->runs, run)) return;
    }
    for (size_t i = queue->runs.count / 2; i-- > 0;) sift_down(queue, i, PD_AT(&queue->runs, i));
}

static void close_gaps(pd_queue *queue) {
    size_t kept = 0;
    for (size_t i = 0; i < queue->entries.count; i++)
        if (PD_AT(&queue->entries, i).kind != PD_ENTRY_DELIVERED)
            PD_AT(&queue->entries, kept++) = PD_AT(&queue->entries, i);
    queue->entries.count = kept;
    queue->runs.count = 0;
}

const pd_entry *pd_queue_pop(pd_queue *queue, pd_entry *entry) {
    if (!queue->runs.count) return NULL;
    struct pd_sorted_run run = PD_AT(&queue->runs, 0);
    if (run.time > queue->until && queue->memory <= queue->keep) {
        close_gaps(queue);
        return NULL;
    }
    pd_entry *first = &PD_AT(&queue->entries, run.next++);
    *entry = *first;
    first->kind = PD_ENTRY_DELIVERED;
    queue->memory -= entry->memory;

    const pd_entry *soon = first + pd_min(LOOKAHEAD, run.end - run.next);
    pd_prefetch(first + pd_min(FAR_AHEAD, run.end - run.next));
    if (run.next < run.end)
        run.time = first[1].time;
    else
        run = PD_POP(&queue->runs);
    sift_down(queue, 0, run);
    if (!queue->runs.count) queue->entries.count = 0;
    return soon;
}
