/* Callchains as they were recorded, each distinct one stored once. */
#ifndef PD_TIMELINE_CALLCHAINS_H
#define PD_TIMELINE_CALLCHAINS_H

#include <perfdecode/record.h>

#include "base/table.h"

/* Cache for the profile builder: the list of callers that these addresses gave, and the version of
 * the address space that they were looked up in. No address space has version 0. */
typedef struct pd_cached_callers {
    uint64_t version;
    uint32_t value;
} pd_cached_callers;

typedef struct pd_callchain {
    pd_cached_callers cached;
    uint32_t count;
    uint32_t mode;    /* the pd_cpumode of the words before the first marker */
    uint64_t words[]; /* addresses and markers, innermost first */
} pd_callchain;

/* All zeros is an empty store. A callchain's number is its index in `words`. */
typedef struct pd_callchain_store {
    PD_VECTOR(uint64_t) words;
    pd_hash_index index;
} pd_callchain_store;

typedef struct pd_callchain_key {
    pd_bytes words; /* in the host's byte order, at any alignment, and not in the store */
    uint32_t mode;
} pd_callchain_key;

/* The chain's number. PD_NONE if it has no words, or if there is no memory. */
uint32_t pd_callchain_intern(pd_context *cx, pd_callchain_store *callchains, pd_callchain_key key);

enum { PD_CALLCHAIN_BATCH = 128 };

/* A fast path that does the same for up to PD_CALLCHAIN_BATCH chains. False if there is no memory.
 */
PD_MUST_USE bool pd_callchains_intern(pd_context *cx, pd_callchain_store *callchains,
                                      const pd_callchain_key *keys, size_t count,
                                      uint32_t *numbers);

/* It lasts until the next chain is interned. */
static inline pd_callchain *pd_callchain_at(const pd_callchain_store *callchains, uint32_t number) {
    return (pd_callchain *)&PD_AT(&callchains->words, number);
}

static inline pd_bytes pd_callchain_words(const pd_callchain *chain) {
    return pd_bytes_at(chain->words, chain->count * sizeof(uint64_t));
}

void pd_callchains_release(pd_context *cx, pd_callchain_store *callchains);

/* The mode of the addresses that follow a PD_CONTEXT_ marker. */
static inline pd_cpumode pd_mode_after(uint64_t marker) {
    switch (marker) {
    case PD_CONTEXT_KERNEL: return PD_CPUMODE_KERNEL;
    case PD_CONTEXT_USER:
    case PD_CONTEXT_USER_DEFERRED: return PD_CPUMODE_USER;
    case PD_CONTEXT_GUEST_KERNEL: return PD_CPUMODE_GUEST_KERNEL;
    case PD_CONTEXT_GUEST_USER: return PD_CPUMODE_GUEST_USER;
    default: return PD_CPUMODE_UNKNOWN;
    }
}

#endif
