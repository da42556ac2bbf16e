/* Any bytes as a file, decoded once. It compares nothing, so it tries many times the inputs that
 * `file` does, and leaves the judging to the sanitizers.
 *
 * fuzz: seeds=recordings,generated,file dict=recording max_len=8192 use_counters=0 */
#include "harness/lean.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    fuzz_read_once(test_source_over(input.bytes), &input.choices);
    return 0;
}
