#include "queries/changes.h"

#include "queries/by_name.h"
#include "queries/scale.h"

/* A caller's total grows by as much as the culprit's, give or take noise. So a row ranks lower by
 * this part of its earlier weight, which puts the culprit above `main`. */
#define CALLER_DISCOUNT 0.05

/* The whole is a single test, so 3 standard errors will do. */
enum { THRESHOLD_OF_WHOLE = 3 * 3 };

/* The change that has the group's values. NULL if there is no memory. */
static pd_change *change_of(pd_comparison *c, const pd_group *group, pd_table *classes,
                            pd_table *numbers) {
    pd_context *cx = c->query.profile->cx;
    uint32_t class = PD_NONE;
    for (size_t i = 0; i < c->query.keys.count; i++)
        class = pd_table_number(cx, classes, class,
                                pd_key_of_group(&c->query, group, PD_AT(&c->query.keys, i)));
    uint32_t number = pd_table_number(cx, numbers, 0, class);
    if (number == c->changes.count)
        PD_IGNORE(PD_APPEND(cx, &c->changes, ((pd_change){.group = *group})));
    return cx->stopped ? NULL : &PD_AT(&c->changes, number);
}

/* Asks for the groups of each recording and magnitude, and makes one change of those that differ in
 * nothing else. */
static void add_up_changes(pd_comparison *c) {
    const pd_profile *both = c->query.profile;
    pd_query query = c->query;
    pd_key_list_add(&query.keys, PD_KEY_recording_number);
    pd_key_list_add(&query.keys, PD_KEY_magnitude);
    pd_groups groups = pd_group_by(&query);
    pd_table classes = {0}, numbers = {0};
    for (size_t i = 0; i < groups.count; i++) {
        const pd_group *group = &PD_AT(&groups, i);
        pd_change *change = change_of(c, group, &classes, &numbers);
        if (!change) return;
        size_t side = PD_AT(&both->threads, group->thread).recording;
        pd_weight_add(&change->self[side], group->self);
        pd_weight_add(&change->total[side], group->total);
        pd_amount_add(&change->compared[side],
                      pd_amount_of(both, c->by_total ? group->total : group->self));
    }
    PD_VECTOR_RELEASE(both->cx, &groups);
}

static double size_of(const pd_comparison *c, const pd_change *change) {
    double expected = c->noise.scale * change->compared[PD_BEFORE].weight;
    double excess = change->compared[PD_AFTER].weight - expected;
    if (c->by_total && change->trend == PD_GREW) return excess - CALLER_DISCOUNT * expected;
    return excess < 0 ? -excess : excess;
}

static int by_importance(const void *a, const void *b, void *context) {
    static const int ranks[] = {[PD_GREW] = 0, [PD_SHRANK] = 1, [PD_SAME] = 2};
    const pd_comparison *c = context;
    const pd_change *x = a, *y = b;
    int order = ranks[x->trend] - ranks[y->trend];
    if (!order) order = (size_of(c, x) < size_of(c, y)) - (size_of(c, x) > size_of(c, y));
    if (order || PD_AT(&c->query.keys, 0) != PD_KEY_function) return order;
    /* Under a wait lie many kernel frames of equal weight, which say less than their caller does.
     */
    const pd_profile *both = c->query.profile;
    order = pd_module_of_function(both, x->group.line.function)->kernel -
            pd_module_of_function(both, y->group.line.function)->kernel;
    return order ? order
                 : pd_bytes_order(pd_function_of(both, x->group.line)->name,
                                  pd_function_of(both, y->group.line)->name);
}

bool pd_find_changes(pd_comparison *c) {
    pd_profile *both = c->query.profile;
    if (!pd_find_scale(c->sides[PD_BEFORE], c->sides[PD_AFTER], &c->noise) ||
        !pd_unite_by_name(both))
        return false;
    add_up_changes(c);
    size_t kept = 0;
    for (size_t i = 0; i < c->changes.count; i++) {
        pd_change change = PD_AT(&c->changes, i);
        change.trend =
            pd_trend_of(&c->noise, change.compared[PD_BEFORE], change.compared[PD_AFTER]);
        if (change.compared[PD_BEFORE].samples + change.compared[PD_AFTER].samples > 0)
            PD_AT(&c->changes, kept++) = change;
    }
    PD_TRUNCATE(&c->changes, kept);
    return !both->cx->stopped && PD_SORT(both->cx, &c->changes, by_importance, c);
}

static double growth(double expected, double weight) {
    return expected > 0 ? 100 * (weight - expected) / expected : weight > 0 ? __builtin_inf() : 0;
}

double pd_growth_of(const pd_comparison *c, const pd_change *change) {
    return growth(c->noise.scale * change->compared[PD_BEFORE].weight,
                  change->compared[PD_AFTER].weight);
}

static pd_amount whole_of(const pd_profile *profile) {
    pd_amount whole = {0};
    for (size_t i = 0; i < profile->rows.count; i++)
        if (PD_AT(&profile->rows, i).event == profile->shown_event)
            pd_amount_add(&whole, pd_amount_of(profile, PD_AT(&profile->rows, i).weight));
    return whole;
}

double pd_whole_growth(const pd_comparison *c) {
    pd_amount before = whole_of(c->sides[PD_BEFORE]), after = whole_of(c->sides[PD_AFTER]);
    pd_noise noise = {.scale = 1,
                      .period_ratio = c->noise.period_ratio,
                      .threshold = THRESHOLD_OF_WHOLE,
                      .drift = 1,
                      .of_waits = c->noise.of_waits};
    return pd_trend_of(&noise, before, after) == PD_SAME ? 0 : growth(before.weight, after.weight);
}
