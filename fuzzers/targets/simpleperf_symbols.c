/* The symbols in a simpleperf recording, as `script` uses them.
 *
 * fuzz: dict=recording max_len=2000 */
#include "harness/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    pd_job job = {.command = PD_COMMAND_SCRIPT};
    test_result result = fuzz_run(job, test_source_over(input.bytes), &input.choices, NULL);
    test_result_free(&result);
    return 0;
}
