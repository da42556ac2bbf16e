/* Callchains as they were recorded, each distinct one stored once. */
#ifndef PD_TIMELINE_CHAINS_H
#define PD_TIMELINE_CHAINS_H

#include <perfdecode/record.h>

#include "base/table.h"

/* Where a later stage keeps what it made of some addresses, and in which version of an address
 * space. No space has version 0. */
typedef struct pd_memo {
    uint64_t version;
    uint32_t value;
} pd_memo;

typedef struct pd_chain {
    pd_memo memo;
    uint32_t count;
    uint32_t mode;    /* the pd_cpumode of the words before the first marker */
    uint64_t words[]; /* addresses and markers, innermost first */
} pd_chain;

/* All zeros is an empty store. A chain's number is where it starts in `words`. */
typedef struct pd_chains {
    PD_VECTOR(uint64_t) words;
    pd_hash_index index;
} pd_chains;

typedef struct pd_chain_key {
    pd_bytes words; /* in the host's byte order, at any alignment, and not in the store */
    uint32_t mode;
} pd_chain_key;

/* Gives the numbers of up to PD_BATCH chains: PD_NONE for one with no words. False if there is no
 * memory. */
bool pd_chains_intern(pd_context *cx, pd_chains *chains, const pd_chain_key *keys, size_t count,
                      uint32_t *numbers);

static inline uint32_t pd_chain_intern(pd_context *cx, pd_chains *chains, pd_chain_key key) {
    uint32_t number;
    return pd_chains_intern(cx, chains, &key, 1, &number) ? number : PD_NONE;
}

/* It lasts until the next chain is interned. */
static inline pd_chain *pd_chain_at(const pd_chains *chains, uint32_t number) {
    return (pd_chain *)(chains->words.items + number);
}

static inline pd_bytes pd_chain_words(const pd_chain *chain) {
    return pd_bytes_at(chain->words, chain->count * sizeof(uint64_t));
}

void pd_chains_release(pd_context *cx, pd_chains *chains);

/* The mode of the addresses that follow a PD_CONTEXT_ marker. */
pd_cpumode pd_mode_after(uint64_t marker);

#endif
