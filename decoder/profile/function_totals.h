/* Query: each function's self and total weight, for the event that the profile shows. */
#ifndef PD_PROFILE_FUNCTION_TOTALS_H
#define PD_PROFILE_FUNCTION_TOTALS_H

#include "profile/model.h"

enum { PD_HOTTEST_LOCATIONS = 3 };

typedef struct pd_function_total {
    uint32_t function;
    pd_weight self;
    pd_weight total; /* of the stacks that have it at all: recursion counts once */
    /* For a function with no name: the locations with most self weight, heaviest first. */
    uint32_t hottest[PD_HOTTEST_LOCATIONS];
    size_t hottest_count;
} pd_function_total;

typedef struct pd_function_totals {
    PD_VECTOR(pd_function_total) functions; /* those with samples, by falling self weight */
    PD_VECTOR(pd_weight) self_of_location;
} pd_function_totals;

/* It is fastest on rows that are grouped by their callers. False if there is no memory. */
PD_MUST_USE bool pd_total_functions(const pd_profile *profile, pd_function_totals *totals);

#endif
