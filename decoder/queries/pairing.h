/* Makes the profiles of two recordings fit to be compared. */
#ifndef PD_QUERIES_PAIRING_H
#define PD_QUERIES_PAIRING_H

#include "profile/model.h"

/* Afterwards both show the same event, which has samples in each, and what was renamed between them
 * has its later name in both. A module that only one has symbols for has no names in either. If
 * nothing can be compared, it reports why and returns false. */
PD_MUST_USE bool pd_pair_profiles(pd_profile *before, pd_profile *after, const pd_job *job);

#endif
