/* A `perf record --threads` directory: damage in one part costs nothing in the parts before it.
 *
 * fuzz: seeds=directories dict=recording max_len=140000 */
#include "harness/fuzz.h"

static bool stopped(const test_reading *reading) {
    return reading->verdict.status == PD_INVALID || reading->verdict.status == PD_LIMIT;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    test_source source = fuzz_directory(input.bytes);
    test_reading whole = fuzz_read(source);
    source.chunk = fuzz_chunk(&input.choices, size);
    if (tw_one_in(&input.choices, 3)) {
        fuzz_run_any_job(source, &input.choices, JOB_FOR_ALL, NULL);
    } else if (tw_one_in(&input.choices, 2) && source.part_count > 2) {
        source.part_count--;
        test_reading fewer = fuzz_read(source);
        REQUIRE(stopped(&whole) || test_is_prefix(&fewer, &whole),
                "the last part changes nothing before it");
        test_reading_free(&fewer);
    } else {
        fuzz_require_same(&whole, source, "the size of reads changes nothing");
    }
    test_reading_free(&whole);
    return 0;
}
