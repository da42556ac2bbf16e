/* Scrubbing leaves no planted marker and no true address, keeps every stack, and gives the same
 * bytes whatever the secrets were. The input is a script of choices for the recording.
 *
 * fuzz: seeds=scripts max_len=1024 */
#include "harness/fuzz.h"
#include "support/checks/scrubbed.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    test_check_secrets_are_gone(fuzz_script(data, size));
    return 0;
}
