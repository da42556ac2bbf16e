/* A map from a pair of numbers to a number, such as from (module, offset) to a location. */
#ifndef PD_BASE_TABLE_H
#define PD_BASE_TABLE_H

#include "base/hash.h"
#include "base/hash_index.h"
#include "base/vector.h"

/* The key is `scope` and `key` together. Pass 0 for `scope` when 64 bits are enough. */
typedef struct pd_table_entry {
    uint64_t key;
    uint32_t scope;
    uint32_t value;
} pd_table_entry;

/* All zeros is an empty table. */
typedef struct pd_table {
    pd_table_entry *items; /* in order of arrival, as in a PD_VECTOR */
    size_t count, capacity;
    pd_hash_index index;
    uint64_t seed;
} pd_table;

static inline pd_hash_probe pd_table_probe(const pd_table *table, uint32_t scope, uint64_t key) {
    return pd_hash_probe_for(&table->index, (uint32_t)pd_hash_pair(table->seed, key, scope));
}

static inline pd_table_entry *pd_table_search(const pd_table *table, pd_hash_probe *probe,
                                              uint32_t scope, uint64_t key) {
    for (uint32_t number; (number = pd_hash_probe_next(probe)) != PD_NONE;) {
        pd_table_entry *entry = &PD_AT(table, number);
        if (entry->key == key && entry->scope == scope) return entry;
    }
    return NULL;
}

/* PD_NONE if the key is absent. */
static inline uint32_t pd_table_get(const pd_table *table, uint32_t scope, uint64_t key) {
    if (table->count == 0) return PD_NONE;
    pd_hash_probe probe = pd_table_probe(table, scope, key);
    const pd_table_entry *entry = pd_table_search(table, &probe, scope, key);
    return entry ? entry->value : PD_NONE;
}

/* Adds the key, or replaces its value. False if there is no memory. */
PD_MUST_USE bool pd_table_put(pd_context *cx, pd_table *table, uint32_t scope, uint64_t key,
                              uint32_t value);

/* For a table that numbers its keys 0, 1, 2 ... in order of arrival: the key's number, after adding
 * it if it is new. PD_NONE if there is no memory. */
static inline uint32_t pd_table_number(pd_context *cx, pd_table *table, uint32_t scope,
                                       uint64_t key) {
    uint32_t number = pd_table_get(table, scope, key);
    if (number != PD_NONE) return number;
    number = (uint32_t)table->count;
    return pd_table_put(cx, table, scope, key, number) ? number : PD_NONE;
}

void pd_table_release(pd_context *cx, pd_table *table);

#endif
