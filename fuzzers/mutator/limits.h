/* The fixed sizes, depths and lengths in the decoder. Random changes almost never make a name
 * exactly 3,072 bytes long, so the mutator and the generators aim at these on purpose. */
#ifndef FUZZERS_MUTATOR_LIMITS_H
#define FUZZERS_MUTATOR_LIMITS_H

#include "support/writer/writer_buffer.h"

/* A number that is one below one of the limits, at it, or one past it, and at most `most`. */
size_t fuzz_near_limit(tw_choices *choices, size_t most);

/* Makes a word, a list of lines or a repeated piece of the bytes about as long as a limit. */
void fuzz_stretch(tw_choices *choices, tw_buffer *bytes);

#endif
