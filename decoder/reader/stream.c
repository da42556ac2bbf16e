#include "reader/stream.h"

#include <inttypes.h>
#include <stdio.h>

#include "container/sections.h"
#include "reader/corruption.h"
#include "reader/pipes.h"
#include "vocabulary/record_names.h"

/* Large enough to make a read cheap, small enough to stay in the cache. */
enum {
    READ_SIZE = PD_OR_TINY(256 << 10, 128),
    READ_SIZE_OF_MANY = PD_OR_TINY(32 << 10, 32),
    FEW_PARTS = PD_OR_TINY(16, 2)
};

void pd_stream_open(pd_stream *stream, pd_metadata *meta, pd_source *source, uint32_t part,
                    uint64_t start, uint64_t end) {
    const pd_input *input = &source->raw.input;
    pd_cursor empty = {.big_endian = meta->recording.big_endian};
    pd_window window = {
        .source = source, .part = part, .unread = empty, .read_offset = start, .end = end};
    window.read_size = input->part_count > FEW_PARTS ? READ_SIZE_OF_MANY : READ_SIZE;
    bool is_nested = source->wrapper != PD_WRAPPER_NONE || meta->cx->input_is_unpacked;
    *stream = (pd_stream){.meta = meta,
                          .scanner = {.meta = meta, .window = window},
                          .part = pd_place_in(input, part, 0).part,
                          .compressed = {.cx = meta->cx, .is_nested = is_nested, .unread = empty},
                          .unfinished = pd_reported(meta->cx, PD_CODE_UNFINISHED_RECORDING),
                          .start = start,
                          .end = start};
}

static pd_place place_of(const pd_stream *stream) {
    return (pd_place){stream->part, pd_window_offset(&stream->scanner.window)};
}

static void end_stream(pd_stream *stream) {
    const pd_window *window = &stream->scanner.window;
    stream->ended = true;
    stream->end =
        pd_max(stream->start, window->end == PD_OPEN_END ? window->read_offset : window->end);
    pd_window_release(&stream->scanner.window);
    pd_compressed_release(&stream->compressed);
}

/* Ends a stream whose input has run out. `needed` is 0 between records. */
static void handle_end(pd_stream *stream, pd_place place, uint64_t needed) {
    pd_context *cx = stream->meta->cx;
    const pd_window *window = &stream->scanner.window;
    uint64_t last = window->read_offset;
    if (window->end != PD_OPEN_END && last < window->end) {
        stream->cut = true;
        pd_report(cx, PD_CODE_TRUNCATED_DATA, place,
                  "cut short: the data should reach byte %" PRIu64
                  ", but the input ends at byte %" PRIu64 "; the records before byte %" PRIu64
                  " were kept, the features are lost",
                  window->end, last, place.offset);
    } else if (needed) {
        stream->cut = true;
        pd_report_each(cx, PD_CODE_TRUNCATED_RECORD, place, last - place.offset,
                       "cut short: the record at byte %" PRIu64 " needs %" PRIu64 " bytes, %" PRIu64
                       " remain; the records before it were kept",
                       place.offset, needed, last - place.offset);
    }
    if (!stream->cut && !stream->unfinished) pd_compressed_check_end(&stream->compressed);
    end_stream(stream);
    if (stream->cut) stream->lost_bytes += stream->end - pd_min(place.offset, stream->end);
}

/* Another recording starts here, with `header_size` bytes of header. A pipe stream brings its own
 * attrs, so it can be read after another in the same byte order. */
static void handle_next_recording(pd_stream *stream, size_t header_size, bool same_order) {
    pd_scanner *scanner = &stream->scanner;
    pd_place place = place_of(stream);
    if (!stream->unfinished) pd_compressed_check_end(&stream->compressed);
    if (stream->meta->recording.container != PD_CONTAINER_PIPE || !same_order ||
        header_size > PD_PIPE_HEADER_SIZE || !pd_is_attr_at(scanner, header_size)) {
        pd_report_unread_recording(stream->meta->cx, place);
        end_stream(stream);
        return;
    }
    pd_report_each(stream->meta->cx, PD_CODE_JOINED_RECORDINGS, place, 0,
                   "another pipe stream starts at byte %" PRIu64
                   ", as after cat; it was read too, and its events are counted apart",
                   place.offset);
    pd_skip(&scanner->window.unread, header_size);
    scanner->framer = (pd_framer){0};
    pd_compressed_release(&stream->compressed);
    stream->compressed.unread.big_endian = stream->meta->recording.big_endian;
    stream->meta->starts_anew = true;
}

static bool handle_header(pd_stream *stream) {
    pd_header header;
    if (!pd_is_at_header(&stream->scanner, &header)) return false;
    handle_next_recording(stream, (size_t)header.size,
                          header.big_endian == stream->meta->recording.big_endian);
    return true;
}

/* Skips to the next records, and reports the gap. The first `least` bytes are known to hold no
 * record. */
static void skip_damage(pd_stream *stream, const pd_frame *frame, size_t least) {
    pd_place place = place_of(stream);
    pd_gap gap = pd_skip_damage(&stream->scanner, least);
    char cause[80], label[PD_TYPE_LABEL_SIZE];
    if (gap.content == PD_GAP_OF_JUNK && pd_record_name(frame->type))
        (void)snprintf(cause, sizeof cause, "a corrupt %s record of size %zu",
                       pd_type_label(frame->type, label), frame->own_size);
    else
        (void)snprintf(cause, sizeof cause, "%s",
                       gap.content == PD_GAP_OF_TEXT    ? "text, such as perf's own messages,"
                       : gap.content == PD_GAP_OF_ZEROS ? "zeros"
                                                        : "no valid record header");
    pd_report_each(
        stream->meta->cx, PD_CODE_SKIPPED_BYTES, place, gap.size,
        "found %s at byte %" PRIu64 "; skipped %" PRIu64 " bytes, to %s at byte %" PRIu64, cause,
        place.offset, gap.size, gap.reaches_end ? "the end" : "the next consistent records",
        place.offset + gap.size);
    stream->lost_bytes += gap.size;
    bool may_hold_payload = gap.content != PD_GAP_OF_TEXT && gap.size > PD_RECORD_HEADER_SIZE;
    if (may_hold_payload && !gap.reaches_end) pd_compressed_interrupt(&stream->compressed, place);
    stream->cut |= may_hold_payload && gap.reaches_end;
    if (!handle_header(stream) && pd_follows_lost_header(&stream->scanner))
        handle_next_recording(stream, 0, true);
}

static void report_malformed(pd_stream *stream, const pd_frame *frame, pd_place place) {
    char label[PD_TYPE_LABEL_SIZE];
    if (!stream->unpacking) stream->lost_bytes += frame->size;
    pd_report_each(stream->meta->cx, PD_CODE_BAD_RECORD, place, stream->unpacking ? 0 : frame->size,
                   "a %s record of size %zu %s byte %" PRIu64
                   " does not fit its layout, and was left out",
                   pd_type_label(frame->type, label), frame->own_size,
                   stream->unpacking ? "inside the compressed record at" : "at", place.offset);
}

static void report_misframing(const pd_stream *stream, const pd_frame *frame) {
    if (!frame->chain_size && frame->misframing != PD_MISFRAMED_AIO) return;
    pd_place place = place_of(stream);
    pd_report(stream->meta->cx, PD_CODE_MISFRAMED_CHAIN, place,
              "the COMPRESSED2 record at byte %" PRIu64
              " is mis-framed by a writer bug of perf 6.16 "
              "to mid 2026 (%s); the framing was rebuilt, and the bug loses no sample",
              place.offset,
              frame->chain_size ? "its 16-bit size wrapped around over a chain of records"
                                : "with asynchronous writes, data_size is never set");
}

/* Looking ahead in a stream would wait for bytes that the reader does not need yet. In a wrapper,
 * it would report damage before its turn. */
static void look_ahead(pd_stream *stream, const pd_frame *frame) {
    const pd_source *source = stream->scanner.window.source;
    if (!source->raw.input.seekable || source->wrapper != PD_WRAPPER_NONE) return;
    uint32_t sharers = (uint32_t)pd_max(source->raw.input.part_count, 1);
    pd_lookahead *ahead = pd_compressed_look_ahead(&stream->compressed, sharers);
    if (ahead) pd_read_ahead_go_on(&stream->read_ahead, &stream->scanner, frame, ahead);
}

/* Starts on a compressed record, whole or cut. */
static void begin_unpacking(pd_stream *stream, const pd_frame *frame) {
    report_misframing(stream, frame);
    look_ahead(stream, frame);
    pd_compressed_feed(&stream->compressed, pd_zstd_payload_at(&stream->scanner.window, 0, frame),
                       place_of(stream));
    stream->outer = *frame;
    stream->unpacking = true;
}

static pd_fit decode_here(const pd_stream *stream, const pd_frame *frame, pd_record *record) {
    pd_cursor unread = stream->scanner.window.unread;
    return pd_decode(stream->meta, frame, pd_take(&unread, pd_min(frame->size, unread.left)),
                     record);
}

/* The offset at which the record would really end, if its size field is too large. */
static size_t end_of_fields(pd_fit fit, const pd_record *record) {
    bool has_fields = fit == PD_FITS_LOOSELY && record->bytes.size >= record->extra_size + 16;
    return has_fields ? record->bytes.size - record->extra_size - 8 : 1;
}

/* A record that runs past the end has been cut, unless there is a sign that its size is wrong. */
static void handle_overlong_record(pd_stream *stream, const pd_frame *frame, pd_record *record) {
    pd_scanner *scanner = &stream->scanner;
    pd_fit fit = decode_here(stream, frame, record);
    size_t from = end_of_fields(fit, record);
    if (!scanner->window.input_ended || !pd_is_plausible_type(frame->type))
        skip_damage(stream, frame, 1);
    else if (fit == PD_FITS_LOOSELY && pd_hides_records(scanner, from, scanner->window.unread.left))
        skip_damage(stream, frame, from);
    else if (pd_is_compressed_type(frame->type))
        begin_unpacking(stream, frame);
    else
        handle_end(stream, place_of(stream), frame->size);
}

/* For a record that does not fit its layout exactly: decides whether its size is right. If it is
 * not, this skips the damage and returns false. */
static bool has_trustworthy_size(pd_stream *stream, const pd_frame *frame, pd_fit fit,
                                 size_t from) {
    pd_scanner *scanner = &stream->scanner;
    /* A new type may well hold whole records, and so may a sample whose attr is lost. */
    bool is_opaque = fit == PD_NO_LAYOUT && pd_is_plausible_type(frame->type) &&
                     (frame->type != PD_RECORD_SAMPLE || !scanner->meta->events.count);
    if (pd_is_followed(scanner, frame) &&
        (is_opaque || !pd_hides_records(scanner, from, frame->size)))
        return true;
    skip_damage(stream, frame, from);
    return false;
}

/* Moves past the current record, and past the AUX data that follows it. */
static bool pass_record(pd_stream *stream, const pd_frame *frame, pd_record *record) {
    pd_window *window = &stream->scanner.window;
    pd_place place = place_of(stream);
    record->offset = place.offset;
    pd_pass_frame(&stream->scanner.framer, frame);
    pd_skip(&window->unread, frame->size);
    if (!frame->aux_size) return true;

    PD_CLEAR(&stream->held);
    if (!pd_buffer_add(stream->meta->cx, &stream->held, record->bytes)) return false;
    record->bytes = pd_buffer_bytes(&stream->held);
    if (pd_window_skip(window, frame->aux_size)) return true;
    handle_end(stream, place, frame->size + frame->aux_size);
    return false;
}

/* next_whole, next_outer and next_inner return false when they have made progress but have no
 * record to return. */
static bool next_whole(pd_stream *stream, const pd_frame *frame, pd_record *record) {
    pd_fit fit = decode_here(stream, frame, record);
    if (fit == PD_MALFORMED && pd_refuse_foreign_pipe(&stream->scanner, frame, place_of(stream)))
        return false;
    if (fit != PD_MALFORMED && pd_starts_another_stream(stream->meta, record)) {
        handle_next_recording(stream, 0, true);
        return false;
    }
    pd_cursor bytes = pd_slice(stream->scanner.window.unread, 0, frame->size);
    if (!pd_is_compressed_type(frame->type) &&
        pd_is_mistyped_compressed(&stream->compressed, frame, bytes)) {
        skip_damage(stream, frame, frame->size);
        return false;
    }
    if (!pd_fits_well(fit)) {
        bool mistyped = pd_is_mistyped_sample(stream->meta, frame, bytes);
        if (!has_trustworthy_size(stream, frame, fit, end_of_fields(fit, record))) return false;
        decode_here(stream, frame, record);
        if (mistyped) fit = PD_MALFORMED;
    }
    if (fit != PD_MALFORMED) return pass_record(stream, frame, record);
    report_malformed(stream, frame, place_of(stream));
    pd_pass_frame(&stream->scanner.framer, frame);
    pd_skip(&stream->scanner.window.unread, frame->size); /* its size of AUX data means nothing */
    return false;
}

static bool next_outer(pd_stream *stream, pd_record *record) {
    pd_scanner *scanner = &stream->scanner;
    pd_window *window = &scanner->window;
    stream->meta->cx->reached = place_of(stream);
    pd_frame frame;
    pd_framing framing = pd_frame_at(scanner, &scanner->framer, 0, &frame);
    if (framing != PD_FRAME_SHORT && !pd_is_plausible_type(frame.type) && handle_header(stream))
        return false;
    uint64_t bytes_left = window->end - pd_window_offset(window);
    if (framing == PD_FRAME_SHORT && (window->input_ended || !window->unread.left))
        handle_end(stream, place_of(stream),
                   window->unread.left ? frame.size : scanner->framer.chain_left);
    else if (framing != PD_FRAME_FOUND || frame.size + frame.aux_size > bytes_left)
        skip_damage(stream, &frame, 1);
    else if (!pd_window_need(window, frame.size))
        handle_overlong_record(stream, &frame, record);
    else if (pd_is_compressed_type(frame.type))
        begin_unpacking(stream, &frame);
    else
        return next_whole(stream, &frame, record);
    return false;
}

/* For a record out of the compressed stream that does not simply fit its type. */
static bool is_corrupt_inner(const pd_stream *stream, const pd_frame *frame, pd_cursor bytes,
                             pd_fit fit, const pd_record *record) {
    return !pd_is_plausible_type(frame->type) ||
           pd_is_mistyped_sample(stream->meta, frame, bytes) ||
           (fit == PD_FITS_LOOSELY &&
            pd_swallows_samples(stream->meta, bytes, end_of_fields(fit, record)));
}

static bool next_inner(pd_stream *stream, pd_record *record) {
    pd_compressed_stream *compressed = &stream->compressed;
    pd_frame frame;
    if (pd_compressed_next(compressed, &frame)) {
        pd_cursor bytes = pd_take(&compressed->unread, frame.size);
        pd_fit fit = pd_decode(stream->meta, &frame, bytes, record);
        if (!pd_fits_well(fit) && is_corrupt_inner(stream, &frame, bytes, fit, record))
            fit = PD_MALFORMED;
        if (fit == PD_MALFORMED) report_malformed(stream, &frame, compressed->place);
        record->offset = compressed->place.offset;
        record->compressed = true;
        return fit != PD_MALFORMED;
    }
    stream->unpacking = false;
    if (stream->outer.size <= stream->scanner.window.unread.left)
        return next_whole(stream, &stream->outer, record);
    handle_end(stream, place_of(stream), stream->outer.size);
    return false;
}

/* simpleperf cuts a record of over 64 KiB into SPLIT records. The joined record is returned in
 * place of SPLIT_END. */
static bool join_slices(pd_stream *stream, pd_record *record) {
    pd_cursor body = pd_body_of(stream->meta, record);
    if (record->type == PD_RECORD_SIMPLEPERF_SPLIT)
        return pd_buffer_add(stream->meta->cx, &stream->slices, pd_rest(&body));

    pd_buffer joined = stream->slices;
    stream->slices = stream->held;
    stream->held = joined;
    PD_CLEAR(&stream->slices);
    pd_cursor whole = pd_cursor_over(pd_buffer_bytes(&joined), body.big_endian);
    pd_record end_mark = *record;
    pd_frame frame;
    if (pd_parse_frame(&(pd_framer){0}, whole, &frame) != PD_FRAME_FOUND ||
        frame.size != whole.left || !pd_may_be_nested(&frame) ||
        pd_decode(stream->meta, &frame, whole, record) == PD_MALFORMED) {
        /* The slices have been handed out, so the end mark's bytes are all that is skipped. */
        frame.size = end_mark.bytes.size;
        report_malformed(stream, &frame, (pd_place){stream->part, end_mark.offset});
        return false;
    }
    record->offset = end_mark.offset;
    record->compressed = end_mark.compressed;
    return true;
}

bool pd_stream_next(pd_stream *stream, pd_record *record) {
    const pd_context *cx = stream->meta->cx;
    while (!stream->ended && !cx->stopped) {
        if (!(stream->unpacking ? next_inner(stream, record) : next_outer(stream, record)))
            continue;
        bool slice = record->type == PD_RECORD_SIMPLEPERF_SPLIT ||
                     record->type == PD_RECORD_SIMPLEPERF_SPLIT_END;
        if (slice && !join_slices(stream, record)) continue;
        record->part = stream->part;
        return !cx->stopped;
    }
    return false;
}
