/* A script for a stack and its call-frame information. Unwinding gives the frames that the
 * generator put on the stack.
 *
 * fuzz: max_len=128 tiny=1 */
#include "harness/symbols/generators.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_run_script(pd_bytes_at(data, size), (fuzz_generator *const[]){fuzz_try_call_frames}, 1);
    return 0;
}
