/* Attributes and built-ins of gcc and clang, under short names. */
#ifndef PD_COMMON_COMPILER_H
#define PD_COMMON_COMPILER_H

#include <stdint.h>

#define PD_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PD_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PD_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* For a small function that takes or returns a cursor, which a call would pass through memory. */
#define PD_ALWAYS_INLINE inline __attribute__((always_inline))

/* Marks a function that can fail, so that a caller cannot forget to look. */
#define PD_MUST_USE __attribute__((warn_unused_result))

/* Drops such a result on purpose; gcc does not accept a cast to void. Use it only where a failure
 * is already recorded elsewhere, as a refused allocation is, or can do no harm. */
#define PD_IGNORE(result) ((void)!(result))

/* Without the empty statement, gcc drops the calls to a function that only prefetches. */
static inline void pd_prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/* The address may lie beyond the object, since it is not read. */
static inline void pd_prefetch_ahead(const void *start, uintptr_t offset) {
    pd_prefetch((const void *)((uintptr_t)start + offset)); /* NOLINT(performance-no-int-to-ptr) */
}

/* Gives a buffer's size or a cap two values. The fuzzers have a second build with the tiny ones, so
 * that short inputs reach every boundary. That build compiles again only the sources that use this
 * macro or name such a constant, so no struct or inline function in a header may depend on one. */
#ifdef PD_TINY_BUILD
#define PD_OR_TINY(shipped, tiny) (tiny)
#else
#define PD_OR_TINY(shipped, tiny) (shipped)
#endif

#endif
