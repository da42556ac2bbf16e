/* Query: what changed between two recordings. */
#ifndef PD_QUERIES_CHANGES_H
#define PD_QUERIES_CHANGES_H

#include "queries/group_by.h"
#include "queries/noise.h"

/* One combination of the keys' values, in both recordings. */
typedef struct pd_change {
    pd_group group; /* for the keys' values. It comes first, for the columns that print those */
    pd_weight self[PD_SIDES], total[PD_SIDES];
    pd_amount compared[PD_SIDES]; /* one of those two */
    pd_trend trend;
} pd_change;

typedef struct pd_comparison {
    pd_query query; /* on the sum of both sides, for the rows. It comes first, as `group` does */
    const pd_profile *sides[PD_SIDES];
    bool by_total;

    pd_noise noise;
    /* Those that grew, those that shrank, and then the rest; among each, the largest first. */
    PD_VECTOR(pd_change) changes;
} pd_comparison;

/* Fills in `noise` and `changes`. The sides are as for pd_find_scale. False if there is no memory.
 */
PD_MUST_USE bool pd_find_changes(pd_comparison *comparison);

/* In percent of the earlier weight, after taking out the scale. Infinite for a new row. */
double pd_growth_of(const pd_comparison *comparison, const pd_change *change);

/* The same for the whole recording, in which the scale stays. 0 if noise could explain it. */
double pd_whole_growth(const pd_comparison *comparison);

#endif
