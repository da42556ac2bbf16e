/* Any job on any bytes: each output is well formed, and holds the samples that the iterator gives.
 * Text says what JSON says, and a merge has the problems of its inputs.
 *
 * fuzz: seeds=recordings,generated,file dict=recording max_len=20000 tiny=1 */
#include "harness/odd_recording.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    test_source source = test_source_over(input.bytes);
    pd_files files = fuzz_jit_map();
    size_t way = tw_below(&input.choices, 24);
    source.stream = way == 3 && tw_one_in(&input.choices, 2);
    if (way % 8 == 7)
        fuzz_require_counts_agree(source, &input.choices, &files);
    else if (way == 6)
        fuzz_require_problems_merge(input.bytes, &input.choices);
    else if (way == 5 || way == 4)
        fuzz_run_any_job(source, &input.choices, JOB_FOR(SUMMARY), &files);
    else if (way == 3)
        fuzz_require_records_listed(source);
    else
        fuzz_run_any_job(source, &input.choices, JOB_FOR_ALL, &files);
    return 0;
}
