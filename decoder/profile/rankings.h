/* Query: the busiest threads and modules, for the event that the profile shows. */
#ifndef PD_PROFILE_RANKINGS_H
#define PD_PROFILE_RANKINGS_H

#include "profile/model.h"

typedef struct pd_rank {
    uint32_t number; /* of the thread, the thread name or the module */
    pd_weight weight;
    size_t threads; /* for a name: how many threads bear it */
    int32_t tid;    /* and one of them */
} pd_rank;

/* Those that have samples, heaviest first. */
typedef PD_VECTOR(pd_rank) pd_ranking;

typedef struct pd_rankings {
    pd_ranking threads, names, modules;
} pd_rankings;

/* The profile's rows must keep threads apart. False if there is no memory. */
PD_MUST_USE bool pd_rank_profile(const pd_profile *profile, pd_rankings *rankings);

#endif
