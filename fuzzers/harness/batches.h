#ifndef FUZZERS_HARNESS_BATCHES_H
#define FUZZERS_HARNESS_BATCHES_H

#include "harness/fuzz.h"

/* Reads a recording with every fast path, taking its samples in batches of any size, and without
 * any. Both must give the same samples, totals and problems. */
void fuzz_require_same_in_batches(test_source source, tw_choices *choices);

#endif
