/* Whether chance alone could explain a difference between two recordings. */
#ifndef PD_QUERIES_NOISE_H
#define PD_QUERIES_NOISE_H

#include "common/checked.h"

/* `before` and `after` are one function's shares, from 0 to 1, of recordings with so many samples.
 *
 * A real change is at least 4.5 standard errors, so that none of a profile's thousands of functions
 * shows one by chance. With millions of samples even the drift between two runs would be that, so
 * it must also be a tenth of the share, or 3 points. */
static inline bool pd_is_noise(double before, uint64_t samples_before, double after,
                               uint64_t samples_after) {
    if (!samples_before || !samples_after) return true;
    double m = (double)samples_before, n = (double)samples_after;
    double larger = before > after ? before : after, change = 2 * larger - before - after;
    double pooled = (before * m + after * n) / (m + n);
    double variance = pooled * (1 - pooled) * (1 / m + 1 / n);
    /* The pooled variance is far too small if the function has a large share of a short recording,
     * and almost none of a long one. */
    double unpooled = before * (1 - before) / m + after * (1 - after) / n;
    if (unpooled > variance) variance = unpooled;
    return change * change <= 4.5 * 4.5 * variance || (change < larger / 10 && change < 0.03);
}

#endif
