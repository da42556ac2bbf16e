/* The one account of decompressed bytes. Every layer charges it: wrappers, archives at any depth,
 * compressed records and compressed symbols. Only the outermost layer earns, because only its bytes
 * had to be sent, so nesting multiplies nothing. The unpacker hands its account to the worker. */
#ifndef PD_COMMON_LEDGER_H
#define PD_COMMON_LEDGER_H

#include <perfdecode/host.h>

#include "common/checked.h"

typedef struct pd_ledger {
    uint64_t arrived;  /* compressed bytes of the input itself, each counted once */
    uint64_t expanded; /* what all layers gave */
    /* How much of that is user stack dumps, which are nearly alike and take almost no work. A layer
     * that passes over a recording without parsing it counts all those bytes here, and they are
     * taken off again when the reader comes to them. */
    uint64_t stack_dumps;
} pd_ledger;

/* How large `expanded` may be. */
static inline uint64_t pd_ledger_allowance(const pd_ledger *ledger, const pd_limits *limits) {
    uint64_t earned = pd_multiply_capped(ledger->arrived, limits->expansion_ratio);
    uint64_t excused =
        pd_min(ledger->stack_dumps, pd_multiply_capped(earned, PD_STACK_EXPANSION - 1));
    return pd_add_capped(limits->max_expansion, pd_add_capped(earned, excused));
}

/* False once the account is past its allowance. */
static inline PD_MUST_USE bool pd_ledger_charge(pd_ledger *ledger, const pd_limits *limits,
                                                uint64_t expanded) {
    ledger->expanded = pd_add_capped(ledger->expanded, expanded);
    return ledger->expanded <= pd_ledger_allowance(ledger, limits);
}

#endif
