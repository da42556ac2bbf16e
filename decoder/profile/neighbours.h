/* Query: one function's callers, callees and hot places, for the event that the profile shows. */
#ifndef PD_PROFILE_NEIGHBOURS_H
#define PD_PROFILE_NEIGHBOURS_H

#include "profile/model.h"

/* A caller or a callee by its function; or a place by its line or, without one, its position. */
typedef struct pd_neighbour {
    pd_line line;
    uint64_t position;
    pd_weight self;  /* of a place: the samples that end there */
    pd_weight total; /* of the stacks that have this call or place at all */
    size_t last_row; /* 1 + the last row that counted towards `total` */
} pd_neighbour;

typedef PD_VECTOR(pd_neighbour) pd_neighbour_list;

/* Each list is heaviest first. */
typedef struct pd_neighbours {
    pd_neighbour_list callers, callees, places;
} pd_neighbours;

/* False if there is no memory. */
PD_MUST_USE bool pd_find_neighbours(const pd_profile *profile, uint32_t function,
                                    pd_neighbours *found);

#endif
