/* Arithmetic on numbers from a file. */
#ifndef PD_BASE_CHECKED_H
#define PD_BASE_CHECKED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PD_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PD_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PD_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Without the empty statement, gcc drops the calls to a function that only prefetches. */
static inline void pd_prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/* False if the result does not fit. */
static inline bool pd_add(uint64_t a, uint64_t b, uint64_t *sum) {
    return !__builtin_add_overflow(a, b, sum);
}

static inline bool pd_multiply(uint64_t a, uint64_t b, uint64_t *product) {
    return !__builtin_mul_overflow(a, b, product);
}

/* These stop at UINT64_MAX. */
static inline uint64_t pd_add_capped(uint64_t a, uint64_t b) {
    uint64_t sum;
    return pd_add(a, b, &sum) ? sum : UINT64_MAX;
}

static inline uint64_t pd_multiply_capped(uint64_t a, uint64_t b) {
    uint64_t product;
    return pd_multiply(a, b, &product) ? product : UINT64_MAX;
}

static inline uint64_t pd_align8(uint64_t size) {
    return pd_add_capped(size, 7) & ~UINT64_C(7);
}

static inline uint64_t pd_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t pd_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* The smaller of the two, which always fits a size_t. */
static inline size_t pd_clamp(uint64_t wanted, size_t most) {
    return wanted < most ? (size_t)wanted : most;
}

static inline unsigned pd_count_bits(uint64_t bits) {
    return (unsigned)__builtin_popcountll(bits);
}

/* -1, 0 or 1, for comparison functions. */
static inline int pd_order(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

#endif
