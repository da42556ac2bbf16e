/* diff's statistics for a workload. They follow docs/comparing.md and the paragraphs that open
 * queries/scale.c and queries/noise.c, so a deliberate change of the method must be made here too.
 */
#ifndef TESTS_SUPPORT_MODEL_STATISTICS_H
#define TESTS_SUPPORT_MODEL_STATISTICS_H

#include "support/model/workload.h"

/* Sums over samples: of 1, of the weight, of its logarithm, and of the squares of those two. */
typedef struct model_sums {
    double count, weight, squares, logs, squared_logs;
} model_sums;

void model_add_samples(model_sums *sums, uint64_t count, uint64_t weight_of_each);

/* All members but the last are those of a pair in the flame graph's data. */
typedef struct model_noise {
    double scale, scale_variance, period_ratio, threshold, drift, least_change;
    bool of_waits;
    bool is_uncertain; /* the vote was so close that rounding may decide it */
} model_noise;

/* `w` has been through workload_compare. */
model_noise model_noise_of(const model_workload *w, size_t event, bool by_samples);

/* 1 if it grew, -1 if it shrank, and else 0. */
int model_trend(const model_noise *noise, const model_sums sides[MODEL_SIDES]);

static inline double model_distance(double a, double b) {
    return a > b ? a - b : b - a;
}

static inline double model_most(double a, double b) {
    return a > b ? a : b;
}

#endif
