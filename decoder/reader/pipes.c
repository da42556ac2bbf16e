#include "reader/pipes.h"

#include "container/attr.h"

bool pd_is_attr_at(pd_scanner *scanner, size_t at) {
    pd_frame frame;
    pd_record record;
    return pd_frame_at(scanner, &(pd_framer){0}, at, &frame) == PD_FRAME_FOUND &&
           frame.type == PD_RECORD_HEADER_ATTR &&
           pd_window_need(&scanner->window, at + frame.size) &&
           pd_decode(scanner->meta, &frame, pd_slice(scanner->window.unread, at, frame.size),
                     &record) != PD_MALFORMED;
}

static bool is_pipe_with_samples(const pd_metadata *meta) {
    return meta->recording.container == PD_CONTAINER_PIPE && meta->first_sampling &&
           meta->first_sampling->samples;
}

/* If a stream was cut and another joined to it, the cut record swallows the second header. The only
 * sign left is that attrs or features come again after samples. */
bool pd_follows_lost_header(const pd_scanner *scanner) {
    const pd_metadata *meta = scanner->meta;
    pd_cursor c = scanner->window.unread;
    if (!is_pipe_with_samples(meta)) return false;
    uint32_t type = pd_u32(&c);
    pd_skip(&c, 4);
    uint64_t feature = pd_u64(&c);
    return type == PD_RECORD_HEADER_ATTR ||
           (type == PD_RECORD_HEADER_FEATURE && feature < PD_FEATURE_COUNT &&
            meta->features[feature].present);
}

/* `perf inject` adds events in mid-stream, but with new ids that tell their samples apart. Any
 * other attr there starts a stream whose header is lost. */
bool pd_starts_another_stream(const pd_metadata *meta, const pd_record *record) {
    if (record->type != PD_RECORD_HEADER_ATTR || meta->starts_anew || meta->attrs_awaited ||
        !is_pipe_with_samples(meta))
        return false;
    pd_cursor body = pd_body_of(meta, record);
    pd_skip(&body, pd_attr_own_size(body));
    return !meta->id_words || pd_find_current_event(meta, pd_u64(&body));
}

/* Google's perf 3.2 began a pipe with its features, under numbers that perf later gave to other
 * records. The first is the host name, as a sized string. */
bool pd_refuse_foreign_pipe(const pd_scanner *scanner, const pd_frame *frame, pd_place place) {
    pd_cursor body = pd_after(scanner->window.unread, PD_RECORD_HEADER_SIZE);
    if (place.offset != PD_PIPE_HEADER_SIZE || scanner->meta->events.count ||
        frame->type != PD_RECORD_ID_INDEX || (uint64_t)pd_u32(&body) + 12 != frame->size)
        return false;
    pd_report(scanner->meta->cx, PD_CODE_FOREIGN_DIALECT, place,
              "this pipe stream is in a private dialect of perf 3.2: from byte 16 it has header "
              "strings under record types 69 and up, which perf uses for other records");
    return true;
}
