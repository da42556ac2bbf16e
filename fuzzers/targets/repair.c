/* What repair writes is complete, holds the samples that could be read, and repairs to itself.
 *
 * fuzz: seeds=recordings,generated,directories,file dict=recording max_len=140000 */
#include "harness/fuzz.h"

static void require_fixed_point(pd_job job, pd_bytes repaired) {
    test_result again = fuzz_run(job, test_source_over(repaired), NULL, NULL);
    REQUIRE(again.status == PD_LIMIT || tw_same(tw_view(&again.output), repaired),
            "a repaired file repairs to itself");
    test_result_free(&again);
}

static void require_same_samples(test_source source, pd_bytes repaired) {
    test_reading before = fuzz_read(source), after = fuzz_read(test_source_over(repaired));
    if (before.verdict.status != PD_LIMIT && after.verdict.status != PD_LIMIT) {
        REQUIRE(after.verdict.status == PD_COMPLETE, "a repaired file is complete");
        REQUIRE(after.samples == before.usable_samples, "a repaired file has the same samples");
    }
    test_reading_free(&before);
    test_reading_free(&after);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    test_source source = fuzz_directory(input.bytes);
    source.is_directory = source.part_count > 1;
    source.stream = tw_one_in(&input.choices, 4) && !source.is_directory;
    pd_job job = {.command = PD_COMMAND_REPAIR, .scrub = tw_one_in(&input.choices, 3)};
    bool faults = tw_one_in(&input.choices, 4);
    test_result result = fuzz_run(job, source, faults ? &input.choices : NULL, NULL);
    if (!faults && (result.status == PD_COMPLETE || result.status == PD_DAMAGED)) {
        require_same_samples(source, tw_view(&result.output));
        require_fixed_point(job, tw_view(&result.output));
    }
    test_result_free(&result);
    return 0;
}
