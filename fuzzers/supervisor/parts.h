/* The parts of the target `supervisor`. Each file's first comment says what its input is. */
#ifndef FUZZERS_SUPERVISOR_PARTS_H
#define FUZZERS_SUPERVISOR_PARTS_H

#include "harness/fuzz.h"

void fuzz_broker(const uint8_t *data, size_t size);
void fuzz_messages(const uint8_t *data, size_t size);
void fuzz_text_filter(const uint8_t *data, size_t size);

#endif
