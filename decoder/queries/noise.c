/* The earlier weight times the scale is what the later one should be. A difference from that must
 * pass three tests to count as a trend.
 *
 * It must exceed the drift, because a busy machine slows some functions more than others, and no
 * number of samples averages that out. It must exceed the least change, because one interrupt or
 * page fault can put a burst of samples into a small function. And it must exceed the sampling
 * error. Samples arrive about as in a Poisson process, so the variance of a weight is the sum of
 * its samples' squared weights. That holds for periods that vary, and makes one huge sample count
 * as the single observation that it is.
 *
 * Waits are measured and not sampled, so ten waits that all take three times as long are good
 * evidence, though ten samples would be none. Their typical lengths are therefore compared
 * too, by a t-test on the logarithms, in which an idle thread's one long wait does not drown the
 * others.
 *
 * The tests compare squares, and the logarithm is our own, so that the library needs no libm. */
#include "queries/noise.h"

/* Even a single wait has changed if it did by this factor and by so many nanoseconds, which is
 * longer than a busy scheduler holds a thread back. */
enum { STALL_FACTOR = 20, STALL_LENGTH = 100000000 };

/* A few waits can be alike by chance, so their scatter starts with about that of two waits whose
 * lengths are exponentially distributed. */
enum { LEAST_SCATTER = 6 };

static double square(double number) {
    return number * number;
}

double pd_rough_log2(double number) {
    unsigned whole = 0;
    while (number >= 2) {
        number /= 2;
        whole++;
    }
    return whole + number - 1;
}

pd_amount pd_amount_of(const pd_profile *profile, pd_weight alike) {
    if (!alike.samples) return (pd_amount){0};
    double weight = (double)pd_weigh(profile, alike), samples = (double)alike.samples;
    double each = weight / samples, log = pd_rough_log2(each);
    return (pd_amount){weight, samples, weight * each, samples * log, samples * square(log)};
}

void pd_amount_add(pd_amount *sum, pd_amount more) {
    sum->weight += more.weight;
    sum->samples += more.samples;
    sum->squares += more.squares;
    sum->logs += more.logs;
    sum->squared_logs += more.squared_logs;
}

/* Each recording's own variance is too small where the shorter one happens to have no samples. The
 * pooled variance, which assumes that nothing changed, is too small where it has a few by luck. */
static bool exceeds_sampling_error(const pd_noise *noise, pd_amount before, pd_amount after) {
    double scale = noise->scale, expected = scale * before.weight;
    double own = square(scale) * before.squares + after.squares;
    double pooled =
        scale * (before.squares * noise->period_ratio + after.squares / noise->period_ratio);
    double variance = pd_larger(own, pooled) + expected * after.weight * noise->scale_variance;
    return square(after.weight - expected) > noise->threshold * variance;
}

/* The sum of the logarithms' squared deviations from their mean. */
static double scatter_of(pd_amount waits) {
    return waits.squared_logs - square(waits.logs) / waits.samples;
}

static pd_trend trend_of_typical_wait(const pd_noise *noise, pd_amount before, pd_amount after) {
    if (before.samples <= 0 || after.samples <= 0) return PD_SAME;
    double difference = after.logs / after.samples - before.logs / before.samples;
    double variance =
        (LEAST_SCATTER + scatter_of(before) + scatter_of(after)) / (before.samples * after.samples);
    if (square(difference) <= noise->threshold * variance) return PD_SAME;
    return difference > 0 ? PD_GREW : PD_SHRANK;
}

pd_trend pd_trend_of(const pd_noise *noise, pd_amount before, pd_amount after) {
    double expected = noise->scale * before.weight;
    pd_trend trend = after.weight > expected ? PD_GREW : PD_SHRANK;
    double larger = trend == PD_GREW ? after.weight : expected;
    double smaller = trend == PD_GREW ? expected : after.weight;
    if (larger <= smaller * noise->drift || larger - smaller <= noise->least_change) return PD_SAME;
    if (exceeds_sampling_error(noise, before, after)) return trend;
    if (!noise->of_waits) return PD_SAME;
    bool is_stall = larger > smaller * STALL_FACTOR && larger - smaller > STALL_LENGTH;
    return is_stall || trend_of_typical_wait(noise, before, after) == trend ? trend : PD_SAME;
}

/* A share has changed if it did by 4.5 standard errors, and by a tenth of itself or 3 points. */
bool pd_share_is_noise(double before, uint64_t samples_before, double after,
                       uint64_t samples_after) {
    double m = (double)samples_before, n = (double)samples_after;
    double larger = pd_larger(before, after), change = 2 * larger - before - after;
    double pooled = (before * m + after * n) / (m + n);
    double variance = pd_larger(pooled * (1 - pooled) * (1 / m + 1 / n),
                                before * (1 - before) / m + after * (1 - after) / n);
    return square(change) <= square(4.5) * variance || (change < larger / 10 && change < 0.03);
}
