#ifndef FUZZERS_SUPERVISOR_FOLDER_H
#define FUZZERS_SUPERVISOR_FOLDER_H

#include "harness/fuzz.h"

/* Has the supervisor fill a real folder from a worker's output. It requires the files of a plain
 * model, where perf looks for them, and no others. Returns whether the output was accepted. */
bool fuzz_fill_folder(pd_bytes series, uint64_t max_size);

/* The same, for headers whose fields lie at and beyond their limits. */
void fuzz_try_any_series(tw_choices choices);

#endif
