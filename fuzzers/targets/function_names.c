/* A script for any file that names functions: an ELF file, a kernel module, several builds in all
 * the places of a search, kallsyms, a perf map, a jitdump or simpleperf's tables. Each position
 * gets the name that the generator gave it. If the file is cut, it gets that name or none.
 *
 * fuzz: max_len=128 tiny=1 */
#include "harness/symbols/generators.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static fuzz_generator *const generators[] = {
        fuzz_try_program,    fuzz_try_kernel_module, fuzz_try_candidates,
        fuzz_try_kallsyms,   fuzz_try_perf_map,      fuzz_try_jitdump,
        fuzz_try_simpleperf, fuzz_try_program,       fuzz_try_candidates};
    fuzz_run_script(pd_bytes_at(data, size), generators, TW_COUNT(generators));
    return 0;
}
