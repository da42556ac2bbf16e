/* The weight of some samples: their number, and the sum of their periods. */
#ifndef PD_PROFILE_WEIGHT_H
#define PD_PROFILE_WEIGHT_H

#include "common/checked.h"

typedef struct pd_weight {
    uint64_t samples, period;
} pd_weight;

static inline void pd_weight_add(pd_weight *sum, pd_weight more) {
    sum->samples += more.samples;
    sum->period = pd_add_capped(sum->period, more.period);
}

#endif
