#include "reader/read_ahead.h"

/* perf writes nothing but FINISHED_ROUND between its compressed records. */
static bool is_sure(pd_scanner *scanner, size_t at, const pd_frame *frame) {
    pd_record record;
    bool is_round = frame->type == PD_RECORD_FINISHED_ROUND && frame->size == PD_RECORD_HEADER_SIZE;
    return (is_round || pd_is_compressed_type(frame->type)) &&
           pd_window_need(&scanner->window, at + frame->size) &&
           pd_decode(scanner->meta, frame, pd_slice(scanner->window.unread, at, frame->size),
                     &record) == PD_FITS;
}

static void pass(pd_read_ahead *read_ahead, const pd_frame *frame) {
    pd_pass_frame(&read_ahead->framer, frame);
    read_ahead->offset += frame->size;
}

void pd_read_ahead_go_on(pd_read_ahead *read_ahead, pd_scanner *scanner, const pd_frame *current,
                         pd_lookahead *ahead) {
    const pd_window *window = &scanner->window;
    uint64_t reader_offset = pd_window_offset(window);
    if (read_ahead->offset <= reader_offset) {
        *read_ahead = (pd_read_ahead){reader_offset, scanner->framer};
        if (!pd_lookahead_add(ahead, pd_zstd_payload_at(window, 0, current)) ||
            !is_sure(scanner, 0, current))
            return;
        pass(read_ahead, current);
    }
    while (read_ahead->offset - reader_offset < pd_lookahead_reach(ahead) &&
           !pd_lookahead_is_full(ahead)) {
        size_t at = (size_t)(read_ahead->offset - reader_offset);
        pd_frame frame;
        if (pd_frame_at(scanner, &read_ahead->framer, at, &frame) != PD_FRAME_FOUND ||
            !is_sure(scanner, at, &frame))
            return;
        if (pd_is_compressed_type(frame.type) &&
            !pd_lookahead_add(ahead, pd_zstd_payload_at(window, at, &frame)))
            return;
        pass(read_ahead, &frame);
    }
}
