#include "base/hash.h"

#include "common/cursor.h"

/* The word at `offset`, or else the last word. `all` has at least one. */
static inline uint64_t word_near(pd_cursor all, size_t offset) {
    pd_skip(&all, pd_min(offset, all.left - 8));
    return pd_u64(&all);
}

static inline void mix_step(pd_cursor c, uint64_t key, uint64_t *low, uint64_t *high) {
    uint64_t first = pd_u64(&c), second = pd_u64(&c), third = pd_u64(&c), fourth = pd_u64(&c);
    *low = pd_mix(first ^ key, second ^ *low);
    *high = pd_mix(third ^ key, fourth ^ *high);
}

/* Each step mixes four words into two lanes, whose multiplications overlap. The last step reads
 * some bytes twice rather than ask how many are left, which the processor could not predict. The
 * size is part of the hash, so that makes no two inputs alike. */
uint64_t pd_hash_bytes(uint64_t seed, pd_bytes bytes) {
    const uint64_t odd = UINT64_C(0xd6e8feb86659fd93);
    const pd_cursor all = pd_cursor_over(bytes, PD_HOST_BIG_ENDIAN);
    uint64_t key = (seed + odd) * odd, low = seed ^ odd, high = low * odd;
    if (all.left >= PD_HASH_STEP) {
        for (pd_cursor c = all; c.left > PD_HASH_STEP; pd_skip(&c, PD_HASH_STEP))
            mix_step(c, key, &low, &high);
        mix_step(pd_after(all, all.left - PD_HASH_STEP), key, &low, &high);
    } else if (all.left >= 8) {
        low = pd_mix(word_near(all, 0) ^ key, word_near(all, 8) ^ low);
        high = pd_mix(word_near(all, 16) ^ key, word_near(all, 24) ^ high);
    } else {
        uint64_t word = 0;
        for (pd_cursor c = all; c.left;) word = word << 8 | pd_u8(&c);
        low = pd_mix(word ^ key, low);
    }
    return pd_mix(low + high + all.left, key);
}
