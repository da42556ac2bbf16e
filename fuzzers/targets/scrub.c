/* Scrubbing leaves no planted marker and no true address, keeps every stack, and gives the same
 * bytes whatever the secrets were. Each map, path, field, symbol and note comes out as a plain
 * model predicts. The input's first byte chooses the check, and the rest is a script for the
 * recording.
 *
 * fuzz: seeds=scripts max_len=1024 */
#include "harness/fuzz.h"
#include "support/checks/scrubbed.h"
#include "support/generator/scrubbing/pair.h"
#include "support/generator/secrets.h"

static void pack_with_fault(tw_choices choices) {
    tw_secrets secrets = tw_generate_secrets(choices, 0);
    tw_image image = tw_write(secrets.recording, &(tw_layout){0});
    pd_files files = test_files_provider(&secrets.files);
    pd_job job = {PD_COMMAND_PACK, .scrub = true};
    test_result result = fuzz_run(job, test_source_of(&image), &choices, &files);
    REQUIRE(!secrets.files.open_count, "every file is closed");
    test_result_free(&result);
    tw_image_free(&image);
    tw_free(secrets.recording);
}

static void repair_with_fault(tw_choices choices) {
    tw_choices faults = {.state = choices.state};
    tw_scrubbed_pair pair = tw_generate_scrubbed_pair(choices);
    tw_image image = tw_write(pair.original, &(tw_layout){0});
    test_result result =
        fuzz_run((pd_job){PD_COMMAND_REPAIR, .scrub = true}, test_source_of(&image), &faults, NULL);
    test_result_free(&result);
    tw_image_free(&image);
    tw_free(pair.original);
    tw_free(pair.scrubbed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const checks[])(tw_choices) = {
        test_check_secrets_are_gone, test_check_scrubbed_samples, test_check_scrubbed_bundle,
        pack_with_fault, repair_with_fault};
    if (!size) return 0;
    /* Those run several jobs each, so most inputs go to the check that runs one. */
    size_t chosen = data[0] % 16;
    (chosen < TW_COUNT(checks) ? checks[chosen]
                               : test_check_scrubbed_values)(fuzz_script(data + 1, size - 1));
    return 0;
}
