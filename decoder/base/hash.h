/* Hash functions. Each takes the run's random seed, so that a file cannot be made to collide. */
#ifndef PD_BASE_HASH_H
#define PD_BASE_HASH_H

#include "common/bytes.h"

/* Multiplies to 128 bits, and folds the two halves together. */
static inline uint64_t pd_mix(uint64_t a, uint64_t b) {
#ifdef __SIZEOF_INT128__
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
    return (a * b) ^ ((a >> 32) * (b >> 32) + (((a >> 32) * (uint32_t)b) >> 32) +
                      (((uint32_t)a * (b >> 32)) >> 32));
#endif
}

static inline uint64_t pd_hash_pair(uint64_t seed, uint64_t a, uint64_t b) {
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    return pd_mix(pd_mix(a ^ seed ^ odd, b ^ ((seed + odd) * odd)), odd);
}

/* Among inputs of at least this size, the branches that pd_hash_bytes takes depend only on how many
 * such steps it needs. */
enum { PD_HASH_STEP = 32 };

uint64_t pd_hash_bytes(uint64_t seed, pd_bytes bytes);

#endif
