/* Chooses which part of a directory to read next.
 *
 * Each part is one ring buffer, nearly in time order, so reading always from the one that is
 * furthest behind keeps few records waiting. That needs every part open at once. If their zstd
 * windows would not fit in memory together, the parts are read one after another instead. */
#ifndef PD_TIMELINE_PARTS_H
#define PD_TIMELINE_PARTS_H

#include "reader/reader.h"
#include "timeline/clock.h"

typedef struct pd_part {
    uint32_t index; /* for pd_next_in_part */
    bool started;
    pd_clock clock;
} pd_part;

typedef struct pd_parts {
    PD_VECTOR(pd_part) unfinished;
    size_t unstarted;
    uint64_t buffer_bytes; /* held by the parts that are open together */
    bool one_by_one;
} pd_parts;

/* Lists the parts after the main file. False if there is no memory. */
PD_MUST_USE bool pd_parts_open(pd_context *cx, pd_parts *parts, const pd_reader *reader);

/* The part whose turn it is, or NULL when all have ended. */
pd_part *pd_parts_choose(const pd_parts *parts);

/* The part's next record. At its end this gives NULL, and `part` is no longer valid. */
const pd_record *pd_parts_read(pd_context *cx, pd_parts *parts, pd_part *part, pd_reader *reader);

#endif
