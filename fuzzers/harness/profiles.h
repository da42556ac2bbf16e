/* Runs the profile commands, and reads back what they write. */
#ifndef FUZZERS_HARNESS_PROFILES_H
#define FUZZERS_HARNESS_PROFILES_H

#include "harness/fuzz.h"

/* One of them or summary, with options, filters and faults that the choices select. */
void fuzz_run_any_profile(test_source source, tw_choices *choices);

/* All of them under one filter: they must count the same samples. */
void fuzz_compare_profiles(test_source source, tw_choices *choices);

/* The symbol files that those runs have. */
pd_files fuzz_jit_map(void);

/* For pd_job.settings. Most often it gives NULL. */
const char *fuzz_any_settings(tw_choices *choices);

#endif
