/* The scale is found by a vote among parts of the program that do not overlap: the functions, by
 * their self weight. Waits all end in one function, so their parts are whole stacks, which go by
 * their number of waits. Waits that all became longer have changed, and must not pass for a longer
 * run.
 *
 * A part's vote grows with its samples, up to a cap, so that a function with 96% of the weight
 * cannot outvote the rest. Parts with few samples are dealt into pools, which vote as one part
 * each. The median of the parts' ratios is a first estimate. The ratio of the summed weights of all
 * the parts that agree with it is a more exact one, with a known error. That is the scale if those
 * parts are at least two, and have a clear majority. Otherwise the scale cannot be told.
 *
 * On a machine whose caches are shared, the functions of an unchanged program scatter around the
 * scale by much more than sampling explains. The large parts show by how much, and that dispersion
 * is added to the scale's error. */
#include "queries/scale.h"

#include "queries/by_name.h"

/* A part's vote is its number of samples in the recording that has fewer. The parts other than the
 * largest need LEAST_WITNESS of them to tell a scale. */
enum { FULL_VOTE = 100, LEAST_WITNESS = 10 };

/* In samples of both recordings together. */
enum { SMALLEST_PART = 30, POOL_SIZE = 200 };

/* Any two runs of one program may differ by this factor in a function. */
#define DRIFT 1.15

/* A burst of noise has up to so many samples, and nanoseconds, and this part of the whole. */
enum { BURST_SAMPLES = 100, BURST_LENGTH = 10000000 };
#define BURST_SHARE 0.05

/* The dispersion is a relative variance. More than this is no noise, but a change in most parts. */
#define MOST_DISPERSION 0.06
enum { LEAST_LARGE_PARTS = 4 };

#define MAJORITY 1.2                         /* the votes for a scale, for each vote against it */
enum { AGREEMENT = 3 * 3, REFINEMENTS = 3 }; /* a part agrees within 3 standard errors */

struct part {
    pd_amount sides[PD_SIDES];
    double vote;
    bool is_pool;
};

typedef PD_VECTOR(struct part) parts;

struct census {
    pd_context *cx;
    pd_name_numbers numbering;
    pd_table numbers; /* from a part so far, and the name of one more frame, to a part */
    parts parts;      /* most of those that stand for the start of a stack stay empty */
};

static uint32_t with_frame(struct census *c, const pd_profile *profile, const pd_index_list *names,
                           uint32_t part, uint32_t location) {
    pd_line_list lines = pd_lines_of(profile, location);
    return pd_table_number(c->cx, &c->numbers, part, PD_AT(names, PD_AT(&lines, 0).function));
}

static void count_side(struct census *c, const pd_profile *profile, size_t side) {
    bool are_waits = pd_shown_event(profile)->measures_spans;
    pd_index_list names = pd_number_functions(&c->numbering, profile);
    for (size_t i = 0; i < profile->rows.count && !c->cx->stopped; i++) {
        const pd_row *row = &PD_AT(&profile->rows, i);
        if (row->event != profile->shown_event) continue;
        uint32_t part = with_frame(c, profile, &names, PD_NONE, row->stack.leaf);
        pd_location_list callers = pd_callers(profile, row->stack.callers);
        for (size_t k = 0; are_waits && k < callers.count; k++)
            part = with_frame(c, profile, &names, part, PD_AT(&callers, k));
        if (part == PD_NONE || !PD_EXTEND(c->cx, &c->parts, (size_t)part + 1)) break;
        pd_weight weight = row->weight;
        if (are_waits) weight.period = weight.samples;
        pd_amount_add(&PD_AT(&c->parts, part).sides[side], pd_amount_of(profile, weight));
    }
    PD_VECTOR_RELEASE(c->cx, &names);
}

static void add_part(struct part *sum, const struct part *more) {
    for (size_t side = 0; side < PD_SIDES; side++)
        pd_amount_add(&sum->sides[side], more->sides[side]);
    sum->vote += more->vote;
}

static double samples_of(const struct part *part) {
    return part->sides[PD_BEFORE].samples + part->sides[PD_AFTER].samples;
}

static double ratio_of(const struct part *part) {
    return part->sides[PD_AFTER].weight / part->sides[PD_BEFORE].weight;
}

/* The number of equal samples that would be as informative. */
static double effective_samples(pd_amount amount) {
    return amount.weight > 0 ? amount.weight * amount.weight / amount.squares : 0;
}

/* That of the part's ratio, relative to its square, from sampling alone. */
static double variance_of(const struct part *part) {
    return 1 / effective_samples(part->sides[PD_BEFORE]) +
           1 / effective_samples(part->sides[PD_AFTER]);
}

/* The pools, and then the parts that are large enough alone. Parts are dealt out in turn, since
 * those of only one recording are next to each other. */
static parts pool_small_parts(pd_context *cx, const parts *all) {
    double small = 0;
    for (size_t i = 0; i < all->count; i++)
        if (samples_of(&PD_AT(all, i)) < SMALLEST_PART) small += samples_of(&PD_AT(all, i));
    size_t pools = (size_t)(small / POOL_SIZE) + 2, turn = 0;
    parts pooled = {0};
    for (size_t i = 0; i < pools; i++)
        if (!PD_APPEND(cx, &pooled, ((struct part){.is_pool = true}))) return pooled;
    for (size_t i = 0; i < all->count; i++) {
        const struct part *part = &PD_AT(all, i);
        if (samples_of(part) >= SMALLEST_PART) {
            PD_IGNORE(PD_APPEND(cx, &pooled, *part));
        } else if (samples_of(part) > 0) {
            add_part(&PD_AT(&pooled, turn), part);
            if (++turn == pools) turn = 0;
        }
    }
    return pooled;
}

/* Keeps the parts that both recordings have, or none if one part has nearly all their samples. No
 * vote is larger than the second largest. Returns the sum of the votes. */
static double give_votes(parts *voters) {
    double largest = 0, second = 0, uncapped = 0, sum = 0;
    size_t kept = 0;
    for (size_t i = 0; i < voters->count; i++) {
        struct part part = PD_AT(voters, i);
        part.vote = pd_smaller(effective_samples(part.sides[PD_BEFORE]),
                               effective_samples(part.sides[PD_AFTER]));
        if (part.vote > second) second = pd_smaller(part.vote, largest);
        if (part.vote > largest) largest = part.vote;
        if (part.vote > 0) PD_AT(voters, kept++) = part;
        uncapped += part.vote;
    }
    PD_TRUNCATE(voters, uncapped - largest < LEAST_WITNESS ? 0 : kept);
    for (size_t i = 0; i < voters->count; i++) {
        double *vote = &PD_AT(voters, i).vote;
        sum += *vote = pd_smaller(*vote, pd_smaller(second, FULL_VOTE));
    }
    return sum;
}

static int by_ratio(const void *a, const void *b, void *context) {
    (void)context;
    return (ratio_of(a) > ratio_of(b)) - (ratio_of(a) < ratio_of(b));
}

static int by_size(const void *a, const void *b, void *context) {
    (void)context;
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Each large part gives an estimate, and the median ignores the parts that really changed. The
 * median squared deviation of a normal distribution is 0.455 times its variance. What lies within
 * two standard errors of sampling is taken off, so that a quiet machine gets no dispersion. */
static double dispersion_around(pd_context *cx, const parts *voters, double scale) {
    PD_VECTOR(double) estimates = {0};
    for (size_t i = 0; i < voters->count; i++) {
        const struct part *part = &PD_AT(voters, i);
        if (part->is_pool || part->vote < FULL_VOTE) continue;
        double ratio = ratio_of(part) / scale,
               squared_deviation = (ratio - 1) * (ratio - 1) / ratio;
        PD_IGNORE(PD_APPEND(cx, &estimates, squared_deviation / 0.455 - 4 * variance_of(part)));
    }
    double median = 0;
    if (estimates.count >= LEAST_LARGE_PARTS && PD_SORT(cx, &estimates, by_size, NULL))
        median = PD_AT(&estimates, (estimates.count - 1) / 2);
    PD_VECTOR_RELEASE(cx, &estimates);
    return median > 0 ? pd_smaller(median, MOST_DISPERSION) : 0;
}

static void estimate_from(pd_noise *estimate, const struct part *part) {
    estimate->scale = ratio_of(part);
    estimate->scale_variance = variance_of(part);
}

static bool agrees(const pd_noise *estimate, const struct part *part) {
    return pd_trend_of(estimate, part->sides[PD_BEFORE], part->sides[PD_AFTER]) == PD_SAME;
}

/* The sum of the parts that agree with the estimate. One that outweighs the others would decide
 * that sum, and each small part is too uncertain to object. So it must also agree with the others
 * together. */
static struct part add_up_agreeing(const parts *voters, pd_noise estimate) {
    struct part largest = {0}, others = {0};
    for (size_t i = 0; i < voters->count; i++) {
        const struct part *part = &PD_AT(voters, i);
        if (!agrees(&estimate, part)) continue;
        bool is_larger = samples_of(part) > samples_of(&largest);
        add_part(&others, is_larger ? &largest : part);
        if (is_larger) largest = *part;
    }
    if (others.vote > 0 && samples_of(&largest) > samples_of(&others))
        estimate_from(&estimate, &others);
    if (agrees(&estimate, &largest)) add_part(&others, &largest);
    return others;
}

/* A regression can make two functions of three fifty times slower, and that is likelier than a run
 * fifty times as long in which the third became fifty times faster. So a part whose ratio is nearer
 * to 1 than to the scale votes against it once for each doubling between 1 and the scale. */
static double votes_against(const parts *voters, const pd_noise *estimate) {
    bool is_longer = estimate->scale > 1;
    double factor = is_longer ? estimate->scale : 1 / estimate->scale;
    double doublings = pd_larger(1, pd_rough_log2(factor)), votes = 0;
    for (size_t i = 0; i < voters->count; i++) {
        const struct part *part = &PD_AT(voters, i);
        double ratio = is_longer ? ratio_of(part) : 1 / ratio_of(part);
        if (!agrees(estimate, part)) votes += part->vote * (ratio * ratio < factor ? doublings : 1);
    }
    return votes;
}

/* The ratio that has half of the votes on each side. */
static double median_of(const parts *sorted, double votes) {
    double below = 0;
    size_t count = 0;
    while (below < votes / 2) below += PD_AT(sorted, count++).vote;
    return ratio_of(&PD_AT(sorted, count - 1));
}

/* `noise` keeps its scale if the vote gives none. One part alone has no majority, since another has
 * a vote as large. */
static void hold_vote(pd_context *cx, parts *voters, pd_noise *noise) {
    double votes = give_votes(voters);
    if (!voters->count || !PD_SORT(cx, voters, by_ratio, NULL)) return;
    pd_noise estimate = {.scale = median_of(voters, votes),
                         .period_ratio = noise->period_ratio,
                         .threshold = AGREEMENT,
                         .drift = DRIFT};
    struct part agreeing;
    for (int round = 0; round < REFINEMENTS; round++) {
        agreeing = add_up_agreeing(voters, estimate);
        if (agreeing.vote <= 0) return;
        estimate_from(&estimate, &agreeing);
    }
    if (agreeing.vote < MAJORITY * votes_against(voters, &estimate)) return;
    noise->scale = estimate.scale;
    noise->scale_variance = estimate.scale_variance + dispersion_around(cx, voters, estimate.scale);
}

/* The more parts are tested, the likelier it is that one stands out by chance. Each doubling adds
 * 2 ln 2 to the squared standard errors, which halves that chance for each part. It then stays near
 * 1 in 1,000 for all of them together. */
static double threshold_for(size_t tested) {
    double threshold = 11;
    for (; tested > 1; tested /= 2) threshold += 1.39;
    return threshold;
}

static double mean_weight(const pd_profile *profile) {
    pd_amount whole = pd_amount_of(profile, pd_whole_weight(profile));
    return whole.weight > 0 ? whole.weight / whole.samples : 1;
}

static double burst_in(const pd_profile *profile) {
    double burst = BURST_SAMPLES * mean_weight(profile);
    return pd_weighs_time(profile) ? pd_smaller(burst, BURST_LENGTH) : burst;
}

bool pd_find_scale(const pd_profile *before, const pd_profile *after, pd_noise *noise) {
    pd_context *cx = before->cx;
    bool of_waits = pd_shown_event(before)->measures_spans && !before->weighs_by_samples;
    struct census c = {cx, .numbering.cx = cx};
    count_side(&c, before, PD_BEFORE);
    count_side(&c, after, PD_AFTER);
    parts voters = pool_small_parts(cx, &c.parts);
    *noise = (pd_noise){.scale = 1,
                        .period_ratio = of_waits ? 1 : mean_weight(after) / mean_weight(before),
                        .threshold = threshold_for(voters.count),
                        .drift = DRIFT,
                        .of_waits = of_waits};
    hold_vote(cx, &voters, noise);
    /* A burst in the earlier recording is multiplied by the scale. */
    double burst = pd_larger(noise->scale * burst_in(before), burst_in(after));
    noise->least_change =
        pd_smaller(burst, BURST_SHARE * (double)pd_weigh(after, pd_whole_weight(after)));
    PD_VECTOR_RELEASE(cx, &voters);
    PD_VECTOR_RELEASE(cx, &c.parts);
    pd_table_release(cx, &c.numbers);
    return !cx->stopped;
}
