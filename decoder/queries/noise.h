/* Whether chance alone could explain a difference between two recordings. The flame graph page has
 * a twin of pd_trend_of, in web/shared/. */
#ifndef PD_QUERIES_NOISE_H
#define PD_QUERIES_NOISE_H

#include "profile/model.h"

enum { PD_BEFORE, PD_AFTER, PD_SIDES };

static inline double pd_smaller(double a, double b) {
    return a < b ? a : b;
}

static inline double pd_larger(double a, double b) {
    return a > b ? a : b;
}

/* Of a finite number. It is exact at the powers of two from 1 up, and a straight line between. */
double pd_rough_log2(double number);

/* Whether the weights of a profile that has samples are nanoseconds. */
static inline bool pd_weighs_time(const pd_profile *profile) {
    return pd_shown_event(profile)->counts_time && !profile->weighs_by_samples;
}

/* Some samples of one recording. */
typedef struct pd_amount {
    double weight, samples;
    double squares;            /* the sum of the samples' squared weights */
    double logs, squared_logs; /* the sums of their weights' logarithms to base 2 */
} pd_amount;

void pd_amount_add(pd_amount *sum, pd_amount more);

/* For samples of nearly equal weight, such as those that agree in the key `magnitude`. */
pd_amount pd_amount_of(const pd_profile *profile, pd_weight alike);

/* How two recordings differ where their program did not change. */
typedef struct pd_noise {
    double scale;          /* the ratio of the later weight to the earlier one */
    double scale_variance; /* for one function, relative to the square. 0 if there is no scale */
    double period_ratio;   /* the same ratio for one sample, which is 1 at equal sampling rates */
    double threshold;      /* a change exceeds so many standard errors, squared, */
    double drift;          /* and this factor, */
    double least_change;   /* and this weight */
    bool of_waits;         /* a sample weighs the nanoseconds of one wait */
} pd_noise;

typedef enum pd_trend { PD_SAME, PD_GREW, PD_SHRANK } pd_trend;

pd_trend pd_trend_of(const pd_noise *noise, pd_amount before, pd_amount after);

/* The same question for a share, from 0 to 1, of recordings with so many samples. A share also
 * changes when other functions do, so this gives only the key `noise` of diff's JSON. */
bool pd_share_is_noise(double before, uint64_t samples_before, double after,
                       uint64_t samples_after);

#endif
