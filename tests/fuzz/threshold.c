/* A target with one comparison, for the test of fuzzers/mutator/boundaries.c. */
#include <stddef.h>
#include <stdint.h>

static volatile int small_inputs;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size && data[0] < 100) small_inputs++;
    return 0;
}
