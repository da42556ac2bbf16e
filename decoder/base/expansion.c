#include "base/expansion.h"

#include <inttypes.h>

#include "base/problems.h"
#include "base/table.h"

bool pd_charge_expansion(pd_context *cx, uint64_t arrived, uint64_t expanded) {
    pd_ledger *ledger = &cx->ledger;
    const pd_limits *limits = &cx->options.limits;
    ledger->arrived = pd_add_capped(ledger->arrived, arrived);
    if (pd_ledger_charge(ledger, limits, expanded)) return true;
    pd_report(cx, PD_CODE_EXPANSION_LIMIT, cx->reached,
              "%" PRIu64 " compressed bytes expand past the limit of %" PRIu64 " bytes%s%s",
              ledger->arrived, pd_ledger_allowance(ledger, limits),
              PD_OPTION("; raise it with ", cx->option_names.max_expansion));
    return false;
}

bool pd_charge_unpacked_input(pd_context *cx, pd_ledger unpacking) {
    cx->ledger.stack_dumps = pd_add_capped(cx->ledger.stack_dumps, unpacking.stack_dumps);
    return pd_charge_expansion(cx, unpacking.arrived, unpacking.expanded);
}

static void earn_for_symbols(pd_context *cx, uint64_t arrived) {
    uint64_t earned = pd_multiply_capped(arrived, cx->options.limits.expansion_ratio);
    cx->symbol_allowance = pd_add_capped(cx->symbol_allowance, earned);
}

/* Returns what is left for the ledger to pay. */
static uint64_t spend_on_symbols(pd_context *cx, uint64_t expanded) {
    uint64_t paid = pd_min(expanded, cx->symbol_allowance);
    cx->symbol_allowance -= paid;
    return expanded - paid;
}

void pd_charge_unpacked_symbols(pd_context *cx, pd_ledger unpacking) {
    pd_ledger *ledger = &cx->ledger;
    uint64_t allowed = pd_ledger_allowance(ledger, &cx->options.limits);
    uint64_t left = allowed - pd_min(allowed, ledger->expanded);
    earn_for_symbols(cx, unpacking.arrived);
    ledger->expanded += pd_min(spend_on_symbols(cx, unpacking.expanded), left);
}

/* A file can be reached by many names, and only its size is sure to stay the same. Two files of one
 * size earn as one, which is still far more than real files need. */
void pd_count_symbol_file(pd_context *cx, uint64_t size) {
    pd_region *outer = pd_enter_region(cx, NULL);
    if (!cx->symbol_file_sizes) cx->symbol_file_sizes = pd_allocate(cx, 1, sizeof(pd_table));
    pd_table *seen = cx->symbol_file_sizes;
    if (seen && pd_table_get(seen, 0, size) == PD_NONE && pd_table_put(cx, seen, 0, size, 0))
        earn_for_symbols(cx, size);
    pd_enter_region(cx, outer);
}

bool pd_charge_expanded(pd_context *cx, uint64_t expanded) {
    return pd_charge_expansion(cx, 0, spend_on_symbols(cx, expanded));
}

bool pd_may_expand(const pd_context *cx, uint64_t expanded) {
    pd_ledger trial = cx->ledger;
    return pd_ledger_charge(&trial, &cx->options.limits,
                            expanded - pd_min(expanded, cx->symbol_allowance));
}

pd_options pd_options_for_rereading(const pd_context *cx) {
    pd_options options = cx->options;
    uint64_t allowed = pd_max(pd_ledger_allowance(&cx->ledger, &options.limits), 1);
    options.limits.max_expansion =
        pd_add_capped(allowed, pd_multiply_capped(cx->ledger.expanded, 2));
    if (cx->input_is_unpacked) options.limits.expansion_ratio = 0;
    return options;
}
