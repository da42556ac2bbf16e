/* A mangled name, if the input starts with "_", or else a script for the grammar of such names. The
 * work is bounded, and a name comes out right or as it went in.
 *
 * fuzz: max_len=3200 tiny=1 */
#include "harness/symbols/generators.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static fuzz_generator *const generators[] = {fuzz_try_mangled_name, fuzz_try_costly_name,
                                                 fuzz_try_mangled_name, fuzz_try_mangled_name};
    pd_bytes input = pd_bytes_at(data, size);
    if (pd_starts_with(input, "_"))
        fuzz_try_raw_name(input);
    else
        fuzz_run_script(input, generators, TW_COUNT(generators));
    return 0;
}
