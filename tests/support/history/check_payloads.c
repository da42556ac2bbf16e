/* The context frees every payload in the end, so no sanitizer sees one that was never dropped. Yet
 * such a leak grows with the recording. These take a share of each payload that is handed out, and
 * in the end that share must be the only one. */
#include "support/history/reading.h"

struct kept_payload {
    pd_payload *payload;
    struct kept_payload *older;
};

/* NOLINTNEXTLINE(misc-no-recursion): a source is kept before the payloads that are made of it. */
void reading_keep_payload(reading *g, pd_payload *payload) {
    if (!payload || !g->keeps_payloads) return;
    for (const struct kept_payload *kept = g->payloads; kept; kept = kept->older)
        if (kept->payload == payload) return;
    if (payload->attachment) reading_keep_payload(g, payload->attachment->source);
    struct kept_payload *kept = MODEL_NEW(struct kept_payload, 1);
    *kept = (struct kept_payload){payload, g->payloads};
    g->payloads = kept;
    payload->users++;
}

void reading_release_payloads(reading *g) {
    for (size_t i = 0; i < PD_RECENT_PAYLOADS; i++)
        pd_payload_drop(&g->cx, g->timeline.queueing.recent_payloads.by_hash[i]);
    for (size_t i = 0; i < PD_PRODUCER_COUNT; i++) {
        const pd_entries *held = &g->timeline.productions[i].held;
        for (size_t k = 0; k < held->count; k++)
            pd_payload_drop(&g->cx, held->items[k].as.sample.payload);
    }
    for (const struct kept_payload *kept = g->payloads; kept; kept = kept->older) {
        REQUIRE(kept->payload->users == 1, "each share of a payload is dropped");
        pd_payload_drop(&g->cx, kept->payload);
    }
}
