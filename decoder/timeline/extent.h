/* When a recording starts and ends, found so that a corrupt timestamp moves neither.
 *
 * The records of one ring buffer are written in time order, so each time is checked by the records
 * beside it: of two in a row, only the earlier can move the end, and only the later can move the
 * start. That leaves out a buffer's first and last record, which nothing checks. They count too,
 * unless they lie far outside all the rest. */
#ifndef PD_TIMELINE_EXTENT_H
#define PD_TIMELINE_EXTENT_H

#include <perfdecode/record.h>

typedef struct pd_interval {
    uint64_t start, end;
} pd_interval;

/* All zeros has seen no record. */
typedef struct pd_extent {
    pd_interval
        checked; /* zeros until a buffer has two records. Its end may lie before its start */
    /* Buffers that share a slot count as one, which can only leave out their outermost records. */
    struct {
        uint64_t first, last;
    } buffers[256];
} pd_extent;

/* Call it for each record once, in file order. */
void pd_extent_note(pd_extent *extent, const pd_sample_id *record);

/* From the first time to the last, of the records so far; zeros if none has a time. */
pd_interval pd_extent_span(const pd_extent *extent);

/* Whether a record's time lies so far outside its buffer's that it must be corrupt. */
bool pd_is_stray_time(const pd_extent *extent, uint64_t time);

#endif
