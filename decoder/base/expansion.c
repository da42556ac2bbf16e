#include "base/expansion.h"

#include <inttypes.h>

#include "base/problems.h"

bool pd_charge_expansion(pd_context *cx, uint64_t compressed, uint64_t expanded) {
    const pd_limits *limits = &cx->options.limits;
    cx->compressed_bytes = pd_add_capped(cx->compressed_bytes, compressed);
    cx->expanded_bytes = pd_add_capped(cx->expanded_bytes, expanded);
    uint64_t earned = pd_multiply_capped(cx->compressed_bytes, limits->expansion_ratio);
    uint64_t excused = pd_min(cx->cheap_bytes, pd_multiply_capped(earned, PD_STACK_EXPANSION - 1));
    uint64_t allowed = pd_add_capped(limits->max_expansion, pd_add_capped(earned, excused));
    if (cx->expanded_bytes <= allowed) return true;
    pd_report(cx, PD_CODE_EXPANSION_LIMIT, cx->reached,
              "%" PRIu64 " compressed bytes expand past the limit of %" PRIu64 " bytes%s%s",
              cx->compressed_bytes, allowed,
              PD_OPTION("; raise it with ", cx->option_names.max_expansion));
    return false;
}

bool pd_charge_expanded(pd_context *cx, uint64_t expanded) {
    return pd_charge_expansion(cx, 0, expanded);
}

pd_options pd_options_for_rereading(const pd_context *cx) {
    pd_options options = cx->options;
    options.limits.max_expansion =
        pd_add_capped(options.limits.max_expansion, pd_multiply_capped(cx->expanded_bytes, 2));
    options.limits.expansion_ratio = 0;
    return options;
}
