/* Adds one profile to another. */
#ifndef PD_PROFILE_ADD_H
#define PD_PROFILE_ADD_H

#include "profile/matching.h"

/* The sum of any number of profiles. Start one with `profile.cx` alone, to keep the recordings and
 * their threads apart and make their shown events one. For a merge, set `profile.is_merged` and the
 * next three members too. The sum then grows only with what those keep apart. */
typedef struct pd_profile_sum {
    pd_profile profile;
    pd_key_list keys;      /* those of threads among them tell threads apart */
    bool keeps_positions;  /* else locations with the same lines are one */
    pd_bytes chosen_event; /* from --event; whatever it chose in each recording is one event */

    pd_matcher matcher;
    pd_interner location_keys, event_meanings, thread_keys;
    pd_table event_numbers; /* by a meaning, and how many had it before in their recording */
    pd_hash_index rows;
} pd_profile_sum;

/* Copies all that it needs of `more`, which may live in another context. What is equal in both is
 * kept once, and events go by pd_event_meaning. All profiles must have the same label keys. The
 * time axis is dropped, since recordings have no time in common. False if there is no memory. */
PD_MUST_USE bool pd_profile_add(pd_profile_sum *sum, const pd_profile *more);

/* Ends a merge: chooses the event to show. False if there is no memory. */
PD_MUST_USE bool pd_profile_sum_finish(pd_profile_sum *sum);

#endif
