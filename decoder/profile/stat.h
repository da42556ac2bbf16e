/* The counts in a recording by `perf stat record`, which has no samples. */
#ifndef PD_PROFILE_STAT_H
#define PD_PROFILE_STAT_H

#include <perfdecode/reader.h>

#include "base/table.h"

/* A counter's value, and the nanoseconds for which it was enabled and really counting. */
typedef struct pd_stat_reading {
    uint64_t value, enabled, running;
} pd_stat_reading;

typedef struct pd_stat_event {
    bool was_read;
    pd_stat_reading sum; /* over its CPUs and threads */
    /* Some events count in a unit, such as "Joules": their count times `scale` gives that. */
    pd_bytes unit;
    double scale;
} pd_stat_event;

/* All zeros is an empty one. */
typedef struct pd_stat {
    PD_VECTOR(pd_stat_event) events; /* numbered as in the recording, up to the last that was met */
    PD_VECTOR(pd_stat_reading) latest;
    pd_table counter_numbers; /* from an event, a CPU and a thread to a place in `latest` */
} pd_stat;

/* Takes in STAT and EVENT_UPDATE records, and ignores others. */
void pd_stat_take_record(pd_context *cx, pd_stat *stat, const pd_reader *reader,
                         const pd_record *record);

/* NULL if the recording has no count for this event. */
const pd_stat_event *pd_stat_of(const pd_stat *stat, uint32_t event);

/* A counter that had to share the hardware ran only part of the time. As perf stat does, this
 * estimates its count for the whole time. */
uint64_t pd_scaled_count(pd_stat_reading reading);

#endif
