/* The property of adding profiles. */
#ifndef FUZZERS_HARNESS_SUMS_H
#define FUZZERS_HARNESS_SUMS_H

#include "harness/fuzz.h"

/* Requires that a recording's profile, added to itself, has the same groups by any key, with twice
 * the samples. Each is read in a context that is closed before the sum is used, and one of the
 * sum's allocations may fail. */
void fuzz_require_sum_doubles(test_source source, const pd_files *files, tw_choices *choices);

#endif
