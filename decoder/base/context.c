#include "base/context.h"

/* The two members on expansion make up one limit, so they take their defaults together. */
static void fill_in_defaults(pd_limits *limits) {
    static const pd_limits defaults = PD_DEFAULT_LIMITS;
    if (!limits->max_memory) limits->max_memory = defaults.max_memory;
    if (limits->max_expansion || limits->expansion_ratio) return;
    limits->max_expansion = defaults.max_expansion;
    limits->expansion_ratio = defaults.expansion_ratio;
}

void pd_context_open(pd_context *cx, const pd_memory *memory, const pd_options *options) {
    *cx = (pd_context){.reached = pd_at(0)};
    if (options) cx->options = *options;
    fill_in_defaults(&cx->options.limits);
    cx->budget = (pd_budget){.memory = *memory, .limit = cx->options.limits.max_memory};
}

void pd_wait_for_tasks(const pd_context *cx) {
    const pd_executor *executor = cx->options.executor;
    if (executor) executor->wait(executor->context, NULL);
}

void pd_context_close(pd_context *cx) {
    pd_wait_for_tasks(cx);
    pd_budget_release_all(&cx->budget);
}
