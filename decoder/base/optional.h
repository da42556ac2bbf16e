/* Memory that the run can do without: debug information and caches.
 *
 * Each such thing lives in a context of its own, which draws on the run's budget. A limit that this
 * context meets stops only this context. When the run itself is refused memory, optional contexts
 * are closed, newest first, until the request fits. So after any allocation from the run, `cx` may
 * be NULL, and then every pointer into that context is dead. Between pd_optional_enter and
 * pd_optional_leave the context stays open, and only then may it be allocated from:
 *
 *     if (pd_optional_enter(&optional)) {
 *         parse(optional.cx, ...);
 *         if (pd_optional_leave(&optional)) use_the_result();
 *     }
 */
#ifndef PD_BASE_OPTIONAL_H
#define PD_BASE_OPTIONAL_H

#include "base/context.h"

/* All zeros is a closed one. It must not move while it is open. */
typedef struct pd_optional {
    pd_context *cx; /* NULL unless it is open */
    pd_context *run;
    pd_region *region; /* of the run, in which it was opened */
    struct pd_optional *older, *newer;
    bool is_entered;
    bool expanded_too_far; /* it was closed for that, and not for lack of memory */
} pd_optional;

/* Opens and enters a closed one. False if there is no memory to spare. */
PD_MUST_USE bool pd_optional_open(pd_optional *optional, pd_context *run);

/* False if it is closed. At most one may be entered at a time. */
PD_MUST_USE bool pd_optional_enter(pd_optional *optional);

/* If the context has met a limit, this closes it and returns false. */
PD_MUST_USE bool pd_optional_leave(pd_optional *optional);

void pd_optional_close(pd_optional *optional);
void pd_optional_close_all(pd_context *run);

static inline bool pd_is_optional(const pd_context *cx) {
    return cx->budget.is_optional;
}

/* The context to warn in, from any context. What seems wrong once an optional context has been
 * refused memory follows from that refusal, and is dropped. */
static inline pd_context *pd_warnings_of(pd_context *cx) {
    return pd_is_optional(cx) && !cx->stopped ? ((pd_optional *)cx->budget.memory.context)->run
                                              : cx;
}

#endif
