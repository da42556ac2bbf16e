/* Finds a record's type and size from its first bytes. */
#ifndef PD_FRAMING_FRAME_H
#define PD_FRAMING_FRAME_H

#include "container/header.h"

enum { PD_LONGEST_FRAME_HEADER = 16 };

/* The ways in which perf 6.16 and its successors, until mid 2026, framed COMPRESSED2 wrongly. */
typedef enum pd_misframing {
    PD_FRAMED_WELL,
    PD_MISFRAMED_CHAIN, /* one header, with a wrapped size, was laid over a chain of pieces */
    PD_MISFRAMED_AIO    /* data_size was never written */
} pd_misframing;

typedef struct pd_frame {
    uint32_t type;
    uint16_t misc;
    size_t size;       /* with the tracing data that follows a HEADER_TRACING_DATA */
    size_t own_size;   /* without it */
    uint64_t aux_size; /* follows an AUXTRACE; too large to hold, so not part of `size` */
    size_t zstd_at, zstd_size;
    pd_misframing misframing;
    uint64_t chain_size; /* of all pieces, at the first piece of a mis-framed chain */
} pd_frame;

/* What framing has to remember from record to record. All zeros at the start of a part. */
typedef struct pd_framer {
    uint64_t chain_left;
    bool seen_compressed2, aio;
} pd_framer;

typedef enum pd_framing {
    PD_FRAME_FOUND, /* the record itself may not all be there yet */
    PD_FRAME_SHORT, /* `frame->size` bytes are needed to tell */
    PD_FRAME_BAD
} pd_framing;

pd_framing pd_parse_frame(const pd_framer *framer, pd_cursor c, pd_frame *frame);

/* Notes that the record has been passed. */
void pd_pass_frame(pd_framer *framer, const pd_frame *frame);

static inline bool pd_is_compressed_type(uint32_t type) {
    return type == PD_RECORD_COMPRESSED || type == PD_RECORD_COMPRESSED2;
}

/* Whether the record can stand inside a compressed stream, or inside another record. */
static inline bool pd_may_be_nested(const pd_frame *frame) {
    return frame->type && frame->size == frame->own_size && frame->type != PD_RECORD_AUXTRACE &&
           !pd_is_compressed_type(frame->type);
}

#endif
