#ifndef FUZZERS_HARNESS_EXPLAINED_H
#define FUZZERS_HARNESS_EXPLAINED_H

#include "support/host/reading.h"

/* Each byte of the data lies in one record that was handed out, or in the range of one problem. The
 * bytes that the reader counts as lost are those in no record. */
void fuzz_require_every_byte_explained(const test_reading *reading, const test_source *source);

#endif
