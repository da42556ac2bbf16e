/* What repair writes is complete, holds the records, events and features that could be read,
 * and repairs to itself. Scrubbed, it holds the same samples, and no true address.
 *
 * fuzz: seeds=recordings,generated,directories,file dict=recording max_len=140000 tiny=1 */
#include "harness/fuzz.h"
#include "support/checks/repaired.h"
#include "support/checks/scrubbed.h"

static void require_fixed_point(pd_bytes repaired) {
    pd_job job = {.command = PD_COMMAND_REPAIR};
    test_result again = fuzz_run(job, test_source_over(repaired), NULL, NULL);
    REQUIRE(again.status == PD_LIMIT || tw_same(tw_view(&again.output), repaired),
            "a repaired file repairs to itself");
    test_result_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    test_source source = fuzz_directory(input.bytes);
    source.is_directory = source.part_count > 1;
    source.stream = tw_one_in(&input.choices, 4) && !source.is_directory;
    pd_job job = {.command = PD_COMMAND_REPAIR, .scrub = tw_one_in(&input.choices, 3)};
    if (tw_one_in(&input.choices, 4)) {
        fuzz_run_any_job(source, &input.choices, JOB_FOR(REPAIR), NULL);
        return 0;
    }
    test_result result = fuzz_run(job, source, NULL, NULL);
    pd_options options = fuzz_options();
    if (result.status == PD_COMPLETE || result.status == PD_DAMAGED) {
        (job.scrub ? test_check_scrubbed : test_check_repaired)(source, &result, &options);
        if (fuzz_selects(&input, 0, 2)) require_fixed_point(tw_view(&result.output));
    }
    test_result_free(&result);
    return 0;
}
