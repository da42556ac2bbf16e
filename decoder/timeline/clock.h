/* How far in time a series of records has come. A time counts only when two records in a row have
 * reached it, so one corrupt timestamp cannot push the clock into the future. */
#ifndef PD_TIMELINE_CLOCK_H
#define PD_TIMELINE_CLOCK_H

#include "common/checked.h"

typedef struct pd_clock {
    uint64_t reached;
    uint64_t previous; /* the time of the last record */
} pd_clock;

/* perf gives these two values to records that have no time. */
static inline bool pd_is_time(uint64_t time) {
    return time != 0 && time != UINT64_MAX;
}

static inline void pd_clock_note(pd_clock *clock, uint64_t time) {
    if (!pd_is_time(time)) return;
    clock->reached = pd_max(clock->reached, pd_min(clock->previous, time));
    clock->previous = time;
}

#endif
