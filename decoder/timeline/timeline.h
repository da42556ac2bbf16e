/* Gives a recording's samples in time order, each with the thread name and the maps that held at
 * its time. */
#ifndef PD_TIMELINE_TIMELINE_H
#define PD_TIMELINE_TIMELINE_H

#include "timeline/filter.h"
#include "timeline/sorter.h"
#include "timeline/waits.h"

typedef struct pd_timeline_options {
    const pd_filter *filter;
    pd_depth depth;
    bool keeps_raw; /* of tracepoints */
    pd_observer observer;
    bool skips_unwinding;
    bool adds_waits; /* beside the samples, if the recording has their stacks */
} pd_timeline_options;

/* A sample with its thread and its maps. It lasts until the next pd_timeline_next. */
typedef struct pd_timed_sample {
    pd_entry entry;        /* a PD_ENTRY_SAMPLE */
    uint32_t named_thread; /* in pd_machine.named_threads */
    pd_address_space *space;
    pd_callchain *callers; /* or NULL */
    bool is_wait;          /* its period is nanoseconds off the CPU, whatever its event says */
} pd_timed_sample;

typedef struct pd_timeline {
    pd_context *cx;
    pd_reader *reader;
    pd_machine machine;
    pd_intake intake;
    pd_sorter sorter;
    pd_sample_filter filter;
    pd_waits waits;

    pd_timed_sample timed;
    pd_payload *current_payload;    /* of the sample that the caller has */
    uint64_t waiting, most_waiting; /* the memory of the deferred samples */
    size_t compact_at; /* words that the chains may take before the unused ones are dropped */
} pd_timeline;

/* `timeline` must not move afterwards. False if there is no memory. */
PD_MUST_USE bool pd_timeline_open(pd_timeline *timeline, pd_context *cx, pd_reader *reader,
                                  const pd_timeline_options *options);

/* The next sample that passes the filter. NULL at the end, or once the run has been stopped. */
const pd_timed_sample *pd_timeline_next(pd_timeline *timeline);

/* After the last sample: warns of those that were left out, and of waits with no stack. */
void pd_timeline_report(pd_timeline *timeline);

/* Frees what only reading needs. The machine's names, named threads and images stay. */
void pd_timeline_shrink(pd_timeline *timeline);

#endif
