/* Query: how each function's share differs between the first two recordings of a profile. */
#ifndef PD_QUERIES_CHANGES_H
#define PD_QUERIES_CHANGES_H

#include "profile/model.h"

enum { PD_BEFORE, PD_AFTER, PD_SIDES };

/* Builds differ in their addresses, so here a function is known by its name and its module's. */
typedef struct pd_change {
    pd_bytes name;
    const pd_module *module; /* in the later recording, if it has the function */
    pd_weight self[PD_SIDES];
    double share[PD_SIDES]; /* from 0 to 1 */
    bool is_noise;
} pd_change;

typedef PD_VECTOR(pd_change) pd_changes;

/* Those that are no noise come first, and within that the largest. False if there is no memory. */
PD_MUST_USE bool pd_find_changes(pd_profile *profile, pd_changes *changes);

#endif
