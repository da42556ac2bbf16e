/* A script for a stack and its call-frame information. Unwinding gives the frames that the
 * generator put on the stack; or, for arbitrary rules, those that a plain unwinder gives.
 *
 * fuzz: max_len=128 tiny=1 */
#include "harness/symbols/generators.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static fuzz_generator *const generators[] = {fuzz_try_call_frames, fuzz_try_any_rules};
    fuzz_run_script(pd_bytes_at(data, size), generators, TW_COUNT(generators));
    return 0;
}
