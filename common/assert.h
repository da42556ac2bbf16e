/* Checks of our own invariants, which stay on in release builds. Bad input must never reach one:
 * it gets a problem report instead. */
#ifndef PD_COMMON_ASSERT_H
#define PD_COMMON_ASSERT_H

#include <stddef.h>
#include <stdint.h>

#include "common/compiler.h"

/* It stops the process with a trap instruction. abort() would need system calls, which the library
 * never makes and the worker is not allowed. */
#define PD_ASSERT(condition) (PD_UNLIKELY(!(condition)) ? __builtin_trap() : (void)0)

/* Returns `index`, after asserting that an array of `count` items has it. */
static inline size_t pd_checked_index(uint64_t index, size_t count) {
    PD_ASSERT(index < count);
    return (size_t)index;
}

#endif
