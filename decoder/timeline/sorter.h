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

    size_t next_ready;            /* in queueing->ready */
    uint64_t last_time, top_time; /* of the last entry out of the queue, and the highest so far */
    bool overflowed;              /* a stream's entries had to leave the queue early */
} pd_sorter;

pd_sorter pd_sorter_over(pd_queueing *queueing, pd_observer observer);

/* Reads on, for when no entry is due. It may return before one is. Sets `ended` once the queue has
 * the last entry. */
void pd_sorter_read(pd_sorter *sorter);

void pd_sorter_report_late_entry(const pd_sorter *sorter);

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
    const pd_entry *soon = pd_queue_pop(&queueing->queue, entry);
    if (!soon) return false;
    if (pd_has_callchain(soon))
        pd_prefetch(pd_callchain_at(&queueing->callchains, soon->as.sample.callers));
    if (PD_UNLIKELY(queueing->parts.raw) && pd_is_sample(soon))
        pd_payload_prefetch(soon->as.sample.payload);
    if (PD_UNLIKELY(entry->time < sorter->last_time)) pd_sorter_report_late_entry(sorter);
    sorter->last_time = entry->time;
    sorter->top_time = pd_max(sorter->top_time, entry->time);
    return true;
}

#endif
