/* Turns records into entries, and adds them to the queue. */
#ifndef PD_TIMELINE_QUEUEING_H
#define PD_TIMELINE_QUEUEING_H

#include "reader/reader.h"
#include "timeline/bpf_off_cpu.h"
#include "timeline/counters.h"
#include "timeline/extent.h"
#include "timeline/passes.h"
#include "timeline/processes.h"
#include "timeline/queue.h"

/* How much of each sample's stack is wanted. Under precise sampling the sampled address and the
 * start of the callchain differ a little. */
typedef enum pd_depth {
    PD_DEPTH_ADDRESS,           /* the sampled address alone */
    PD_DEPTH_ADDRESS_AND_CHAIN, /* that, then the callchain: as in perf report */
    PD_DEPTH_CHAIN              /* the callchain, or else the address: as in perf script */
} pd_depth;

/* What to keep of each sample. */
typedef struct pd_sample_parts {
    pd_depth depth;
    bool raw;    /* of tracepoints */
    bool record; /* all its bytes */
    bool skips_unwinding;
    bool branches; /* all its bytes, if it has a branch stack */
} pd_sample_parts;

typedef struct pd_queueing {
    pd_context *cx;
    pd_passes passes;
    pd_process_table *processes;
    pd_sample_parts parts;
    uint32_t shown_types; /* a bit for each type of record that becomes a PD_ENTRY_RECORD too */
    bool feeds_producers;
    pd_extent extent; /* followed only for producers */

    pd_callchain_store callchains;
    pd_recent_payloads recent_payloads;
    pd_queue queue;
    pd_entries ready; /* these go before anything in the queue */

    /* Queued samples whose chains will be looked up together. */
    size_t batch[PD_BATCH];
    pd_callchain_key keys[PD_BATCH];
    size_t batch_count, batch_size;
    uint8_t batch_words[PD_BATCH * 512];

    pd_buffer words; /* for putting a chain together */
    pd_counters counters;
    pd_known_threads known_threads;
} pd_queueing;

/* Drops the queued entries that are newer than `time`. If there are any, this pass ends there. */
void pd_queueing_postpone_after(pd_queueing *queueing, uint64_t time);

/* Records that do not bear on a profile are ignored. */
void pd_queueing_record(pd_queueing *queueing, const pd_record *record);

/* Whether pd_queueing_batch can do all that pd_queueing_record would. */
static inline bool pd_queueing_takes_batches(const pd_queueing *queueing) {
    return !queueing->parts.record && !queueing->passes.is_partial;
}

/* A fast path for pd_queueing_record. It stops when the queue's memory has reached `full`, or at a
 * sample that has no place in time, and lowers the batch's count to those that it has queued. */
void pd_queueing_batch(pd_queueing *queueing, pd_sample_batch *batch, uint64_t full);

/* Looks up the callchains that wait in `keys`. Call it before the queue hands out any entry. */
void pd_queueing_flush(pd_queueing *queueing);

/* Makes a deferred sample a late one. It adds the user frames if `frames` has the sample's cookie;
 * `frames` may be NULL. */
void pd_queueing_join(pd_queueing *queueing, pd_entry *sample, const pd_entry *frames);

#endif
