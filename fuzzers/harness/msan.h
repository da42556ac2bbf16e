/* The engines are not instrumented, so MSan does not see what they write. */
#ifndef FUZZERS_HARNESS_MSAN_H
#define FUZZERS_HARNESS_MSAN_H

#include <stddef.h>

__attribute__((weak)) void __msan_unpoison(const volatile void *bytes, size_t size);

static inline void fuzz_written_by_engine(const void *bytes, size_t size) {
    if (__msan_unpoison) __msan_unpoison(bytes, size);
}

#endif
