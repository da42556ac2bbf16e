/* Hash tables, keyed with the run's seed. Neither kind can be walked in hash order, so no result
 * can depend on the seed. All zeros is an empty one. */
#ifndef PD_BASE_TABLE_H
#define PD_BASE_TABLE_H

#include "base/vector.h"

#define PD_NONE UINT32_MAX

/* The two halves of the full product, folded together. */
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

uint64_t pd_hash_bytes(uint64_t seed, pd_bytes bytes);

/* From a key of 64 + 32 bits to an index. Pass 0 for `scope` when 64 bits are enough. */
typedef struct pd_table {
    struct pd_table_slot {
        uint64_t key;
        uint32_t scope;
        uint32_t value; /* PD_NONE in a free slot */
    } * slots;
    size_t count, capacity;
    uint64_t seed;
} pd_table;

static inline struct pd_table_slot *pd_table_slot(const pd_table *table, uint32_t scope,
                                                  uint64_t key) {
    for (size_t at = (size_t)pd_hash_pair(table->seed, key, scope);; at++) {
        struct pd_table_slot *slot = &table->slots[at & (table->capacity - 1)];
        if (slot->value == PD_NONE || (slot->key == key && slot->scope == scope)) return slot;
    }
}

/* PD_NONE if the key is absent. */
static inline uint32_t pd_table_get(const pd_table *table, uint32_t scope, uint64_t key) {
    return table->count ? pd_table_slot(table, scope, key)->value : PD_NONE;
}

/* Adds or replaces. `value` is not PD_NONE. False if there is no memory. */
bool pd_table_put(pd_context *cx, pd_table *table, uint32_t scope, uint64_t key, uint32_t value);

void pd_table_release(pd_context *cx, pd_table *table);

/* Numbers distinct byte strings 0, 1, 2 ... in order of arrival, and keeps a copy of each. A
 * string that gets the number `strings.count` had before the call is new. */
typedef struct pd_interner {
    PD_VECTOR(pd_bytes) strings; /* by number; the copies never move, and are aligned to 8 */
    struct pd_interner_slot {
        uint32_t hash;
        uint32_t number; /* PD_NONE in a free slot */
    } * slots;
    size_t capacity;
} pd_interner;

/* PD_NONE if there is no memory. */
uint32_t pd_intern(pd_context *cx, pd_interner *interner, pd_bytes bytes);

/* PD_NONE if it is absent. */
uint32_t pd_interned(const pd_context *cx, const pd_interner *interner, pd_bytes bytes);

#endif
