#include "framing/frame.h"

enum {
    COMPRESSED2_HEADER = 16,
    LARGEST_ALIGNED_PAYLOAD = 65512,
    FULL_PIECE_PAYLOAD = 65519,
    TRACING_DATA_HEADER = 12,
    AUXTRACE_SIZE = 48,
    /* Tracing data and simpleperf's long records are held whole. A size above this is damage. */
    LARGEST_HELD = PD_OR_TINY(256 << 20, 80 << 10)
};

/* AUX buffers are mapped memory, far smaller than this. */
#define LARGEST_AUX (UINT64_C(1) << 40)

static pd_framing frame_compressed2(const pd_framer *framer, pd_cursor c, pd_frame *frame) {
    uint64_t data_size = pd_u64(&c), whole = pd_add_capped(data_size, COMPRESSED2_HEADER);
    frame->zstd_at = COMPRESSED2_HEADER;
    bool starts_aio =
        !framer->seen_compressed2 && data_size == 0 && frame->size > COMPRESSED2_HEADER;
    if (framer->chain_left || framer->aio || starts_aio) {
        frame->misframing = framer->chain_left ? PD_MISFRAMED_CHAIN : PD_MISFRAMED_AIO;
        if (frame->size < COMPRESSED2_HEADER) return PD_FRAME_BAD;
        frame->zstd_size = frame->size - COMPRESSED2_HEADER;
    } else if (frame->size == pd_align8(whole)) {
        frame->zstd_size = (size_t)data_size;
    } else if (data_size > LARGEST_ALIGNED_PAYLOAD && data_size <= UINT32_MAX &&
               frame->size == (uint16_t)pd_align8(whole)) {
        frame->misframing = PD_MISFRAMED_CHAIN;
        frame->chain_size = whole;
        frame->zstd_size = pd_clamp(data_size, FULL_PIECE_PAYLOAD);
        frame->own_size = frame->size = COMPRESSED2_HEADER + frame->zstd_size;
    } else {
        return PD_FRAME_BAD;
    }
    return PD_FRAME_FOUND;
}

/* perf's payload follows the record. Old simpleperf's lies inside it. */
static pd_framing frame_tracing_data(pd_cursor c, pd_frame *frame) {
    uint32_t payload_size = pd_u32(&c);
    if (frame->size > PD_LONGEST_FRAME_HEADER) return PD_FRAME_FOUND;
    if (frame->size < TRACING_DATA_HEADER || payload_size > LARGEST_HELD) return PD_FRAME_BAD;
    frame->size += payload_size;
    return PD_FRAME_FOUND;
}

static size_t header_size_of(uint32_t type) {
    if (type == PD_RECORD_COMPRESSED2 || type == PD_RECORD_AUXTRACE) return PD_LONGEST_FRAME_HEADER;
    return type == PD_RECORD_HEADER_TRACING_DATA ? TRACING_DATA_HEADER : PD_RECORD_HEADER_SIZE;
}

pd_framing pd_parse_frame(const pd_framer *framer, pd_cursor c, pd_frame *frame) {
    size_t available = c.left;
    *frame = (pd_frame){.type = pd_u32(&c)};
    frame->misc = pd_u16(&c);
    frame->size = pd_u16(&c);
    frame->zstd_at = frame->zstd_size = 0; /* the prover cannot see into a struct's assignment */
    size_t header_size = header_size_of(frame->type);
    if (available < header_size) {
        frame->size = header_size;
        return PD_FRAME_SHORT;
    }
    if (pd_is_simpleperf_type(frame->type)) frame->size += (size_t)frame->misc * 0x10000;
    frame->own_size = frame->size;
    if (framer->chain_left &&
        (frame->type != PD_RECORD_COMPRESSED2 || frame->size > framer->chain_left))
        return PD_FRAME_BAD;
    if (frame->type == PD_RECORD_COMPRESSED2) return frame_compressed2(framer, c, frame);
    if (frame->size < PD_RECORD_HEADER_SIZE || frame->size > LARGEST_HELD) return PD_FRAME_BAD;

    switch (frame->type) {
    case PD_RECORD_HEADER_TRACING_DATA: return frame_tracing_data(c, frame);
    case PD_RECORD_AUXTRACE:
        frame->aux_size = pd_u64(&c);
        return frame->size < AUXTRACE_SIZE || frame->aux_size > LARGEST_AUX ? PD_FRAME_BAD
                                                                            : PD_FRAME_FOUND;
    case PD_RECORD_COMPRESSED:
        frame->zstd_at = PD_RECORD_HEADER_SIZE;
        frame->zstd_size = frame->size - PD_RECORD_HEADER_SIZE;
        return PD_FRAME_FOUND;
    default: return PD_FRAME_FOUND;
    }
}

void pd_pass_frame(pd_framer *framer, const pd_frame *frame) {
    if (frame->type != PD_RECORD_COMPRESSED2) return;
    framer->seen_compressed2 = true;
    framer->aio = frame->misframing == PD_MISFRAMED_AIO;
    if (frame->chain_size) framer->chain_left = frame->chain_size;
    if (framer->chain_left) framer->chain_left -= frame->size;
}
