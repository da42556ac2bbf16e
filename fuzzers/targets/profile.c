/* script, folded, report, pprof and flamegraph on any bytes: each output is well formed.
 *
 * fuzz: seeds=recordings,generated,file dict=recording max_len=140000 */
#include "harness/profiles.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    fuzz_run_any_profile(test_source_over(input.bytes), &input.choices);
    return 0;
}
