#include "timeline/callchains.h"

enum {
    HEADER_WORDS = (sizeof(pd_callchain) + 7) / 8,
    RED_ZONE_WORDS = PD_RED_ZONE / 8,
    CACHE_LINE = 64,
    MOST_FETCHED = 6 * CACHE_LINE
};

/* Poisons the red zone after each chain, from chain `number` on. */
static void poison_red_zones(const pd_callchain_store *callchains, size_t number) {
    while (PD_ASAN && number < callchains->words.count) {
        const pd_callchain *chain = pd_callchain_at(callchains, (uint32_t)number);
        pd_poison(chain->words + chain->count, PD_RED_ZONE);
        number += HEADER_WORDS + chain->count + RED_ZONE_WORDS;
    }
}

static uint32_t store(pd_context *cx, pd_callchain_store *callchains, pd_callchain_key key) {
    size_t count = key.words.size / 8, words = HEADER_WORDS + count + RED_ZONE_WORDS;
    size_t old_capacity = callchains->words.capacity;
    uint64_t more = callchains->words.count < PD_NONE ? words : UINT64_MAX;
    if (!PD_RESERVE(cx, &callchains->words, more)) return PD_NONE;
    uint32_t number = (uint32_t)PD_ADD_UNSET(&callchains->words, words);
    pd_callchain *chain = pd_callchain_at(callchains, number);
    *chain = (pd_callchain){.count = (uint32_t)count, .mode = key.mode};
    pd_copy_into(chain->words, count * sizeof *chain->words, key.words);
    poison_red_zones(callchains, callchains->words.capacity == old_capacity ? number : 0);
    return number;
}

/* The mode is added to the hash, so equal words with equal hashes have equal modes. */
static uint32_t find_or_store(pd_context *cx, pd_callchain_store *callchains, pd_callchain_key key,
                              uint32_t hash) {
    pd_hash_probe probe = pd_hash_probe_for(&callchains->index, hash);
    uint32_t number;
    while ((number = pd_hash_probe_next(&probe)) != PD_NONE)
        if (pd_bytes_equal(pd_callchain_words(pd_callchain_at(callchains, number)), key.words))
            return number;
    number = store(cx, callchains, key);
    if (number != PD_NONE) pd_hash_index_add(&callchains->index, &probe, number);
    return number;
}

static void fetch_chain(const pd_callchain_store *callchains, uint32_t number, size_t size) {
    const uint8_t *start = (const uint8_t *)pd_callchain_at(callchains, number);
    size = pd_clamp(sizeof(pd_callchain) + size, (callchains->words.count - number) * 8);
    for (size_t at = 0; at < size && at < MOST_FETCHED; at += CACHE_LINE) pd_prefetch(start + at);
    pd_prefetch(start + size - 1);
}

bool pd_callchains_intern(pd_context *cx, pd_callchain_store *callchains,
                          const pd_callchain_key *keys, size_t count, uint32_t *numbers) {
    if (!pd_hash_index_reserve(cx, &callchains->index, PD_BATCH)) return false;
    uint32_t hashes[PD_BATCH];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = (uint32_t)pd_hash_bytes(cx->options.seed, keys[i].words) + keys[i].mode;
        pd_hash_index_prefetch(&callchains->index, hashes[i]);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t likely = pd_hash_index_first(&callchains->index, hashes[i]);
        if (likely != PD_NONE) fetch_chain(callchains, likely, keys[i].words.size);
    }
    for (size_t i = 0; i < count; i++)
        numbers[i] =
            keys[i].words.size ? find_or_store(cx, callchains, keys[i], hashes[i]) : PD_NONE;
    return !cx->stopped;
}

void pd_callchains_release(pd_context *cx, pd_callchain_store *callchains) {
    pd_release(cx, callchains->words.items);
    pd_hash_index_release(cx, &callchains->index);
    *callchains = (pd_callchain_store){0};
}

pd_cpumode pd_mode_after(uint64_t marker) {
    switch (marker) {
    case PD_CONTEXT_KERNEL: return PD_CPUMODE_KERNEL;
    case PD_CONTEXT_USER:
    case PD_CONTEXT_USER_DEFERRED: return PD_CPUMODE_USER;
    case PD_CONTEXT_GUEST_KERNEL: return PD_CPUMODE_GUEST_KERNEL;
    case PD_CONTEXT_GUEST_USER: return PD_CPUMODE_GUEST_USER;
    default: return PD_CPUMODE_UNKNOWN;
    }
}
