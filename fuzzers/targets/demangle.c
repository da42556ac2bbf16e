/* Mangled names: the work is bounded, and a name comes out whole or as it went in.
 *
 * fuzz: max_len=3200 */
#include "symbols/demangle.h"
#include "harness/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char space[PD_MAX_DEMANGLED];
    pd_bytes name = pd_demangle(pd_bytes_at(data, size), PD_FULL_STACK, space);
    if (name.data == data)
        REQUIRE(name.size == size, "a name that stays, stays whole");
    else
        REQUIRE(name.size > 0 && name.size <= sizeof space, "a readable name fits its space");
    return 0;
}
