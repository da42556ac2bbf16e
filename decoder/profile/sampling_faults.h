/* Faults of the sampling itself, which make the shares of a well-formed recording wrong. */
#ifndef PD_PROFILE_SAMPLING_FAULTS_H
#define PD_PROFILE_SAMPLING_FAULTS_H

#include "profile/model.h"

/* One event's samples, by the highest bit of their period. */
typedef struct pd_period_histogram {
    pd_weight bins[64];
} pd_period_histogram;

/* Start one with `cx` alone. */
typedef struct pd_sampling {
    pd_context *cx;
    PD_VECTOR(pd_period_histogram *)
    periods; /* by the timeline's events; NULL for one without samples */
    pd_table number_of_stream;
    PD_VECTOR(uint64_t) throttled_since; /* by that number; 0 while the stream runs */
    uint64_t throttles, throttled_time;
} pd_sampling;

/* Takes in THROTTLE and UNTHROTTLE records, and ignores others. */
void pd_note_throttling(pd_sampling *sampling, const pd_reader *reader, const pd_record *record);

PD_MUST_USE bool pd_add_period_histogram(pd_sampling *sampling, uint32_t event);

static inline void pd_note_period(pd_sampling *sampling, uint32_t event, uint64_t period) {
    if (PD_UNLIKELY(event >= sampling->periods.count || !PD_AT(&sampling->periods, event)) &&
        !pd_add_period_histogram(sampling, event))
        return;
    pd_weight_add(&PD_AT(&sampling->periods, event)->bins[63 - __builtin_clzll(period | 1)],
                  (pd_weight){1, period});
}

/* Warns if the kernel throttled the sampling, or if a few absurd periods rule an event. */
void pd_report_sampling_faults(const pd_sampling *sampling, const pd_reader *reader,
                               const pd_profile *profile);

#endif
