#include "base/hash.h"

#include "common/cursor.h"

uint64_t pd_hash_bytes(uint64_t seed, pd_bytes bytes) {
    const uint64_t odd = UINT64_C(0xd6e8feb86659fd93);
    uint64_t key = (seed + odd) * odd, hash = pd_hash_pair(seed, bytes.size, 0);
    pd_cursor c = pd_cursor_over(bytes, PD_HOST_BIG_ENDIAN);
    while (c.left >= 16) {
        uint64_t first = pd_u64(&c);
        hash = pd_mix(first ^ key, pd_u64(&c) ^ hash);
    }
    uint64_t word = c.left >= 8 ? pd_u64(&c) : 0, tail = 0;
    while (c.left) tail = tail << 8 | pd_u8(&c);
    return pd_mix(pd_mix(word ^ key, tail ^ hash), odd);
}
