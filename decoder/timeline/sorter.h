/* Reads a recording, and gives its entries in time order, in bounded memory.
 *
 * Entries wait in the queue until nothing older can still come. In a file, perf's FINISHED_ROUND
 * records tell when that is. In a directory, the part that is furthest behind does.
 *
 * If the queue outgrows its capacity first, its newest entries are dropped, and a later pass over
 * the input picks them up. Only a stream, which cannot be read again, may have to give up order. */
#ifndef PD_TIMELINE_SORTER_H
#define PD_TIMELINE_SORTER_H

#include "timeline/parts.h"
#include "timeline/queueing.h"

/* Sees each record but the samples once, in file order. */
typedef struct pd_observer {
    void (*observe)(void *context, const pd_record *record);
    void *context;
} pd_observer;

typedef struct pd_sorter {
    pd_context *cx;
    pd_queueing *queueing;
    pd_observer observer;
    pd_passes *passes; /* those of `queueing` */
    pd_parts parts;
    bool in_parts; /* the main file has been read */
    bool pass_ended, ended;

    uint64_t capacity;     /* the most memory that the queue may keep alive */
    pd_clock round;        /* of the records of this round */
    uint64_t safe_time;    /* nothing older than this is still to come, once this round ends */
    uint64_t round_memory; /* without FINISHED_ROUND records, a round ends at this size */
    uint64_t records_at_drain;

    /* Entries leave the queue in batches, so that the cache misses on their callchains overlap. */
    pd_entry due[PD_BATCH];
    size_t next_due, due_count;

    size_t next_ready;            /* in queueing->ready */
    uint64_t last_time, top_time; /* of the last entry out of the queue, and the highest so far */
    bool overflowed;              /* a stream's entries had to leave the queue early */
} pd_sorter;

pd_sorter pd_sorter_over(pd_queueing *queueing, pd_observer observer);

/* Reads on, for when no entry is due. It may return before one is. Sets `ended` once the queue has
 * the last entry. */
void pd_sorter_read(pd_sorter *sorter);

/* Fills `due` from the queue. False if no entry is due. */
PD_MUST_USE bool pd_sorter_pop_batch(pd_sorter *sorter);

void pd_sorter_report_late_entry(const pd_sorter *sorter);

/* Hands out the next `count` entries of `due`. */
static inline void pd_sorter_pass(pd_sorter *sorter, size_t count) {
    uint64_t last_time = sorter->last_time, top_time = sorter->top_time;
    for (size_t i = sorter->next_due; i < sorter->next_due + count; i++) {
        if (PD_UNLIKELY(sorter->due[i].time < last_time)) pd_sorter_report_late_entry(sorter);
        last_time = sorter->due[i].time;
        top_time = pd_max(top_time, last_time);
    }
    sorter->last_time = last_time;
    sorter->top_time = top_time;
    sorter->next_due += count;
}

/* Copies out the next entry that is due. False if none is. */
static inline PD_MUST_USE bool pd_sorter_next(pd_sorter *sorter, pd_entry *entry) {
    pd_queueing *queueing = sorter->queueing;
    if (PD_UNLIKELY(queueing->ready.count)) {
        *entry = PD_AT(&queueing->ready, sorter->next_ready++);
        if (sorter->next_ready < queueing->ready.count) return true;
        sorter->next_ready = 0;
        PD_CLEAR(&queueing->ready);
        return true;
    }
    if (sorter->next_due == sorter->due_count && !pd_sorter_pop_batch(sorter)) return false;
    *entry = sorter->due[sorter->next_due];
    pd_sorter_pass(sorter, 1);
    return true;
}

#endif
