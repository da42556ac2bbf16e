/* Adds one profile to another. */
#ifndef PD_PROFILE_ADD_H
#define PD_PROFILE_ADD_H

#include "profile/model.h"

/* The sum of any number of profiles. Start one with `profile.cx` alone. */
typedef struct pd_profile_sum {
    pd_profile profile;
    pd_interner module_keys, function_keys, location_keys, event_names;
} pd_profile_sum;

/* Copies all that it needs of `more`, which may live in another context. What is equal in both is
 * kept once, events go by their names, and the two shown events become one. The recordings and
 * their threads stay apart. All profiles must have the same label keys. Buckets of time are
 * dropped, since recordings have no time in common. False if there is no memory. */
PD_MUST_USE bool pd_profile_add(pd_profile_sum *sum, const pd_profile *more);

#endif
