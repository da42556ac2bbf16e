/* Scrubbing leaves no planted marker and no true address, keeps every stack, and gives the same
 * bytes whatever the secrets were. The input is a script of choices for the recording.
 *
 * fuzz: seeds=scripts max_len=1024 */
#include "harness/fuzz.h"
#include "support/checks/scrubbed.h"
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    test_check_secrets_are_gone(fuzz_script(data, size));
    pack_with_fault(fuzz_script(data, size));
    return 0;
}
