#include "profile/range_cache.h"

enum { SLOTS = PD_OR_TINY(1 << 14, 4), BLOCK = 256 };

struct pd_range_cache {
    struct slot {
        uint64_t start;
        uint32_t size, module, location;
    } slots[SLOTS];
};

/* A file that makes its blocks collide only loses the cache's help. */
static size_t slot_of(uint32_t module, uint64_t position) {
    return (size_t)((position / BLOCK + module * UINT64_C(0x9e3779b1)) % SLOTS);
}

void pd_range_cache_put(pd_context *cx, pd_range_cache **cache, uint32_t module, uint64_t position,
                        pd_margins margins, uint32_t location) {
    if (!*cache) *cache = pd_allocate(cx, 1, sizeof **cache);
    if (!*cache) return;
    uint64_t before = pd_min(margins.before, BLOCK), after = pd_min(margins.after, BLOCK);
    (*cache)->slots[slot_of(module, position)] =
        (struct slot){position - before, (uint32_t)(before + 1 + after), module, location};
}

uint32_t pd_range_cache_get(const pd_range_cache *cache, uint32_t module, uint64_t position) {
    const struct slot *slot = &cache->slots[slot_of(module, position)];
    return slot->module == module && position - slot->start < slot->size ? slot->location : PD_NONE;
}
