#include "timeline/chains.h"

enum { HEADER_WORDS = (sizeof(pd_chain) + 7) / 8, FIRST_CAPACITY = 64 };

static bool grow(pd_context *cx, pd_chains *chains) {
    size_t capacity = chains->capacity ? chains->capacity * 2 : FIRST_CAPACITY;
    struct pd_chain_slot *slots = pd_resize(cx, NULL, capacity, sizeof *slots);
    if (!slots) return false;
    memset(slots, 0xff, capacity * sizeof *slots);
    for (size_t i = 0; i < chains->capacity; i++) {
        if (chains->slots[i].number == PD_NONE) continue;
        size_t at = chains->slots[i].hash;
        while (slots[at & (capacity - 1)].number != PD_NONE) at++;
        slots[at & (capacity - 1)] = chains->slots[i];
    }
    pd_release(cx, chains->slots);
    chains->slots = slots;
    chains->capacity = capacity;
    return true;
}

static uint32_t store(pd_context *cx, pd_chains *chains, uint32_t mode, pd_bytes words) {
    size_t count = words.size / 8;
    uint64_t more = chains->words.count < PD_NONE ? HEADER_WORDS + count : UINT64_MAX;
    if (!PD_RESERVE(cx, &chains->words, more)) return PD_NONE;
    uint32_t number = (uint32_t)chains->words.count;
    chains->words.count += HEADER_WORDS + count;
    chains->count++;
    pd_chain *chain = pd_chain_at(chains, number);
    *chain = (pd_chain){.count = (uint32_t)count, .mode = mode};
    pd_copy(chain->words, words);
    return number;
}

uint32_t pd_chain_intern(pd_context *cx, pd_chains *chains, uint32_t mode, pd_bytes words) {
    if (chains->count >= chains->capacity / 2 && !grow(cx, chains)) return PD_NONE;
    uint32_t hash = (uint32_t)pd_hash_bytes(cx->options.seed, words) + mode;
    for (size_t at = hash;; at++) {
        struct pd_chain_slot *slot = &chains->slots[at & (chains->capacity - 1)];
        if (slot->number == PD_NONE) {
            *slot = (struct pd_chain_slot){hash, store(cx, chains, mode, words)};
            return slot->number;
        }
        /* Equal words with equal hashes have equal modes. */
        if (slot->hash == hash &&
            pd_bytes_equal(pd_chain_words(pd_chain_at(chains, slot->number)), words))
            return slot->number;
    }
}

void pd_chains_release(pd_context *cx, pd_chains *chains) {
    pd_release(cx, chains->words.items);
    pd_release(cx, chains->slots);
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
