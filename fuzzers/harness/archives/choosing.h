#ifndef FUZZERS_HARNESS_ARCHIVES_CHOOSING_H
#define FUZZERS_HARNESS_ARCHIVES_CHOOSING_H

#include "harness/fuzz.h"

/* Opens a generated listing as a job's input. It requires the members, recordings, parts, branches
 * and problems that a plain model of docs/bundles.md gives. */
void fuzz_check_choice(tw_choices choices);

#endif
