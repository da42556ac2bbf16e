/* Any job on any bytes: each output is well formed, and holds the samples that the iterator gives.
 *
 * fuzz: seeds=recordings,generated,file dict=recording max_len=20000 tiny=1 */
#include "harness/odd_recording.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    test_source source = test_source_over(input.bytes);
    pd_files files = fuzz_jit_map();
    if (tw_one_in(&input.choices, 8))
        fuzz_require_counts_agree(source, &input.choices, &files);
    else
        fuzz_run_any_job(source, &input.choices, JOB_FOR_ALL, &files);
    return 0;
}
