/* The bulky parts of a sample, which are kept only on request, and which most samples lack. */
#ifndef PD_TIMELINE_PAYLOAD_H
#define PD_TIMELINE_PAYLOAD_H

#include "timeline/callchains.h"

/* The value that a producer gives to a key. The text must last as long as the timeline. */
typedef struct pd_attached_value {
    uint8_t key;
    pd_bytes text;   /* empty if the recording does not tell */
    uint64_t number; /* of a value that is no text */
} pd_attached_value;

/* What a produced sample has beyond the recorded one that its stack is from. */
typedef struct pd_attachment {
    struct pd_payload *source; /* of the recorded sample, or NULL */
    uint32_t event;            /* by the timeline's numbers */
    uint32_t count;
    pd_attached_value values[];
} pd_attachment;

enum { PD_RECENT_PAYLOADS = 256 };

/* The members of a group share one payload, and so do samples with the same RAW data. */
typedef struct pd_payload {
    size_t users;
    bool is_repeated; /* its RAW data came again, while it had this slot among the recent ones: */
    uint16_t slot;
    pd_cached_callers cached;
    pd_bytes record; /* the whole of it, for keys that read its other fields */
    pd_bytes raw;
    pd_registers registers; /* of a sample that needs unwinding; else `abi` is 0 */
    pd_bytes stack;
    uint64_t link_register;          /* of a sample that has no stack to unwind; else 0 */
    const pd_attachment *attachment; /* NULL unless the sample was produced */
} pd_payload;

/* One block with copies of all that `parts` points to, whose size it adds to `memory`. NULL if
 * there is no memory. */
PD_MUST_USE pd_payload *pd_payload_copy(pd_context *cx, pd_payload parts, uint32_t *memory);

/* The same threads switch to and wake each other again and again, so much of a tracepoint's data
 * repeats. Samples that share a payload keep a long queue within the processor's caches. */
typedef struct pd_recent_payloads {
    pd_payload *by_hash[PD_RECENT_PAYLOADS];
} pd_recent_payloads;

/* The same for a tracepoint's data alone, which is all that most payloads have. It may be a share
 * of a recent payload. */
PD_MUST_USE pd_payload *pd_payload_of_raw(pd_context *cx, pd_recent_payloads *recent, pd_bytes raw,
                                          uint32_t *memory);

/* The payload of a produced sample. It shares the parts of `source`, which may be NULL. NULL if
 * there is no memory. */
PD_MUST_USE pd_payload *pd_payload_attach(pd_context *cx, pd_payload *source, uint32_t event,
                                          const pd_attached_value *values, size_t count);

/* NULL if the sample has no such value. `payload` may be NULL. */
const pd_attached_value *pd_attached(const pd_payload *payload, uint8_t key);

/* Its text, or else an empty one. */
static inline pd_bytes pd_attached_text(const pd_payload *payload, uint8_t key) {
    const pd_attached_value *value = pd_attached(payload, key);
    return value ? value->text : pd_string("");
}

/* Fetches as much as most tracepoints have, with the block's header. NULL is allowed. */
static inline void pd_payload_prefetch(const pd_payload *payload) {
    for (uintptr_t offset = 0; payload && offset <= 256; offset += 64)
        pd_prefetch((const void *)((uintptr_t)payload - 32 + offset)); /* NOLINT: it is not read */
}

/* Releases one sample's share of a payload. NULL is allowed. */
static inline void pd_payload_drop(pd_context *cx, pd_payload *payload) {
    while (payload && --payload->users == 0) {
        pd_payload *source = payload->attachment ? payload->attachment->source : NULL;
        pd_release(cx, payload);
        payload = source;
    }
}

#endif
