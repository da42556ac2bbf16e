/* Any bytes as the index that a taken-over unpacker wrote, and the choice of the recording in it.
 */
#ifndef FUZZERS_HARNESS_INDEX_CHECKS_H
#define FUZZERS_HARNESS_INDEX_CHECKS_H

#include "harness/fuzz.h"

/* The index's size in the trailer is usually mended. */
void fuzz_check_index(fuzz_input input);

#endif
