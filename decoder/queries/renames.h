/* Finds the modules and source files that two recordings have under different names. */
#ifndef PD_QUERIES_RENAMES_H
#define PD_QUERIES_RENAMES_H

#include "queries/noise.h"

/* Gives them their later names in the earlier profile, so that all that follows can go by names
 * alone. A module keeps its path. Reports the modules that were paired, and those that were not. */
void pd_follow_renames(pd_profile *const sides[PD_SIDES]);

#endif
