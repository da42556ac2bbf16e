#include "support/model/statistics.h"

enum { MOST_VOTERS = 2 * WORKLOAD_STACKS + 8 };

struct voter {
    const char *name; /* NULL for a pool of small ones */
    model_sums sides[MODEL_SIDES];
    double vote;
};

struct voters {
    struct voter items[MOST_VOTERS];
    size_t count;
    bool has_fractions, is_too_close; /* among the votes */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `v` is a name. */
#define EACH_VOTER(v, list)                                                                        \
    for (struct voter *v = (list)->items; v < (list)->items + (list)->count; v++)
/* NOLINTEND(bugprone-macro-parentheses) */

static double least(double a, double b) {
    return a < b ? a : b;
}

/* To base 2 at the powers of two, and a straight line between them. */
static double logarithm(double number) {
    int whole = number < 1 ? 0 : 63 - __builtin_clzll((uint64_t)number);
    return whole + number / (double)(UINT64_C(1) << whole) - 1;
}

void model_add_samples(model_sums *sums, uint64_t count, uint64_t weight_of_each) {
    double n = (double)count, x = (double)weight_of_each, log = logarithm(x);
    *sums = (model_sums){sums->count + n, sums->weight + n * x, sums->squares + n * x * x,
                         sums->logs + n * log, sums->squared_logs + n * log * log};
}

/* A t-test on the logarithms of the lengths, whose scatter starts at 6. */
static int trend_of_waits(const model_noise *noise, const model_sums sides[MODEL_SIDES]) {
    double scatter = 6, means[MODEL_SIDES];
    for (size_t i = 0; i < MODEL_SIDES; i++) {
        if (!sides[i].count) return 0;
        means[i] = sides[i].logs / sides[i].count;
        scatter += sides[i].squared_logs - sides[i].count * means[i] * means[i];
    }
    double step = means[MODEL_AFTER] - means[MODEL_BEFORE];
    if (step * step * sides[0].count * sides[1].count <= noise->threshold * scatter) return 0;
    return step > 0 ? 1 : -1;
}

int model_trend(const model_noise *noise, const model_sums sides[MODEL_SIDES]) {
    const model_sums *before = &sides[MODEL_BEFORE], *after = &sides[MODEL_AFTER];
    double k = noise->scale, r = noise->period_ratio, expected = k * before->weight;
    double high = model_most(expected, after->weight), low = least(expected, after->weight);
    double variance = model_most(k * k * before->squares + after->squares,
                                 k * (before->squares * r + after->squares / r)) +
                      expected * after->weight * noise->scale_variance;
    int direction = after->weight > expected ? 1 : -1;
    bool is_large = high > low * noise->drift && high - low > noise->least_change;
    bool is_sure = (high - low) * (high - low) > noise->threshold * variance;
    if (noise->of_waits) /* a stall is 20 times as long, and longer by 100 ms */
        is_sure |=
            (high > low * 20 && high - low > 1e8) || trend_of_waits(noise, sides) == direction;
    return is_large && is_sure ? direction : 0;
}

static double size_of(const struct voter *v) {
    return v->sides[MODEL_BEFORE].count + v->sides[MODEL_AFTER].count;
}

static double ratio_of(const struct voter *v) {
    return v->sides[MODEL_AFTER].weight / v->sides[MODEL_BEFORE].weight;
}

/* How many equal samples would tell as much. */
static double worth_of(const model_sums *sums) {
    return sums->weight ? sums->weight * sums->weight / sums->squares : 0;
}

static double error_of(const struct voter *v) {
    return 1 / worth_of(&v->sides[MODEL_BEFORE]) + 1 / worth_of(&v->sides[MODEL_AFTER]);
}

static void join(struct voter *sum, const struct voter *more) {
    for (size_t i = 0; i < MODEL_SIDES; i++) {
        sum->sides[i].count += more->sides[i].count;
        sum->sides[i].weight += more->sides[i].weight;
        sum->sides[i].squares += more->sides[i].squares;
    }
    sum->vote += more->vote;
}

/* Functions by their own weight, or whole stacks by their number of waits. */
static void list_parts(struct voters *parts, const model_workload *w, size_t event,
                       bool by_samples) {
    for (size_t side = 0; side < MODEL_SIDES; side++)
        for (const workload_stack *s = w->stacks; s < w->stacks + w->stack_count; s++) {
            if (s->event != event || !s->samples[side]) continue;
            const char *name = "";
            for (size_t i = 0; i < (w->is_of_waits ? s->depth : 1); i++)
                name = MODEL_ROW(name, w->modules[side][s->frames[i].module].compared_name,
                                 workload_name_of(w, side, s->frames[i]));
            struct voter *part = parts->items;
            while (part->name && !model_equal(part->name, name)) part++;
            parts->count += !part->name;
            part->name = name;
            model_add_samples(&part->sides[side], s->samples[side],
                              by_samples || w->is_of_waits ? 1 : s->period[side]);
        }
}

/* Parts with under 30 samples are dealt in turn into two pools, and one more for each 200. */
static void pool(struct voters *voters, struct voters *parts) {
    size_t small = 0, turn = 0;
    EACH_VOTER(part, parts) small += size_of(part) < 30 ? (size_t)size_of(part) : 0;
    size_t pools = voters->count = 2 + small / 200;
    EACH_VOTER(part, parts) {
        if (size_of(part) < 30)
            join(&voters->items[turn++ % pools], part);
        else
            voters->items[voters->count++] = *part;
    }
}

/* For sums of votes. Those of whole votes are exact, in whatever order they are added. */
static bool is_less(struct voters *voters, double a, double b) {
    voters->is_too_close |= voters->has_fractions && model_distance(a, b) < 1e-9;
    return a < b;
}

/* Keeps those that have a vote, in the order of their ratios. No vote is over 100, or over the
 * second largest. False if all but the largest have under 10 together. */
static bool give_votes(struct voters *voters) {
    size_t kept = 0;
    EACH_VOTER(v, voters) {
        struct voter next = *v;
        next.vote = least(worth_of(&next.sides[MODEL_BEFORE]), worth_of(&next.sides[MODEL_AFTER]));
        if (!next.vote) continue;
        voters->has_fractions |= next.vote != (int)next.vote;
        size_t place = kept++;
        for (; place && ratio_of(&voters->items[place - 1]) > ratio_of(&next); place--)
            voters->items[place] = voters->items[place - 1];
        voters->items[place] = next;
    }
    voters->count = kept;
    const struct voter *largest = voters->items;
    double second = 0, others = 0;
    EACH_VOTER(v, voters) largest = v->vote > largest->vote ? v : largest;
    EACH_VOTER(v, voters) {
        second = v == largest ? second : model_most(second, v->vote);
        others += v == largest ? 0 : v->vote;
    }
    EACH_VOTER(v, voters) v->vote = least(v->vote, least(second, 100));
    return !is_less(voters, others, 10);
}

static model_noise estimated_from(model_noise estimate, const struct voter *v) {
    estimate.scale = ratio_of(v);
    estimate.scale_variance = error_of(v);
    return estimate;
}

/* The sum of those that agree. One that outweighs the others must also agree with their sum. */
static struct voter supporters_of(struct voters *voters, model_noise estimate) {
    const struct voter *largest = NULL;
    struct voter sum = {0};
    EACH_VOTER(v, voters) {
        if (!model_trend(&estimate, v->sides) && (!largest || size_of(v) > size_of(largest)))
            largest = v;
    }
    if (!largest) return sum;
    EACH_VOTER(v, voters) {
        if (v != largest && !model_trend(&estimate, v->sides)) join(&sum, v);
    }
    if (sum.vote && size_of(largest) > size_of(&sum)) estimate = estimated_from(estimate, &sum);
    if (!model_trend(&estimate, largest->sides)) join(&sum, largest);
    return sum;
}

/* A dissenter nearer to 1 than to the scale votes once for each doubling between those two. */
static double votes_against(struct voters *voters, const model_noise *estimate) {
    double factor = model_most(estimate->scale, 1 / estimate->scale), votes = 0;
    EACH_VOTER(v, voters) {
        double ratio = estimate->scale > 1 ? ratio_of(v) : 1 / ratio_of(v);
        if (model_trend(estimate, v->sides))
            votes += v->vote * (ratio * ratio < factor ? model_most(1, logarithm(factor)) : 1);
    }
    return votes;
}

/* The lower median of what four or more full voters deviate beyond sampling, from 0 to 0.06. */
static double dispersion_of(struct voters *voters, double scale) {
    double excess[MOST_VOTERS], median = 0.06;
    size_t count = 0;
    EACH_VOTER(v, voters) {
        double x = ratio_of(v) / scale;
        if (v->name && v->vote == 100) excess[count++] = (x + 1 / x - 2) / 0.455 - 4 * error_of(v);
    }
    for (size_t i = 0; i < count; i++) {
        size_t up_to_it = 0;
        for (size_t k = 0; k < count; k++) up_to_it += excess[k] <= excess[i];
        if (2 * up_to_it >= count) median = least(median, excess[i]);
    }
    return count < 4 ? 0 : model_most(median, 0);
}

/* The median ratio is refined three times, and then needs 1.2 votes for each one against it. */
static void vote(struct voters *voters, model_noise *noise) {
    if (!give_votes(voters)) return;
    double all = 0, below = 0;
    EACH_VOTER(v, voters) all += v->vote;
    const struct voter *median = voters->items;
    while (is_less(voters, below += median->vote, all / 2)) median++;
    model_noise estimate = {ratio_of(median), 0, noise->period_ratio, 9, .drift = noise->drift};
    struct voter support;
    for (size_t round = 0; round < 3; round++) {
        support = supporters_of(voters, estimate);
        if (!support.vote) return;
        estimate = estimated_from(estimate, &support);
    }
    if (is_less(voters, support.vote, 1.2 * votes_against(voters, &estimate))) return;
    noise->scale = estimate.scale;
    noise->scale_variance = estimate.scale_variance + dispersion_of(voters, estimate.scale);
}

model_noise model_noise_of(const model_workload *w, size_t event, bool by_samples) {
    struct voters *parts = MODEL_NEW(struct voters, 1), *voters = MODEL_NEW(struct voters, 1);
    list_parts(parts, w, event, by_samples);
    pool(voters, parts);
    model_sums wholes[MODEL_SIDES] = {0};
    double means[MODEL_SIDES], bursts[MODEL_SIDES];
    for (size_t side = 0; side < MODEL_SIDES; side++) {
        for (const workload_stack *s = w->stacks; s < w->stacks + w->stack_count; s++)
            if (s->event == event)
                model_add_samples(&wholes[side], s->samples[side],
                                  by_samples ? 1 : s->period[side]);
        means[side] = wholes[side].weight ? wholes[side].weight / wholes[side].count : 1;
        bursts[side] = 100 * means[side];
        if (w->counts_time && !event && !by_samples) bursts[side] = least(bursts[side], 1e7);
    }
    model_noise noise = {.scale = 1, .drift = 1.15, .of_waits = w->is_of_waits && !by_samples};
    noise.period_ratio = noise.of_waits ? 1 : means[MODEL_AFTER] / means[MODEL_BEFORE];
    noise.threshold = 11 + 1.39 * (int)logarithm((double)voters->count);
    vote(voters, &noise);
    noise.is_uncertain = voters->is_too_close;
    noise.least_change = least(model_most(noise.scale * bursts[MODEL_BEFORE], bursts[MODEL_AFTER]),
                               0.05 * wholes[MODEL_AFTER].weight);
    return noise;
}
