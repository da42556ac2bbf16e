/* A recording's samples in time order, each with the thread and the maps of its moment. */
#ifndef PD_TIMELINE_TIMELINE_H
#define PD_TIMELINE_TIMELINE_H

#include "timeline/filter.h"
#include "timeline/intake.h"

typedef struct pd_timeline_options {
    const pd_filter *filter;
    pd_depth depth;
    bool keeps_raw; /* of tracepoints */
    /* Sees all records but samples, as they are read. */
    void (*observe)(void *context, const pd_record *record);
    void *context;
} pd_timeline_options;

/* It lasts until the next pd_timeline_next. */
typedef struct pd_moment {
    pd_entry entry;    /* a PD_ENTRY_SAMPLE */
    uint32_t identity; /* in pd_machine.identities */
    const pd_space *space;
    pd_chain *callers; /* or NULL */
} pd_moment;

struct pd_part_clock {
    uint32_t part;
    uint64_t time; /* the highest read from it */
};

typedef struct pd_timeline {
    pd_context *cx;
    pd_reader *reader;
    pd_timeline_options options;
    pd_machine machine;
    pd_intake intake;
    pd_sample_filter filter;

    pd_moment moment;
    pd_payload *lent;  /* to the caller, with the moment */
    size_t next_ready; /* in intake.ready */
    uint64_t room;     /* the weight that may be queued, and the weight that may wait for frames */
    uint64_t waiting;
    size_t chain_room; /* words that the chains may take before the unused ones are dropped */

    uint64_t safe_time; /* nothing older than this is still to come, once this round ends */
    bool overflowed;    /* the queue ran out of room before a round ended */
    uint64_t latest;    /* the time of the last entry out of the queue */
    bool ended;

    /* Of a directory, once its main file has been read. */
    PD_VECTOR(struct pd_part_clock) parts;
    uint64_t round_weight; /* the queue's weight at which the parts' next round ends */
    bool merging;
} pd_timeline;

/* `timeline` must not move afterwards. False if there is no memory. */
bool pd_timeline_open(pd_timeline *timeline, pd_context *cx, pd_reader *reader,
                      const pd_timeline_options *options);

/* The next sample that passes the filter. NULL at the end, or once the run has been stopped. */
const pd_moment *pd_timeline_next(pd_timeline *timeline);

/* Frees what only reading needs. The machine's names, identities and images stay. */
void pd_timeline_shrink(pd_timeline *timeline);

#endif
