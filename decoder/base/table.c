#include "base/table.h"

bool pd_table_put(pd_context *cx, pd_table *table, uint32_t scope, uint64_t key, uint32_t value) {
    if (!pd_hash_index_reserve(cx, &table->index, 1)) return false;
    table->seed = cx->options.seed;
    pd_hash_probe probe = pd_table_probe(table, scope, key);
    pd_table_entry *known = pd_table_search(table, &probe, scope, key);
    if (known) {
        known->value = value;
        return true;
    }
    uint32_t number = (uint32_t)table->count;
    if (!PD_APPEND(cx, table, ((pd_table_entry){key, scope, value}))) return false;
    pd_hash_index_add(&table->index, &probe, number);
    return true;
}

void pd_table_release(pd_context *cx, pd_table *table) {
    pd_release(cx, table->items);
    pd_hash_index_release(cx, &table->index);
    *table = (pd_table){0};
}
