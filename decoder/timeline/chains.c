#include "timeline/chains.h"

enum { HEADER_WORDS = (sizeof(pd_chain) + 7) / 8, CACHE_LINE = 64, MOST_FETCHED = 6 * CACHE_LINE };

static uint32_t store(pd_context *cx, pd_chains *chains, pd_chain_key key) {
    size_t count = key.words.size / 8;
    uint64_t more = chains->words.count < PD_NONE ? HEADER_WORDS + count : UINT64_MAX;
    if (!PD_RESERVE(cx, &chains->words, more)) return PD_NONE;
    uint32_t number = (uint32_t)chains->words.count;
    chains->words.count += HEADER_WORDS + count;
    pd_chain *chain = pd_chain_at(chains, number);
    *chain = (pd_chain){.count = (uint32_t)count, .mode = key.mode};
    pd_copy(chain->words, key.words);
    return number;
}

/* The mode is added to the hash, so equal words with equal hashes have equal modes. */
static uint32_t find_or_store(pd_context *cx, pd_chains *chains, pd_chain_key key, uint32_t hash) {
    pd_hash_probe probe = pd_hash_probe_for(&chains->index, hash);
    uint32_t number;
    while ((number = pd_hash_probe_next(&probe)) != PD_NONE)
        if (pd_bytes_equal(pd_chain_words(pd_chain_at(chains, number)), key.words)) return number;
    number = store(cx, chains, key);
    if (number != PD_NONE) pd_hash_index_add(&chains->index, &probe, number);
    return number;
}

static void fetch_chain(const pd_chains *chains, uint32_t number, size_t size) {
    const uint8_t *start = (const uint8_t *)pd_chain_at(chains, number);
    size = pd_clamp(sizeof(pd_chain) + size, (chains->words.count - number) * 8);
    for (size_t at = 0; at < size && at < MOST_FETCHED; at += CACHE_LINE) pd_prefetch(start + at);
    pd_prefetch(start + size - 1);
}

bool pd_chains_intern(pd_context *cx, pd_chains *chains, const pd_chain_key *keys, size_t count,
                      uint32_t *numbers) {
    if (!pd_hash_index_reserve(cx, &chains->index, PD_BATCH)) return false;
    uint32_t hashes[PD_BATCH];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = (uint32_t)pd_hash_bytes(cx->options.seed, keys[i].words) + keys[i].mode;
        pd_hash_index_prefetch(&chains->index, hashes[i]);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t likely = pd_hash_index_first(&chains->index, hashes[i]);
        if (likely != PD_NONE) fetch_chain(chains, likely, keys[i].words.size);
    }
    for (size_t i = 0; i < count; i++)
        numbers[i] = keys[i].words.size ? find_or_store(cx, chains, keys[i], hashes[i]) : PD_NONE;
    return !cx->stopped;
}

void pd_chains_release(pd_context *cx, pd_chains *chains) {
    pd_release(cx, chains->words.items);
    pd_hash_index_release(cx, &chains->index);
    *chains = (pd_chains){0};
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
