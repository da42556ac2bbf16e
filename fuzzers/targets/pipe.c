/* Any bytes from a stream that cannot seek: they read as the same file does, and pipe mode needs no
 * spool.
 *
 * fuzz: seeds=recordings,generated,file dict=recording max_len=140000 */
#include "harness/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    test_source source = test_source_over(input.bytes);
    test_reading file = fuzz_read(source);
    source.stream = true;
    source.chunk = fuzz_chunk(&input.choices, size);
    source.no_spool = file.container == PD_CONTAINER_PIPE;
    fuzz_require_same(&file, source, "a stream reads as its file does");
    if (tw_one_in(&input.choices, 4)) {
        source.no_spool = tw_one_in(&input.choices, 4);
        fuzz_read_with_fault(source, &input.choices);
    }
    test_reading_free(&file);
    return 0;
}
