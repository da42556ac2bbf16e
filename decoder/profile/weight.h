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

/* The longest of some samples that measure spans of time. All zeros stands for none. */
typedef struct pd_longest {
    uint64_t length, start;
} pd_longest;

/* Of two that are equally long, the earlier stays. */
static inline void pd_longest_add(pd_longest *longest, pd_longest other) {
    bool is_earlier = !longest->start || other.start < longest->start;
    if (other.length > longest->length || (other.length == longest->length && is_earlier))
        *longest = other;
}

#endif
