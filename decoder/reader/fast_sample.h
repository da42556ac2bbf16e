/* A fast path for runs of similar samples, which make up most of a recording. pd_stream_next gives
 * the same results without it. */
#ifndef PD_READER_FAST_SAMPLE_H
#define PD_READER_FAST_SAMPLE_H

#include "reader/stream.h"
#include "records/sample.h"

/* Takes the next record if it is a sample that has our byte order, is already in memory, and has
 * exactly the fields of the sample in `record`. Such a sample needs no clearing, salvage or report.
 * Otherwise it returns false, and leaves the stream unchanged and `record` undefined. */
static inline PD_MUST_USE bool pd_take_similar_sample(pd_stream *stream, pd_record *record) {
    pd_cursor *unread =
        stream->unpacking ? &stream->compressed.unread : &stream->scanner.window.unread;
    if (record->type != PD_RECORD_SAMPLE || unread->big_endian != PD_HOST_BIG_ENDIAN ||
        (stream->scanner.framer.chain_left && !stream->unpacking))
        return false;
    pd_cursor c = pd_cursor_over(pd_rest(unread), PD_HOST_BIG_ENDIAN);
    pd_cursor header = pd_take(&c, PD_RECORD_HEADER_SIZE);
    if (pd_u32(&header) != PD_RECORD_SAMPLE) return false;
    uint16_t misc = pd_u16(&header), size = pd_u16(&header);
    pd_cursor body = pd_take(&c, (uint64_t)size - PD_RECORD_HEADER_SIZE);
    if (body.failed) return false;

    const pd_metadata *meta = stream->meta;
    const pd_event *event =
        meta->events.count == 1 ? meta->first_sampling : pd_event_of_sample(meta, pd_rest(&body));
    if (!event || event->attr.sample_type != record->sample_id.fields ||
        pd_info_of(event)->usual_extra)
        return false;
    uint64_t tail_fields = event->attr.sample_type & ~(uint64_t)PD_SAMPLE_HEAD_FIELDS;
    pd_take_sample_head(&body, event, record);
    if (tail_fields == PD_SAMPLE_CALLCHAIN) {
        record->sample.callchain = pd_take_words(&body, pd_u64(&body));
    } else if (tail_fields) {
        pd_cursor tail = body; /* a copy, so that `body` can stay in registers */
        pd_take_sample_tail(&tail, &event->attr, 0, &record->sample);
        if ((tail_fields & PD_SAMPLE_RAW) && record->sample.raw.size % 8 != 4) return false;
        body = tail;
    }
    if (body.failed || body.left) return false;

    record->misc = misc;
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
