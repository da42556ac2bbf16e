/* Query: the modules that have samples but no usable symbols. */
#ifndef PD_PROFILE_MISSING_SYMBOLS_H
#define PD_PROFILE_MISSING_SYMBOLS_H

#include "profile/model.h"

/* Their numbers, with the module that has most samples first. */
pd_index_list pd_modules_missing_symbols(const pd_profile *profile);

/* Warns if more than 1% of the samples lie in such modules. */
void pd_report_missing_symbols(const pd_profile *profile);

#endif
