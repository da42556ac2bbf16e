/* A script for a program with DWARF or Go's tables, or for a file of `perf inject --jit`. Each
 * position gets the inlined functions and the lines that the generator gave it. Or a script for
 * one compressed file or section.
 *
 * fuzz: max_len=128 tiny=1 */
#include "harness/symbols/generators.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static fuzz_generator *const generators[] = {
        fuzz_try_dwarf, fuzz_try_go,    fuzz_try_injected_file, fuzz_try_dwarf,
        fuzz_try_go,    fuzz_try_dwarf, fuzz_try_dwarf,         fuzz_try_compressed};
    fuzz_run_script(pd_bytes_at(data, size), generators, TW_COUNT(generators));
    return 0;
}
