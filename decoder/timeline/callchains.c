#include "timeline/callchains.h"

enum {
    HEADER_WORDS = (sizeof(pd_callchain) + 7) / 8,
    RED_ZONE_WORDS = PD_RED_ZONE / 8,
    CACHE_LINE = 64,
    MOST_FETCHED = 6 * CACHE_LINE,
    LENGTH_CLASSES = PD_OR_TINY(16, 3)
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

static inline bool has_words(const pd_callchain_store *callchains, uint32_t number,
                             pd_bytes words) {
    return pd_bytes_equal(pd_callchain_words(pd_callchain_at(callchains, number)), words);
}

/* The mode is added to the hash, so equal words with equal hashes have equal modes. */
static uint32_t find_or_store(pd_context *cx, pd_callchain_store *callchains, pd_callchain_key key,
                              uint32_t hash) {
    pd_hash_probe probe = pd_hash_probe_for(&callchains->index, hash);
    uint32_t number;
    while ((number = pd_hash_probe_next(&probe)) != PD_NONE)
        if (has_words(callchains, number, key.words)) return number;
    number = store(cx, callchains, key);
    if (number != PD_NONE) pd_hash_index_add(&callchains->index, &probe, number);
    return number;
}

static inline void fetch_chain(const pd_callchain *chain, size_t size) {
    pd_prefetch(chain);
    for (size_t at = 0; at < pd_min(size, MOST_FETCHED); at += CACHE_LINE)
        pd_prefetch_ahead(chain->words, at);
    pd_prefetch_ahead(chain->words, size - 1);
}

static inline size_t class_of(pd_callchain_key key) {
    return pd_clamp((key.words.size + PD_HASH_STEP - 1) / PD_HASH_STEP, LENGTH_CLASSES - 1);
}

/* A callchain's length is as good as random, so each loop over its words would be mispredicted
 * where it ends: to hash them, to fetch them and to compare them. Among chains of one length it is
 * not. This is a counting sort. It returns the number of empty keys, which come first. */
static size_t order_by_length(const pd_callchain_key *keys, size_t count, uint8_t *restrict order) {
    uint32_t next[LENGTH_CLASSES + 1] = {0};
    for (size_t i = 0; i < count; i++) next[class_of(keys[i]) + 1]++;
    size_t empty = next[1];
    for (size_t i = 1; i < LENGTH_CLASSES; i++) next[i] += next[i - 1];
    for (size_t i = 0; i < count; i++) order[next[class_of(keys[i])]++] = (uint8_t)i;
    return empty;
}

static inline uint32_t hash_of(const pd_context *cx, pd_callchain_key key) {
    return (uint32_t)pd_hash_bytes(cx->options.seed, key.words) + key.mode;
}

uint32_t pd_callchain_intern(pd_context *cx, pd_callchain_store *callchains, pd_callchain_key key) {
    if (!key.words.size || !pd_hash_index_reserve(cx, &callchains->index, 1)) return PD_NONE;
    return find_or_store(cx, callchains, key, hash_of(cx, key));
}

bool pd_callchains_intern(pd_context *cx, pd_callchain_store *callchains,
                          const pd_callchain_key *keys, size_t count, uint32_t *restrict numbers) {
    PD_ASSERT(count <= PD_CALLCHAIN_BATCH);
    uint8_t order[PD_CALLCHAIN_BATCH];
    size_t empty = order_by_length(keys, count, order);
    if (!pd_hash_index_reserve(cx, &callchains->index, count - empty)) return false;
    uint32_t hashes[PD_CALLCHAIN_BATCH];
    const uint8_t *first = order + empty, *end = order + count;
    for (const uint8_t *i = order; i < first; i++) numbers[*i] = PD_NONE;
    for (const uint8_t *i = first; i < end; i++) {
        hashes[*i] = hash_of(cx, keys[*i]);
        pd_hash_index_prefetch(&callchains->index, hashes[*i]);
    }
    for (const uint8_t *i = first; i < end; i++) {
        uint32_t likely = numbers[*i] = pd_hash_index_first(&callchains->index, hashes[*i]);
        if (likely != PD_NONE)
            fetch_chain(pd_callchain_at(callchains, likely), keys[*i].words.size);
    }
    for (const uint8_t *i = first; i < end; i++)
        if (numbers[*i] == PD_NONE || !has_words(callchains, numbers[*i], keys[*i].words))
            numbers[*i] = find_or_store(cx, callchains, keys[*i], hashes[*i]);
    return !cx->stopped;
}

void pd_callchains_release(pd_context *cx, pd_callchain_store *callchains) {
    pd_release(cx, callchains->words.items);
    pd_hash_index_release(cx, &callchains->index);
    *callchains = (pd_callchain_store){0};
}
