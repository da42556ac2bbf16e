/* The one hash table. It maps the hash of a key to the number of an item. The items and their keys
 * lie in an array of the user's, so the user compares the keys.
 *
 *     if (!pd_hash_index_reserve(cx, &index, 1)) return PD_NONE;
 *     pd_hash_probe probe = pd_hash_probe_for(&index, hash);
 *     for (uint32_t number; (number = pd_hash_probe_next(&probe)) != PD_NONE;)
 *         if (has_key(number, key)) return number;
 *     pd_hash_index_add(&index, &probe, new_number);
 *
 * It cannot be walked in hash order, so no result can depend on the seed of the hashes. */
#ifndef PD_BASE_HASH_INDEX_H
#define PD_BASE_HASH_INDEX_H

#include "base/allocate.h"

/* The number of no item. */
#define PD_NONE UINT32_MAX

/* A table that outgrows the processor's caches is searched for this many keys at a time, so that
 * their cache misses overlap: first prefetch each slot, then each likely item, then compare. */
enum { PD_BATCH = 32 };

typedef struct pd_hash_slot {
    uint32_t hash;
    uint32_t number; /* PD_NONE in a free slot */
} pd_hash_slot;

/* Open addressing, at most half full. All zeros is an empty index. */
typedef struct pd_hash_index {
    pd_hash_slot *slots;
    size_t count;
    size_t capacity; /* 0 or a power of two */
} pd_hash_index;

PD_MUST_USE bool pd_hash_index_grow(pd_context *cx, pd_hash_index *index, size_t more);

/* Makes sure that `more` items can be added. False if there is no memory. */
static inline PD_MUST_USE bool pd_hash_index_reserve(pd_context *cx, pd_hash_index *index,
                                                     size_t more) {
    return more <= index->capacity / 2 - index->count || pd_hash_index_grow(cx, index, more);
}

/* Removes all items, and keeps the memory. */
void pd_hash_index_clear(pd_hash_index *index);

void pd_hash_index_release(pd_context *cx, pd_hash_index *index);

/* A search for one hash. It is valid until the index changes. */
typedef struct pd_hash_probe {
    const pd_hash_slot *slots;
    size_t mask, position;
    uint32_t hash;
} pd_hash_probe;

/* The index must have slots: something has been reserved in it. */
static inline pd_hash_probe pd_hash_probe_for(const pd_hash_index *index, uint32_t hash) {
    PD_ASSERT(index->capacity > 0);
    return (pd_hash_probe){index->slots, index->capacity - 1, hash, hash};
}

/* The next item that has the probe's hash. After the last it returns PD_NONE, and stays on the free
 * slot where a new item belongs. */
static inline uint32_t pd_hash_probe_next(pd_hash_probe *probe) {
    for (;;) {
        pd_hash_slot slot = probe->slots[probe->position & probe->mask];
        if (slot.number == PD_NONE) return PD_NONE;
        probe->position++;
        if (slot.hash == probe->hash) return slot.number;
    }
}

/* Adds an item at the free slot where `probe` has ended. */
static inline void pd_hash_index_add(pd_hash_index *index, const pd_hash_probe *probe,
                                     uint32_t number) {
    pd_hash_slot *slot = &index->slots[probe->position & (index->capacity - 1)];
    PD_ASSERT(slot->number == PD_NONE && index->count < index->capacity / 2);
    *slot = (pd_hash_slot){probe->hash, number};
    index->count++;
}

/* Puts another item in the place of the one that `probe` has just found. */
static inline void pd_hash_index_replace(pd_hash_index *index, const pd_hash_probe *probe,
                                         uint32_t number) {
    index->slots[(probe->position - 1) & (index->capacity - 1)].number = number;
}

static inline void pd_hash_index_prefetch(const pd_hash_index *index, uint32_t hash) {
    pd_prefetch(&index->slots[hash & (index->capacity - 1)]);
}

/* The first item with this hash, which is nearly always the one sought; or PD_NONE. */
static inline uint32_t pd_hash_index_first(const pd_hash_index *index, uint32_t hash) {
    pd_hash_probe probe = pd_hash_probe_for(index, hash);
    return pd_hash_probe_next(&probe);
}

#endif
