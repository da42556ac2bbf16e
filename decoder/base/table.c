#include "base/table.h"

#include "base/cursor.h"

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

/* Twice the slots, all free. Numbers and hashes are 32 bits wide, which bounds a table too. */
static void *more_slots(pd_context *cx, size_t *capacity, size_t width) {
    uint64_t count = *capacity ? (uint64_t)*capacity * 2 : 16;
    void *slots = pd_resize(cx, NULL, count > PD_NONE ? UINT64_MAX : count, width);
    if (!slots) return NULL;
    *capacity = (size_t)count;
    return memset(slots, 0xff, *capacity * width);
}

static bool grow_table(pd_context *cx, pd_table *table) {
    pd_table grown = {.count = table->count, .capacity = table->capacity, .seed = cx->options.seed};
    grown.slots = more_slots(cx, &grown.capacity, sizeof *grown.slots);
    if (!grown.slots) return false;
    for (size_t i = 0; i < table->capacity; i++) {
        struct pd_table_slot slot = table->slots[i];
        if (slot.value != PD_NONE) *pd_table_slot(&grown, slot.scope, slot.key) = slot;
    }
    pd_release(cx, table->slots);
    *table = grown;
    return true;
}

bool pd_table_put(pd_context *cx, pd_table *table, uint32_t scope, uint64_t key, uint32_t value) {
    if (table->count >= table->capacity / 2 && !grow_table(cx, table)) return false;
    struct pd_table_slot *slot = pd_table_slot(table, scope, key);
    table->count += slot->value == PD_NONE;
    *slot = (struct pd_table_slot){key, scope, value};
    return true;
}

void pd_table_release(pd_context *cx, pd_table *table) {
    pd_release(cx, table->slots);
    *table = (pd_table){0};
}

static struct pd_interner_slot *interner_slot(const pd_interner *interner, uint32_t hash,
                                              pd_bytes bytes) {
    for (size_t at = hash;; at++) {
        struct pd_interner_slot *slot = &interner->slots[at & (interner->capacity - 1)];
        if (slot->number == PD_NONE) return slot;
        if (slot->hash == hash && pd_bytes_equal(interner->strings.items[slot->number], bytes))
            return slot;
    }
}

static bool grow_interner(pd_context *cx, pd_interner *interner) {
    size_t capacity = interner->capacity;
    struct pd_interner_slot *slots = more_slots(cx, &capacity, sizeof *slots);
    if (!slots) return false;
    for (size_t i = 0; i < interner->capacity; i++) {
        if (interner->slots[i].number == PD_NONE) continue;
        size_t at = interner->slots[i].hash;
        while (slots[at & (capacity - 1)].number != PD_NONE) at++;
        slots[at & (capacity - 1)] = interner->slots[i];
    }
    pd_release(cx, interner->slots);
    interner->slots = slots;
    interner->capacity = capacity;
    return true;
}

uint32_t pd_intern(pd_context *cx, pd_interner *interner, pd_bytes bytes) {
    if (interner->strings.count >= interner->capacity / 2 && !grow_interner(cx, interner))
        return PD_NONE;
    uint32_t hash = (uint32_t)pd_hash_bytes(cx->options.seed, bytes);
    struct pd_interner_slot *slot = interner_slot(interner, hash, bytes);
    if (slot->number != PD_NONE) return slot->number;

    void *copy = pd_arena_allocate(cx, bytes.size);
    if (!copy || !PD_APPEND(cx, &interner->strings, pd_bytes_at(copy, bytes.size))) return PD_NONE;
    pd_copy(copy, bytes);
    *slot = (struct pd_interner_slot){hash, (uint32_t)interner->strings.count - 1};
    return slot->number;
}

uint32_t pd_interned(const pd_context *cx, const pd_interner *interner, pd_bytes bytes) {
    if (!interner->capacity) return PD_NONE;
    return interner_slot(interner, (uint32_t)pd_hash_bytes(cx->options.seed, bytes), bytes)->number;
}
