/* When the samples of each row were taken, in equal steps of time that are called buckets.
 *
 * The axis is a log of spans beside the rows, so the rows are as few as without it. A recording's
 * length shows only at its end. So a bucket starts as one nanosecond, and is made longer whenever
 * there would be too many buckets, or too many spans; the spans so far are then merged in place.
 *
 * A wait counts in the bucket where it ends. If it began in an earlier one, the part before the
 * bucket's start is a span of its own, with no samples. Any range of buckets can be cut out of that
 * exactly, and a wait takes two spans at most, however long it is. */
#ifndef PD_PROFILE_TIME_AXIS_H
#define PD_PROFILE_TIME_AXIS_H

#include "base/vector.h"

typedef struct pd_span {
    uint32_t row;
    uint16_t bucket;  /* counted from pd_time_axis.start */
    uint16_t samples; /* if there are more, another span follows */
    uint64_t period;
} pd_span;

/* All zeros is an empty one. */
typedef struct pd_time_axis {
    uint64_t origin;        /* the time that a filter calls +0 */
    uint64_t start;         /* no sample is earlier; 0 until one has a time */
    uint64_t before, after; /* how far waits reach back from `start`, and samples on from it */
    uint64_t bucket_ns;
    PD_VECTOR(pd_span) spans;
    pd_index_list latest; /* by row: 1 + the index of its latest span that has samples, or 0 */
    uint16_t last_bucket; /* that has a span */
    uint32_t settled;     /* so many spans at the start of the log lie in earlier buckets */
} pd_time_axis;

typedef struct pd_axis_sample {
    uint32_t row;
    bool is_wait;  /* its period is the time that ends at `time` */
    uint64_t time; /* 0 if it has none. Such a sample goes into the bucket at `start` */
    uint64_t period;
} pd_axis_sample;

/* Set `start` before the first sample that has a time. All rows must be below `row_count`. */
void pd_time_axis_add(pd_context *cx, pd_time_axis *axis, const pd_axis_sample *samples,
                      size_t count, size_t row_count);

/* The buckets before `start`, which only waits reach into. */
uint64_t pd_leading_buckets(const pd_time_axis *axis);

/* With the leading ones. 0 if no sample has a time. */
uint64_t pd_bucket_count(const pd_time_axis *axis);

#endif
