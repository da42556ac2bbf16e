/* Turns records into entries, and adds them to the queue. */
#ifndef PD_TIMELINE_INTAKE_H
#define PD_TIMELINE_INTAKE_H

#include "reader/reader.h"
#include "timeline/machine.h"
#include "timeline/off_cpu.h"
#include "timeline/queue.h"

/* How much of each sample's stack is wanted. Under precise sampling the sampled address and the
 * start of the callchain differ a little. */
typedef enum pd_depth {
    PD_DEPTH_ADDRESS,           /* the sampled address alone */
    PD_DEPTH_ADDRESS_AND_CHAIN, /* that, then the callchain: as in perf report */
    PD_DEPTH_CHAIN              /* the callchain, or else the address: as in perf script */
} pd_depth;

/* What the samples of a group have read from one member's counter, before any filter. */
typedef struct pd_counter_total {
    uint64_t samples; /* at which it had advanced */
    uint64_t count;
} pd_counter_total;

/* By event, up to the last whose counter was read. */
typedef PD_VECTOR(pd_counter_total) pd_counter_totals;

typedef struct pd_intake {
    pd_context *cx;
    const pd_reader *reader;
    pd_machine *machine;
    pd_depth depth;
    bool keeps_raw; /* of tracepoints */
    bool skips_unwinding;
    bool takes_switches;

    pd_callchain_store callchains;
    pd_queue queue;
    pd_entries ready; /* these go before anything in the queue */

    /* The times that this pass takes, both included. Later ones are postponed to another pass. */
    uint64_t wanted_from, wanted_until;
    uint64_t oldest_postponed; /* UINT64_MAX if nothing was */
    bool is_partial;           /* some times are not wanted */

    /* Queued samples whose chains will be looked up together. */
    size_t batch[PD_BATCH];
    pd_callchain_key keys[PD_BATCH];
    size_t batch_count, batch_size;
    uint8_t batch_words[PD_BATCH * 512];

    pd_buffer words;             /* for putting a chain together */
    pd_table counter_numbers;    /* by id, and by thread if each counts for itself */
    PD_VECTOR(uint64_t) counted; /* the last value of each counter */
    pd_counter_totals counter_totals;
    pd_known_threads known_threads;
} pd_intake;

/* Starts on the records of `reader`, and takes the times from `from` on: 0 in the first pass. */
void pd_intake_start_pass(pd_intake *intake, const pd_reader *reader, uint64_t from);

/* Drops the queued entries that are newer than `time`. If there are any, this pass ends there. */
void pd_intake_postpone_after(pd_intake *intake, uint64_t time);

static inline void pd_intake_note_postponed(pd_intake *intake, uint64_t time) {
    intake->oldest_postponed = pd_min(intake->oldest_postponed, time);
}

/* Records that do not bear on a profile are ignored. */
void pd_intake_record(pd_intake *intake, const pd_record *record);

/* Looks up the callchains of the current batch. Call it before the queue hands out any entry. */
void pd_intake_flush(pd_intake *intake);

/* Completes a deferred sample. It adds the user frames if `frames` has the sample's cookie;
 * `frames` may be NULL. */
void pd_intake_join(pd_intake *intake, pd_entry *sample, const pd_entry *frames);

/* Releases one sample's share of a payload. NULL is allowed. */
static inline void pd_payload_drop(pd_context *cx, pd_payload *payload) {
    if (payload && --payload->users == 0) pd_release(cx, payload);
}

#endif
