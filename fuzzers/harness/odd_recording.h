/* Recordings that are well formed, but that no machine would make: maps of every kind overlap,
 * names have any bytes, and times go back. So nobody knows what their profiles should be. */
#ifndef FUZZERS_HARNESS_ODD_RECORDING_H
#define FUZZERS_HARNESS_ODD_RECORDING_H

#include "harness/fuzz.h"

tw_image fuzz_odd_recording(tw_choices *choices);

/* Names for their JIT code, and for that of the tests' fixtures. */
pd_files fuzz_jit_map(void);

#endif
