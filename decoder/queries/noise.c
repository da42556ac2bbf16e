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
 * evidence, though ten samples would be none. Their mean lengths are therefore compared too.
 *
 * The tests compare squares, so that the library needs no libm. */
#include "queries/noise.h"

/* Even a single wait has changed if it did by this factor and by so many nanoseconds, which is
 * longer than a busy scheduler holds a thread back. */
enum { STALL_FACTOR = 20, STALL_LENGTH = 100000000 };

static double square(double number) {
    return number * number;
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

/* The sum of the waits' squared deviations from their mean, in units of that mean. */
static double scatter_of(pd_amount waits) {
    return waits.squares / square(waits.weight / waits.samples) - waits.samples;
}

/* A few waits can be alike by chance, so the scatter starts with that of two waits whose lengths
 * are exponentially distributed. */
static pd_trend trend_of_mean_wait(const pd_noise *noise, pd_amount before, pd_amount after) {
    if (before.weight <= 0 || after.weight <= 0) return PD_SAME;
    double earlier = before.weight / before.samples, later = after.weight / after.samples;
    double variance =
        (2 + scatter_of(before) + scatter_of(after)) / (before.samples * after.samples);
    if (square(2 * (later - earlier) / (later + earlier)) <= noise->threshold * variance)
        return PD_SAME;
    return later > earlier ? PD_GREW : PD_SHRANK;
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
    return is_stall || trend_of_mean_wait(noise, before, after) == trend ? trend : PD_SAME;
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
