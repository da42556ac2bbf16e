#include "timeline/queue.h"

enum { FAR_AHEAD = 32 };

static bool comes_before(const struct pd_run_head *a, const struct pd_run_head *b) {
    return a->time < b->time || (a->time == b->time && a->next < b->next);
}

/* Puts `head` into the heap's hole at `at`, or below it. This runs for every entry, so it indexes
 * the heap directly: the loop's own condition keeps each child below the count. */
static inline void sift_down(pd_queue *queue, size_t at, struct pd_run_head head) {
    struct pd_run_head *heads = queue->heads.items;
    for (size_t child; (child = 2 * at + 1) < queue->heads.count; at = child) {
        child += child + 1 < queue->heads.count && comes_before(&heads[child + 1], &heads[child]);
        if (comes_before(&head, &heads[child])) break;
        heads[at] = heads[child];
    }
    heads[at] = head;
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

static bool find_new_runs(pd_context *cx, pd_queue *queue) {
    const pd_entries entries = queue->entries;
    for (uint32_t start = queue->runs.count ? PD_LAST(&queue->runs).end : 0, end;
         start < entries.count; start = end) {
        end = start + 1;
        while (end < entries.count && PD_AT(&entries, end).time >= PD_AT(&entries, end - 1).time)
            end++;
        if (!PD_APPEND(cx, &queue->runs, ((struct pd_sorted_run){start, end}))) return false;
    }
    return true;
}

void pd_queue_start_draining(pd_context *cx, pd_queue *queue, uint64_t until, uint64_t keep) {
    queue->until = until;
    queue->keep = keep;
    if (!find_new_runs(cx, queue) || !PD_RESERVE(cx, &queue->heads, queue->runs.count)) return;
    for (uint32_t run = 0; run < queue->runs.count; run++) {
        uint32_t next = PD_AT(&queue->runs, run).next;
        PD_APPEND_RESERVED(&queue->heads,
                           ((struct pd_run_head){PD_AT(&queue->entries, next).time, next, run}));
    }
    for (size_t i = queue->heads.count / 2; i-- > 0;) sift_down(queue, i, PD_AT(&queue->heads, i));
}

/* Moves what is left of each run to the front, and ends the handing out. */
static void close_gaps(pd_queue *queue) {
    uint32_t entries = 0, runs = 0;
    for (size_t i = 0; i < queue->runs.count; i++) {
        struct pd_sorted_run run = PD_AT(&queue->runs, i);
        uint32_t size = run.end - run.next;
        if (!size) continue;
        if (run.next != entries)
            memmove(&PD_AT(&queue->entries, entries), &PD_AT(&queue->entries, run.next),
                    size * sizeof(pd_entry));
        PD_AT(&queue->runs, runs++) = (struct pd_sorted_run){entries, entries + size};
        entries += size;
    }
    PD_TRUNCATE(&queue->entries, entries);
    PD_TRUNCATE(&queue->runs, runs);
    PD_CLEAR(&queue->heads);
}

size_t pd_queue_pop(pd_queue *queue, pd_entry *restrict entries, size_t most) {
    pd_queue copy = *queue; /* which can stay in registers */
    size_t count = 0;
    while (count < most && copy.heads.count) {
        struct pd_run_head head = PD_AT(&copy.heads, 0);
        if (head.time > copy.until && copy.memory <= copy.keep) break;
        struct pd_sorted_run *run = &PD_AT(&copy.runs, head.run);
        const pd_entry *first = &PD_AT(&copy.entries, head.next);
        run->next = ++head.next;
        entries[count++] = *first;
        copy.memory -= first->memory;

        uint32_t left = run->end - head.next;
        pd_prefetch_ahead(first, FAR_AHEAD * sizeof *first);
        if (left)
            head.time = first[1].time;
        else
            head = PD_POP(&copy.heads);
        if (copy.heads.count) sift_down(&copy, 0, head);
    }
    bool was_draining = queue->heads.count;
    *queue = copy;
    if (was_draining && (count < most || !queue->heads.count)) close_gaps(queue);
    return count;
}
