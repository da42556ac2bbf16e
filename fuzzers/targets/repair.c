/* What repair writes is complete, holds the records, events and features that could be read,
 * and repairs to itself. Scrubbed, it holds the same samples, and no true address.
 * Each change gets its note. An input that starts with a zero byte is a script for a recording.
 *
 * fuzz: seeds=recordings,generated,directories,file dict=recording max_len=140000 tiny=1 */
#include "harness/fuzz.h"
#include "support/checks/repaired.h"
#include "support/checks/scrubbed.h"
#include "support/generator/repairable.h"

static void require_fixed_point(pd_bytes repaired) {
    pd_job job = {.command = PD_COMMAND_REPAIR};
    test_result again = fuzz_run(job, test_source_over(repaired), NULL, NULL);
    REQUIRE(again.status == PD_LIMIT || tw_same(tw_view(&again.output), repaired),
            "a repaired file repairs to itself");
    test_result_free(&again);
}

static void check(pd_job job, test_source source, bool repeats) {
    test_result result = fuzz_run(job, source, NULL, NULL);
    pd_options options = fuzz_options();
    if (result.status == PD_COMPLETE || result.status == PD_DAMAGED) {
        (job.scrub ? test_check_scrubbed : test_check_repaired)(source, &result, &options);
        if (repeats) require_fixed_point(tw_view(&result.output));
    }
    test_result_free(&result);
}

static void check_generated(tw_choices choices) {
    pd_job job = {.command = PD_COMMAND_REPAIR, .scrub = tw_one_in(&choices, 5)};
    bool repeats = tw_one_in(&choices, 4);
    tw_image image = tw_generate_repairable(&choices);
    check(job, test_source_of(&image), repeats);
    tw_image_free(&image);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size && !data[0]) {
        check_generated(fuzz_script(data + 1, size - 1));
        return 0;
    }
    fuzz_input input = fuzz_split(data, size);
    test_source source = fuzz_directory(input.bytes);
    source.is_directory = source.part_count > 1;
    source.stream = tw_one_in(&input.choices, 4) && !source.is_directory;
    pd_job job = {.command = PD_COMMAND_REPAIR, .scrub = tw_one_in(&input.choices, 3)};
    if (tw_one_in(&input.choices, 4))
        fuzz_run_any_job(source, &input.choices, JOB_FOR(REPAIR), NULL);
    else
        check(job, source, fuzz_selects(&input, 0, 2));
    return 0;
}
