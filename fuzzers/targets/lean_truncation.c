/* A recording that is cut anywhere, decoded once, from a file or a stream.
 *
 * fuzz: seeds=recordings,generated,file dict=recording max_len=8192 use_counters=0 */
#include "harness/lean.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    size_t cut = tw_below(&input.choices, input.bytes.size + 1);
    test_source source = test_source_over((pd_bytes){data, cut});
    source.stream = tw_one_in(&input.choices, 4);
    fuzz_read_once(source, &input.choices);
    return 0;
}
