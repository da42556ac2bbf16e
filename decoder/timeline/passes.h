/* Reads a recording again, for the records that an earlier pass had no memory to sort.
 *
 * The first pass uses the caller's reader, which alone gives the verdict and the totals. It also
 * notes the oldest time in each block of records. A later pass can then tell exactly what is still
 * to come, even in a file that has no rounds. */
#ifndef PD_TIMELINE_PASSES_H
#define PD_TIMELINE_PASSES_H

#include "reader/reader.h"
#include "timeline/clock.h"

enum { PD_RECORDS_PER_BLOCK = PD_OR_TINY(256, 4) };

typedef struct pd_passes {
    pd_reader *first_reader;
    pd_reader *reader; /* of this pass */
    uint64_t records_read, records_in_first_pass;
    uint64_t oldest_in_block;
    /* By block. After the first pass, each is the oldest time from that block to the end. */
    PD_VECTOR(uint64_t) oldest;

    /* The times that this pass takes, both included. Later ones are postponed to another pass. */
    uint64_t from, until;
    uint64_t oldest_postponed; /* UINT64_MAX if nothing was */
    bool is_partial;           /* some times are not taken */
} pd_passes;

static inline pd_passes pd_passes_over(pd_reader *reader) {
    return (pd_passes){.first_reader = reader,
                       .reader = reader,
                       .oldest_in_block = UINT64_MAX,
                       .until = UINT64_MAX,
                       .oldest_postponed = UINT64_MAX};
}

static inline bool pd_is_first_pass(const pd_passes *passes) {
    return passes->reader == passes->first_reader;
}

static inline void pd_passes_postpone(pd_passes *passes, uint64_t time) {
    passes->oldest_postponed = pd_min(passes->oldest_postponed, time);
}

/* Whether this pass takes a record with that time. A later record is noted as postponed. */
static inline bool pd_passes_take(pd_passes *passes, uint64_t time) {
    if (time > passes->until) pd_passes_postpone(passes, time);
    return time >= passes->from && time <= passes->until;
}

void pd_passes_end_block(pd_context *cx, pd_passes *passes);

/* For a later pass over a single file: no record older than this is still to come. */
uint64_t pd_passes_oldest_unread(const pd_passes *passes);

/* For a later pass: whether it has gone beyond what the first one read, as in a growing file. */
bool pd_passes_outran_first(const pd_passes *passes);

/* Ends this pass. It reports an input that has changed since the first. */
void pd_passes_end(pd_context *cx, pd_passes *passes, bool reached_end);

/* Starts another pass, once the last has been ended. False if there is no memory. */
PD_MUST_USE bool pd_passes_restart(pd_context *cx, pd_passes *passes);

#endif
