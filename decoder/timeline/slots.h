/* The index of a hash table whose items lie elsewhere, for tables that outgrow the processor's
 * caches. Their users look keys up a batch at a time, in three passes, so that the cache misses of
 * a batch overlap: fetch each slot, fetch each likely item, compare. */
#ifndef PD_TIMELINE_SLOTS_H
#define PD_TIMELINE_SLOTS_H

#include "base/table.h"

typedef struct pd_slot {
    uint32_t hash;
    uint32_t number; /* PD_NONE in a free slot */
} pd_slot;

/* All zeros is an empty one. */
typedef struct pd_slots {
    pd_slot *all;
    size_t used, capacity;
} pd_slots;

bool pd_slots_grow(pd_context *cx, pd_slots *slots);

/* Makes room for a batch of new items. False if there is no memory. */
static inline bool pd_slots_reserve(pd_context *cx, pd_slots *slots) {
    return slots->used + PD_BATCH <= slots->capacity / 2 || pd_slots_grow(cx, slots);
}

static inline pd_slot *pd_slot_at(const pd_slots *slots, size_t at) {
    return &slots->all[at & (slots->capacity - 1)];
}

/* The next slot from `*at` that is free or has this hash. Start with `*at` equal to the hash. */
static inline pd_slot *pd_slot_next(const pd_slots *slots, uint32_t hash, size_t *at) {
    pd_slot *slot;
    do slot = pd_slot_at(slots, (*at)++);
    while (slot->hash != hash && slot->number != PD_NONE);
    return slot;
}

/* The item that is probably the one sought, or PD_NONE. */
static inline uint32_t pd_slots_guess(const pd_slots *slots, uint32_t hash) {
    size_t at = hash;
    return pd_slot_next(slots, hash, &at)->number;
}

#endif
