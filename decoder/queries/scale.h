/* Query: how much larger the later of two recordings is in the code that did not change. */
#ifndef PD_QUERIES_SCALE_H
#define PD_QUERIES_SCALE_H

#include "queries/noise.h"

/* Compares the shown events, which must have samples. The profiles have been through
 * pd_pair_profiles, and their rows are kept apart by the key `magnitude`. False if there is no
 * memory. */
PD_MUST_USE bool pd_find_scale(const pd_profile *before, const pd_profile *after, pd_noise *noise);

#endif
