/* The counters of a leader-sampled group. Each sample reads them all, and a member's period is the
 * step that its counter has made since it was last read. */
#ifndef PD_TIMELINE_COUNTERS_H
#define PD_TIMELINE_COUNTERS_H

#include <perfdecode/record.h>

#include "base/table.h"

/* What the samples of a group have read from one member's counter, before any filter. */
typedef struct pd_counter_total {
    uint64_t samples; /* at which it had advanced */
    uint64_t count;
} pd_counter_total;

/* All zeros is a set that has never been read. */
typedef struct pd_counters {
    pd_table numbers; /* from a thread and an id to a place in `values` */
    PD_VECTOR(uint64_t) values;
    PD_VECTOR(pd_counter_total) totals; /* by event, up to the last whose counter was read */
} pd_counters;

/* An inherited counter has a value for each thread. For any other, `thread` is 0. */
uint64_t pd_counter_step(pd_context *cx, pd_counters *counters, pd_counter counter,
                         uint32_t thread);

void pd_counter_add_to_total(pd_context *cx, pd_counters *counters, uint32_t event, uint64_t step);

/* For reading the recording again. The totals stay. */
void pd_counters_rewind(pd_counters *counters);

#endif
