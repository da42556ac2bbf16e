/* Any recording may be cut at any byte. */
#ifndef FUZZERS_HARNESS_PREFIXES_H
#define FUZZERS_HARNESS_PREFIXES_H

#include "harness/fuzz.h"

/* Reads a prefix of the file. If `whole`, its reading, is sound, that gives a prefix of its
 * records, and every record that is whole. */
void fuzz_require_prefix(pd_bytes file, const test_reading *whole, tw_choices *choices);

#endif
