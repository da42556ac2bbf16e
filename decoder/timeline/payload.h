/* The bulky parts of a sample, which are kept only on request, and which most samples lack. */
#ifndef PD_TIMELINE_PAYLOAD_H
#define PD_TIMELINE_PAYLOAD_H

#include "timeline/callchains.h"

/* The members of a group share one payload. */
typedef struct pd_payload {
    size_t users;
    pd_cached_callers cached;
    pd_bytes record; /* the whole of it, for keys that read its other fields */
    pd_bytes raw;
    pd_registers registers; /* of a sample that needs unwinding; else `abi` is 0 */
    pd_bytes stack;
    uint64_t link_register; /* of a sample that has no stack to unwind; else 0 */
} pd_payload;

/* One block with copies of all that `parts` points to, whose size it adds to `memory`. NULL if
 * there is no memory. */
PD_MUST_USE pd_payload *pd_payload_copy(pd_context *cx, pd_payload parts, uint32_t *memory);

/* Releases one sample's share of a payload. NULL is allowed. */
static inline void pd_payload_drop(pd_context *cx, pd_payload *payload) {
    if (payload && --payload->users == 0) pd_release(cx, payload);
}

#endif
