/* The mutator, as libFuzzer calls it. */
#include <string.h>

#include "harness/msan.h"
#include "mutator/mutator.h"

/* Weak, because the other engines link this file too and do not have it. */
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static size_t mutate_by_engine(uint8_t *data, size_t size, size_t max_size) {
    size = LLVMFuzzerMutate(data, size, max_size);
    fuzz_written_by_engine(data, size);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    fuzz_mutator m = {{.state = seed}, LLVMFuzzerMutate ? mutate_by_engine : NULL};
    fuzz_written_by_engine(data, size);
    /* With a custom mutator libFuzzer no longer holds lengths down, so that is done here. */
    if (LLVMFuzzerMutate && (size < 16 || tw_one_in(&m.choices, 3)))
        return LLVMFuzzerMutate(data, size, tw_least(size + 256, max_size));
    tw_buffer input = {0};
    tw_append(&input, data, size);
    if (!fuzz_sweep(&m.choices, &input)) fuzz_mutate(&m, &input);
    size = tw_least(input.size, max_size);
    if (size) memcpy(data, input.data, size);
    tw_release(&input);
    return size;
}
