/* Any bytes as a file: the size of reads changes nothing, and any allocation or read may fail.
 *
 * fuzz: seeds=recordings,generated dict=recording max_len=140000 tiny=1 */
#include "harness/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    test_source source = test_source_over(input.bytes);
    test_reading whole = fuzz_read(source);
    source.chunk = fuzz_chunk(&input.choices, size);
    if (tw_one_in(&input.choices, 3))
        fuzz_read_with_fault(source, &input.choices);
    else
        fuzz_require_same(&whole, source, "the size of reads changes nothing");
    test_reading_free(&whole);
    return 0;
}
