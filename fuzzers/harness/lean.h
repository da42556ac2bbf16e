/* The harness of the lean targets, which spend their time in the decoder and not in comparing. */
#ifndef FUZZERS_HARNESS_LEAN_H
#define FUZZERS_HARNESS_LEAN_H

#include "harness/fuzz.h"

/* Reads a recording once, and touches both ends of all that the reader hands out. Now and then the
 * choices make the reads short, turn the fast paths off, or let an allocation or read fail. */
void fuzz_read_once(test_source source, tw_choices *choices);

#endif
