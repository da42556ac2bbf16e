/* A fast path for runs of similar samples, which make up most of a recording. pd_stream_next gives
 * the same results without it. */
#ifndef PD_READER_FAST_SAMPLE_H
#define PD_READER_FAST_SAMPLE_H

#include "reader/stream.h"
#include "records/sample.h"

static inline pd_cursor *pd_unread_of(pd_stream *stream) {
    return stream->unpacking ? &stream->compressed.unread : &stream->scanner.window.unread;
}

/* The records that are in memory, if `last` was a sample and they have our byte order. Otherwise
 * NULL. */
static inline pd_cursor *pd_unread_after_sample(pd_stream *stream, const pd_record *last) {
    pd_cursor *unread = pd_unread_of(stream);
    bool is_in_misframed_chain = stream->scanner.framer.chain_left && !stream->unpacking;
    return last->type == PD_RECORD_SAMPLE && unread->big_endian == PD_HOST_BIG_ENDIAN &&
                   !is_in_misframed_chain
               ? unread
               : NULL;
}

/* Takes a record, and gives what follows its header. That fails unless it is a whole sample. */
static inline pd_cursor pd_take_sample_body(pd_cursor *c, uint16_t *misc) {
    pd_cursor header = pd_take(c, PD_RECORD_HEADER_SIZE);
    if (pd_u32(&header) != PD_RECORD_SAMPLE) pd_fail(c);
    *misc = pd_u16(&header);
    return pd_take(c, (uint64_t)pd_u16(&header) - PD_RECORD_HEADER_SIZE);
}

/* Whether the event's samples have these fields, and no bytes after them. `event` may be NULL. */
static inline bool pd_has_exactly(const pd_event *event, uint64_t fields) {
    return event && event->attr.sample_type == fields && !pd_info_of(event)->usual_extra;
}

/* Takes the next record if it is a sample that has our byte order, is already in memory, and has
 * exactly the fields of the sample in `record`. Such a sample needs no clearing, salvage or report.
 * Otherwise it returns false, and leaves the stream unchanged and `record` undefined. */
static inline PD_MUST_USE bool pd_take_similar_sample(pd_stream *stream, pd_record *record) {
    pd_cursor *unread = pd_unread_after_sample(stream, record);
    if (!unread) return false;
    pd_cursor c = pd_cursor_over(pd_rest(unread), PD_HOST_BIG_ENDIAN);
    pd_cursor body = pd_take_sample_body(&c, &record->misc);
    if (body.failed) return false;
    size_t size = PD_RECORD_HEADER_SIZE + body.left;

    const pd_metadata *meta = stream->meta;
    const pd_event *event =
        meta->events.count == 1 ? meta->first_sampling : pd_event_of_sample(meta, pd_rest(&body));
    if (!pd_has_exactly(event, record->sample_id.fields)) return false;
    uint64_t tail_fields = event->attr.sample_type & ~(uint64_t)PD_SAMPLE_HEAD_FIELDS;
    pd_take_sample_head(&body, event, event->attr.sample_type, record);
    if (tail_fields == PD_SAMPLE_CALLCHAIN) {
        record->sample.callchain = pd_take_words(&body, pd_u64(&body));
    } else if (tail_fields) {
        pd_cursor tail = body; /* a copy, so that `body` can stay in registers */
        pd_take_sample_tail(&tail, &event->attr, 0, &record->sample);
        if ((tail_fields & PD_SAMPLE_RAW) && !pd_is_padded(record->sample.raw)) return false;
        body = tail;
    }
    if (body.failed || body.left) return false;

    record->part = stream->part;
    record->offset = stream->unpacking ? stream->compressed.place.offset
                                       : pd_window_offset(&stream->scanner.window);
    record->compressed = stream->unpacking;
    record->decoded = true;
    record->extra_size = 0;
    record->event = event;
    record->bytes = pd_take_bytes(unread, size);
    return true;
}

#endif
