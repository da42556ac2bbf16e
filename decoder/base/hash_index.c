#include "base/hash_index.h"

enum { FIRST_CAPACITY = PD_OR_TINY(16, 4), MOVED_AT_ONCE = PD_OR_TINY(256, 2) };

void pd_hash_index_clear(pd_hash_index *index) {
    if (index->slots) memset(index->slots, 0xff, index->capacity * sizeof *index->slots);
    index->count = 0;
}

/* Whether a slot is in use cannot be predicted, so those in use are gathered without a branch. */
static void move_slots(pd_hash_index *to, const pd_hash_slot *slots, size_t count) {
    pd_hash_slot used[MOVED_AT_ONCE];
    size_t used_count = 0;
    for (size_t i = 0; i < count; i++) {
        used[used_count] = slots[i];
        used_count += slots[i].number != PD_NONE;
    }
    for (size_t i = 0; i < used_count; i++) {
        pd_hash_probe probe = pd_hash_probe_for(to, used[i].hash);
        while (pd_hash_probe_next(&probe) != PD_NONE) continue;
        pd_hash_index_add(to, &probe, used[i].number);
    }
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
    for (size_t first = 0; first < index->capacity; first += MOVED_AT_ONCE)
        move_slots(&grown, index->slots + first, pd_clamp(MOVED_AT_ONCE, index->capacity - first));
    pd_release(cx, index->slots);
    *index = grown;
    return true;
}

void pd_hash_index_release(pd_context *cx, pd_hash_index *index) {
    pd_release(cx, index->slots);
    *index = (pd_hash_index){0};
}
