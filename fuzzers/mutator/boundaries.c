/* Makes libFuzzer keep an input with which a comparison has operands that are equal or one apart.
 * Such an input takes no new branch, so it would be thrown away, yet it alone tells `<` from `<=`.
 * The linker puts these functions in front of the hooks that the compiler calls for comparisons. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

enum { BITS = 15 };

/* libFuzzer counts each byte of this section that an input sets as coverage. */
__attribute__((section("__libfuzzer_extra_counters"))) static uint8_t boundaries[1 << BITS];

static bool counts_boundaries;

/* When the corpus is renewed, branches have the first claim on its budget. */
__attribute__((constructor)) static void choose_coverage(void) {
    counts_boundaries = !getenv("PERFDECODE_ONLY_BRANCHES");
}

#define UNSANITIZED __attribute__((no_sanitize("address", "memory", "undefined", "integer")))

/* A place is taken from the array's address, so that it is the same in each process of a merge. */
#define WRAP(hook, type, is_ignored)                                                               \
    void __real___sanitizer_cov_trace_##hook(type a, type b);                                      \
    UNSANITIZED void __wrap___sanitizer_cov_trace_##hook(type a, type b) {                         \
        if (is_ignored) return;                                                                    \
        type side = (type)(a - b + 1);                                                             \
        if (side <= 2 && counts_boundaries) {                                                      \
            uintptr_t place = (uintptr_t)boundaries - (uintptr_t)__builtin_return_address(0);      \
            boundaries[(uint32_t)(place + side) * 0x9e3779b1U >> (32 - BITS)] = 1;                 \
        }                                                                                          \
        __real___sanitizer_cov_trace_##hook(a, b);                                                 \
    }

WRAP(cmp1, uint8_t, false)
WRAP(cmp2, uint16_t, false)
WRAP(cmp4, uint32_t, false)
WRAP(cmp8, uint64_t, false)
WRAP(const_cmp1, uint8_t, false)
WRAP(const_cmp2, uint16_t, false)
WRAP(const_cmp4, uint32_t, false)
/* Most comparisons are UBSan's own, of an address or its lowest bits with 0. They teach nothing,
 * so of all those with 0, only the neighbours count. Zero itself takes a branch of its own. */
WRAP(const_cmp8, uint64_t, a == 0 && b != 1 && b != UINT64_MAX)
