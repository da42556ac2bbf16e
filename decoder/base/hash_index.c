#include "base/hash_index.h"

enum { FIRST_CAPACITY = PD_OR_TINY(16, 4) };

void pd_hash_index_clear(pd_hash_index *index) {
    if (index->slots) memset(index->slots, 0xff, index->capacity * sizeof *index->slots);
    index->count = 0;
}

bool pd_hash_index_grow(pd_context *cx, pd_hash_index *index, size_t more) {
    uint64_t needed = pd_add_capped(index->count, more), capacity = FIRST_CAPACITY;
    /* Hashes and numbers are 32 bits wide. Past that, ask for a size that the budget refuses. */
    if (needed > PD_NONE / 4) capacity = UINT64_MAX;
    while (capacity / 2 < pd_min(needed, PD_NONE)) capacity *= 2;
    pd_hash_index grown = {.slots = pd_resize(cx, NULL, capacity, sizeof *grown.slots)};
    if (!grown.slots) return false;
    grown.capacity = (size_t)capacity;
    pd_hash_index_clear(&grown);
    for (size_t i = 0; i < index->capacity; i++) {
        pd_hash_slot slot = index->slots[i];
        if (slot.number == PD_NONE) continue;
        pd_hash_probe probe = pd_hash_probe_for(&grown, slot.hash);
        while (pd_hash_probe_next(&probe) != PD_NONE) continue;
        pd_hash_index_add(&grown, &probe, slot.number);
    }
    pd_release(cx, index->slots);
    *index = grown;
    return true;
}

void pd_hash_index_release(pd_context *cx, pd_hash_index *index) {
    pd_release(cx, index->slots);
    *index = (pd_hash_index){0};
}
