/* Puts entries in time order; equal times keep the order in which they came.
 *
 * A recording is a series of sorted runs, one for each ring buffer in each round, so the queue
 * merges runs where they lie instead of sorting. It alternates between taking entries and, from
 * pd_queue_start_draining until pd_queue_pop gives NULL, handing them out. */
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

/* Returns the place in which to build the next entry, or NULL if there is no memory. */
static inline PD_MUST_USE pd_entry *pd_queue_next_slot(pd_context *cx, pd_queue *queue) {
    if (!PD_RESERVE(cx, &queue->entries, 1u)) return NULL;
    pd_entry *slot = queue->entries.items + queue->entries.count;
    pd_unpoison(slot, sizeof *slot);
    return slot;
}

/* Adds the entry that was built there. */
static inline void pd_queue_push(pd_queue *queue) {
    PD_ADD_UNSET(&queue->entries, 1);
    queue->memory += PD_LAST(&queue->entries).memory;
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

/* Copies out the next entry that is due, or returns NULL if none is. Otherwise it returns an entry
 * that will soon follow, so that the caller can prefetch its callchain. */
const pd_entry *pd_queue_pop(pd_queue *queue, pd_entry *entry);

#endif
