/* diff, folded and the flame graph, on two recordings with enough samples for statistics: the
 * scale, each row's trend and place, the gate and the pairs of modules are those of the reference
 * model. The input is a script of choices.
 *
 * fuzz: seeds=scripts max_len=400 use_counters=0 */
#include "harness/fuzz.h"
#include "support/model/workload.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tw_choices choices = fuzz_script(data, size);
    model_check_comparison(&choices, fuzz_run);
    return 0;
}
