/* Arithmetic that cannot overflow unnoticed, for numbers that come from a file. */
#ifndef PD_COMMON_CHECKED_H
#define PD_COMMON_CHECKED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/compiler.h"

/* False if the result does not fit. */
static inline PD_MUST_USE bool pd_add(uint64_t a, uint64_t b, uint64_t *sum) {
    return !__builtin_add_overflow(a, b, sum);
}

static inline PD_MUST_USE bool pd_multiply(uint64_t a, uint64_t b, uint64_t *product) {
    return !__builtin_mul_overflow(a, b, product);
}

/* On overflow these return UINT64_MAX, which then fails any check of a size or an offset. */
static inline uint64_t pd_add_capped(uint64_t a, uint64_t b) {
    uint64_t sum;
    return pd_add(a, b, &sum) ? sum : UINT64_MAX;
}

static inline uint64_t pd_multiply_capped(uint64_t a, uint64_t b) {
    uint64_t product;
    return pd_multiply(a, b, &product) ? product : UINT64_MAX;
}

static inline uint64_t pd_align8(uint64_t size) {
    return pd_add_capped(size, 7) / 8 * 8;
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
