/* summary, check and records on any bytes: JSON is valid, and text has no control characters.
 *
 * fuzz: seeds=recordings,generated,file dict=recording max_len=140000 */
#include "harness/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    fuzz_run_any_listing(test_source_over(input.bytes), &input.choices);
    return 0;
}
