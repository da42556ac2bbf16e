#include "reader/corruption.h"

static bool differ_in_one_bit(uint32_t a, uint32_t b) {
    return pd_count_bits(a ^ b) == 1;
}

/* Whether the bytes start a zstd stream, or are whole blocks that could continue this one. */
static bool is_zstd_payload(const pd_compressed_stream *compressed, pd_cursor c) {
    enum { REPEATED_BYTE = 1, RESERVED = 3 };
    if (pd_starts_with(pd_rest(&c), PD_ZSTD_MAGIC)) return true;
    if (!compressed->fed || !c.left) return false;
    if (c.left >= PD_FULL_PAYLOAD) return true;
    c.big_endian = false;
    while (c.left && !c.failed) {
        uint32_t header = pd_u16(&c);
        header |= (uint32_t)pd_u8(&c) << 16;
        uint32_t kind = header >> 1 & 3, size = header >> 3;
        if (!size || kind == RESERVED) return false;
        pd_skip(&c, kind == REPEATED_BYTE ? 1 : size);
    }
    return !c.failed;
}

bool pd_is_mistyped_compressed(const pd_compressed_stream *compressed, const pd_frame *frame,
                               pd_cursor bytes) {
    pd_cursor body = pd_after(bytes, PD_RECORD_HEADER_SIZE);
    if (differ_in_one_bit(frame->type, PD_RECORD_COMPRESSED) && is_zstd_payload(compressed, body))
        return true;
    if (!differ_in_one_bit(frame->type, PD_RECORD_COMPRESSED2)) return false;
    uint64_t data_size = pd_u64(&body);
    pd_cursor payload = pd_take(&body, data_size);
    return !body.failed && body.left < 8 && is_zstd_payload(compressed, payload);
}

static bool fits_as_sample(const pd_metadata *meta, pd_cursor bytes) {
    pd_frame frame = {.type = PD_RECORD_SAMPLE, .size = bytes.left, .own_size = bytes.left};
    pd_record record;
    return pd_decode(meta, &frame, bytes, &record) == PD_FITS;
}

bool pd_is_mistyped_sample(const pd_metadata *meta, const pd_frame *frame, pd_cursor bytes) {
    if (frame->type == PD_RECORD_SAMPLE || !fits_as_sample(meta, bytes)) return false;
    /* A record of a new type may have a sample's size by chance, but not its callchain. */
    return differ_in_one_bit(frame->type, PD_RECORD_SAMPLE) ||
           (meta->first_sampling->attr.sample_type & PD_SAMPLE_CALLCHAIN &&
            bytes.left > PD_RECORD_HEADER_SIZE +
                             8 * (size_t)pd_count_bits(meta->first_sampling->attr.sample_type));
}

bool pd_swallows_samples(const pd_metadata *meta, pd_cursor bytes, size_t from) {
    for (pd_cursor c = pd_after(bytes, from & ~(size_t)7); c.left; pd_skip(&c, 8)) {
        pd_frame frame;
        if (pd_parse_frame(&(pd_framer){0}, c, &frame) == PD_FRAME_FOUND &&
            frame.type == PD_RECORD_SAMPLE && frame.size <= c.left &&
            fits_as_sample(meta, pd_slice(c, 0, frame.size)))
            return true;
    }
    return false;
}
