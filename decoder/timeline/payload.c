#include "timeline/payload.h"

#include "base/hash.h"

enum { PARTS = 4, LARGEST_SHARED = PD_OR_TINY(256, 32) };

/* Returns the copy, which has a red zone after it. ASan can only end one at a multiple of 8. */
static pd_bytes copy_apart(pd_byte_writer *w, pd_bytes bytes) {
    pd_bytes copy = pd_bytes_at(w->buffer + w->used, bytes.size);
    size_t zone = PD_RED_ZONE - copy.size % 8 * PD_ASAN;
    pd_write_bytes(w, bytes);
    pd_write_zeros(w, zone);
    PD_ASSERT(!w->failed);
    pd_poison(copy.data + copy.size, zone);
    return copy;
}

pd_payload *pd_payload_copy(pd_context *cx, pd_payload parts, uint32_t *memory) {
    pd_bytes values = pd_bytes_at(parts.registers.values.data, parts.registers.values.count * 8);
    size_t size = values.size + parts.stack.size + parts.record.size + parts.raw.size;
    size_t with_red_zones = size + PARTS * (size_t)PD_RED_ZONE;
    pd_payload *payload = pd_resize(cx, NULL, sizeof parts + with_red_zones, 1);
    if (!payload) return NULL;
    pd_byte_writer w = pd_byte_writer_over(payload + 1, with_red_zones);
    parts.registers.values.data = copy_apart(&w, values).data;
    parts.stack = copy_apart(&w, parts.stack);
    parts.record = copy_apart(&w, parts.record);
    parts.raw = copy_apart(&w, parts.raw);
    parts.users = 1;
    *payload = parts;
    *memory += (uint32_t)(sizeof parts + size);
    return payload;
}

static pd_payload *copy_raw(pd_context *cx, pd_bytes raw) {
    /* Copying this is faster than the string instruction that compilers clear a struct with. */
    static const pd_payload empty = {.users = 1};
    pd_payload *payload = pd_resize(cx, NULL, sizeof *payload + raw.size, 1);
    if (!payload) return NULL;
    memcpy(payload, &empty, sizeof empty);
    payload->raw = pd_bytes_at(payload + 1, raw.size);
    pd_copy_into(payload + 1, raw.size, raw);
    return payload;
}

/* A shared payload counts in full for each sample, so that sharing changes no result. The hash
 * needs no seed, since a collision costs only a copy. */
pd_payload *pd_payload_of_raw(pd_context *cx, pd_recent_payloads *recent, pd_bytes raw,
                              uint32_t *memory) {
    *memory += (uint32_t)(sizeof(pd_payload) + raw.size);
    if (raw.size > LARGEST_SHARED || cx->options.no_fast_paths) return copy_raw(cx, raw);
    uint16_t index = pd_hash_bytes(0, raw) % PD_RECENT_PAYLOADS;
    pd_payload **slot = &recent->by_hash[index];
    if (*slot && pd_bytes_equal((*slot)->raw, raw)) {
        (*slot)->is_repeated = true;
        (*slot)->slot = index;
    } else {
        pd_payload_drop(cx, *slot);
        *slot = copy_raw(cx, raw);
    }
    if (*slot) (*slot)->users++;
    return *slot;
}

pd_payload *pd_payload_attach(pd_context *cx, pd_payload *source, uint32_t event,
                              const pd_attached_value *values, size_t count) {
    size_t size = sizeof(pd_payload) + sizeof(pd_attachment) + count * sizeof *values;
    pd_payload *payload = pd_resize(cx, NULL, size, 1);
    if (!payload) return NULL;
    pd_attachment *attachment = (pd_attachment *)(payload + 1);
    *attachment = (pd_attachment){source, event, (uint32_t)count};
    for (size_t i = 0; i < count; i++) attachment->values[i] = values[i];
    *payload = source ? *source : (pd_payload){0};
    payload->users = 1;
    payload->attachment = attachment;
    if (source) source->users++;
    return payload;
}

const pd_attached_value *pd_attached(const pd_payload *payload, uint8_t key) {
    const pd_attachment *attachment = payload ? payload->attachment : NULL;
    for (size_t i = 0; attachment && i < attachment->count; i++)
        if (attachment->values[i].key == key) return &attachment->values[i];
    return NULL;
}
