#include "base/interner.h"

#include "base/hash.h"

static pd_hash_probe probe_for(const pd_context *cx, const pd_interner *interner, pd_bytes bytes) {
    return pd_hash_probe_for(&interner->index, (uint32_t)pd_hash_bytes(cx->options.seed, bytes));
}

static uint32_t search(const pd_interner *interner, pd_hash_probe *probe, pd_bytes bytes) {
    for (uint32_t number; (number = pd_hash_probe_next(probe)) != PD_NONE;)
        if (pd_bytes_equal(PD_AT(&interner->strings, number), bytes)) return number;
    return PD_NONE;
}

uint32_t pd_intern(pd_context *cx, pd_interner *interner, pd_bytes bytes) {
    if (!pd_hash_index_reserve(cx, &interner->index, 1)) return PD_NONE;
    pd_hash_probe probe = probe_for(cx, interner, bytes);
    uint32_t number = search(interner, &probe, bytes);
    if (number != PD_NONE) return number;

    number = (uint32_t)interner->strings.count;
    void *copy = pd_arena_allocate(cx, bytes.size);
    if (!copy || !PD_APPEND(cx, &interner->strings, pd_bytes_at(copy, bytes.size))) return PD_NONE;
    pd_copy_into(copy, bytes.size, bytes);
    pd_hash_index_add(&interner->index, &probe, number);
    return number;
}

bool pd_intern_new(pd_context *cx, pd_interner *interner, pd_bytes bytes) {
    size_t count = interner->strings.count;
    return pd_intern(cx, interner, bytes) == count;
}

uint32_t pd_interned(const pd_context *cx, const pd_interner *interner, pd_bytes bytes) {
    if (interner->strings.count == 0) return PD_NONE;
    pd_hash_probe probe = probe_for(cx, interner, bytes);
    return search(interner, &probe, bytes);
}
