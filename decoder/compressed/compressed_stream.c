#include "compressed/compressed_stream.h"

#include <inttypes.h>

#include "base/expansion.h"
#include "common/sanitizer.h"

/* One zstd block, so that it is still in the cache when its records are read. */
enum { OUTPUT_STEP = PD_OR_TINY(PD_ZSTD_BLOCK, 40), LARGEST_RECORD = PD_OR_TINY(64 << 10, 16) };

static void stop_looking_ahead(pd_compressed_stream *stream) {
    pd_lookahead_close(stream->ahead);
    stream->ahead = NULL;
}

/* Only one zstd frame is decompressed ahead. perf writes no more, and setting up the lookahead for
 * each of many small frames would cost more than it saves. */
pd_lookahead *pd_compressed_look_ahead(pd_compressed_stream *stream, uint32_t sharers) {
    if (!stream->has_looked_ahead && pd_zstd_is_in_frame(&stream->zstd)) {
        stream->has_looked_ahead = true;
        stream->ahead = pd_lookahead_open(stream->cx, &stream->zstd, sharers);
    }
    return stream->ahead;
}

static void report_break(pd_compressed_stream *stream, pd_place place, const char *cause) {
    pd_report_each(stream->cx, PD_CODE_ZSTD_ERROR, place, 0,
                   "the compressed stream breaks at byte %" PRIu64 " (%s); the records in it "
                   "before that, and all outside it, were kept",
                   place.offset, cause);
    stop_looking_ahead(stream);
    pd_zstd_reset(stream->cx, &stream->zstd);
    stream->unread.left = stream->payload.left = 0;
    stream->is_broken = true;
}

void pd_compressed_feed(pd_compressed_stream *stream, pd_bytes payload, pd_place place) {
    if (pd_starts_with(payload, PD_ZSTD_MAGIC)) stream->is_broken = false;
    if (stream->is_broken) return;
    stream->stalled |= !stream->was_full && !pd_zstd_between_blocks(&stream->zstd);
    stream->was_full = payload.size >= PD_FULL_PAYLOAD;
    stream->payload = pd_cursor_over(payload, false);
    stream->place = place;
    stream->fed = true;
}

void pd_compressed_interrupt(pd_compressed_stream *stream, pd_place place) {
    if (stream->fed && !stream->is_broken) report_break(stream, place, "bytes were skipped there");
}

/* Moves the start of a split record to the front, with space for a block after it. */
static bool make_space(pd_compressed_stream *stream) {
    pd_cursor *unread = &stream->unread;
    if (stream->buffer && unread->at != stream->buffer) {
        memmove(stream->buffer, unread->at, unread->left);
        pd_discard(stream->buffer + unread->left, (size_t)(unread->at - stream->buffer));
    }
    unread->at = stream->buffer;
    /* The lookahead hands over whole blocks. */
    size_t step = (size_t)pd_max(OUTPUT_STEP, stream->ahead ? PD_ZSTD_BLOCK : 0);
    if (stream->capacity - unread->left >= step) return true;
    uint64_t capacity = pd_max((uint64_t)unread->left * 2, LARGEST_RECORD) + step;
    uint8_t *buffer = pd_resize(stream->cx, stream->buffer, capacity, 1);
    if (!buffer) return false;
    unread->at = stream->buffer = buffer;
    stream->capacity = (size_t)capacity;
    return true;
}

static size_t decode(pd_compressed_stream *stream, uint8_t *output, size_t space) {
    size_t given = 0;
    if (stream->ahead) {
        given = pd_lookahead_decode(stream->ahead, &stream->zstd, &stream->payload, output, space);
        if (pd_zstd_is_in_frame(&stream->zstd)) return given;
        stop_looking_ahead(stream);
    }
    return given ? given
                 : pd_zstd_decode(stream->cx, &stream->zstd, &stream->payload, output, space);
}

static bool decompress(pd_compressed_stream *stream) {
    if (!stream->payload.left && !stream->zstd.holds_output && !stream->zstd.error) return false;
    if (!make_space(stream)) return false;
    size_t before = stream->payload.left, space = stream->capacity - stream->unread.left;
    uint8_t *unfilled = stream->buffer + stream->unread.left;
    pd_unpoison(unfilled, space);
    size_t given = decode(stream, unfilled, space);
    pd_poison(unfilled + given, space - given);
    stream->unread.left += given;
    if (given) stream->stalled = false;
    if (!given && stream->zstd.error) report_break(stream, stream->place, stream->zstd.error);
    size_t arrived = stream->is_nested ? 0 : before - stream->payload.left;
    return pd_charge_expansion(stream->cx, arrived, given) && given;
}

bool pd_compressed_next(pd_compressed_stream *stream, pd_frame *frame) {
    static const pd_framer plain;
    do {
        pd_framing framing = pd_parse_frame(&plain, stream->unread, frame);
        if (framing == PD_FRAME_SHORT) continue;
        if (framing == PD_FRAME_BAD || !pd_may_be_nested(frame)) {
            report_break(stream, stream->place, "it holds an impossible record header");
            return false;
        }
        if (frame->size <= stream->unread.left) return true;
    } while (decompress(stream));
    return false;
}

/* perf leaves bytes unwritten only when the last compressed record was full. Any other unfinished
 * block or record is damage. */
void pd_compressed_check_end(pd_compressed_stream *stream) {
    if (!stream->unread.left && pd_zstd_between_blocks(&stream->zstd)) return;
    if (!stream->was_full || stream->stalled)
        report_break(stream, stream->place,
                     stream->unread.left ? "a record in it never ends"
                                         : "a zstd block in it never ends");
    else
        pd_report(stream->cx, PD_CODE_UNFLUSHED_TAIL, stream->place,
                  "the recorder never flushed the end of its compressed stream, at byte %" PRIu64
                  ", so its last few records are not in the file",
                  stream->place.offset);
}

void pd_compressed_release(pd_compressed_stream *stream) {
    stop_looking_ahead(stream);
    pd_zstd_reset(stream->cx, &stream->zstd);
    pd_release(stream->cx, stream->buffer);
    *stream = (pd_compressed_stream){.cx = stream->cx, .is_nested = stream->is_nested};
}
