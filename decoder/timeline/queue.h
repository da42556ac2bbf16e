/* Puts entries in time order; equal times keep the order in which they came.
 *
 * A recording is a series of sorted runs, one for each ring buffer in each round, so the queue
 * merges runs where they lie instead of sorting. It alternates between taking entries and, from
 * pd_queue_start_draining until pd_queue_pop gives none, handing them out. */
#ifndef PD_TIMELINE_QUEUE_H
#define PD_TIMELINE_QUEUE_H

#include "timeline/entry.h"

/* The entries from `next` up to `end`, which are in time order. */
struct pd_sorted_run {
    uint32_t next, end;
};

struct pd_run_head {
    uint64_t time; /* of the run's next entry */
    uint32_t next, run;
};

/* All zeros is an empty queue. */
typedef struct pd_queue {
    pd_entries entries;
    uint64_t memory; /* that the entries keep alive */

    PD_VECTOR(struct pd_sorted_run)
    runs;                                /* in the order of the entries; the newest have none yet */
    PD_VECTOR(struct pd_run_head) heads; /* a heap, while entries are handed out */
    uint64_t until, keep;
} pd_queue;

/* Returns the place in which to build the next entries, or NULL if there is no memory. */
static inline PD_MUST_USE pd_entry *pd_queue_next_slots(pd_context *cx, pd_queue *queue,
                                                        size_t count) {
    if (!PD_RESERVE(cx, &queue->entries, count)) return NULL;
    pd_entry *slots = queue->entries.items + queue->entries.count;
    pd_unpoison(slots, count * sizeof *slots);
    return slots;
}

/* Adds the entries that were built there. */
static inline void pd_queue_push(pd_queue *queue, size_t count) {
    uint64_t memory = 0;
    for (size_t i = PD_ADD_UNSET(&queue->entries, count); i < queue->entries.count; i++)
        memory += PD_AT(&queue->entries, i).memory;
    queue->memory += memory;
}

/* Call it after removing entries by any other means. */
static inline void pd_queue_forget_runs(pd_queue *queue) {
    PD_CLEAR(&queue->runs);
}

/* A time that about half of the entries have reached. The queue must not be empty. */
uint64_t pd_queue_median_time(const pd_queue *queue);

/* Starts to hand out all entries up to time `until`, and as many more as it takes to bring `memory`
 * down to `keep`. */
void pd_queue_start_draining(pd_context *cx, pd_queue *queue, uint64_t until, uint64_t keep);

/* Copies out up to `most` of the entries that are due. Returns how many; 0 once none is. */
size_t pd_queue_pop(pd_queue *queue, pd_entry *entries, size_t most);

#endif
