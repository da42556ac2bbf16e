/* What samples add up to. */
#ifndef PD_PROFILE_WEIGHT_H
#define PD_PROFILE_WEIGHT_H

#include <perfdecode/job.h>

#include "common/checked.h"

typedef struct pd_weight {
    uint64_t samples, period;
} pd_weight;

static inline void pd_weight_add(pd_weight *sum, pd_weight more) {
    sum->samples += more.samples;
    sum->period = pd_add_capped(sum->period, more.period);
}

static inline uint64_t pd_weigh(const pd_job *job, pd_weight weight) {
    return job->weigh_by_samples ? weight.samples : weight.period;
}

static inline const char *pd_weight_name(const pd_job *job) {
    return job->weigh_by_samples ? "samples" : "period";
}

#endif
