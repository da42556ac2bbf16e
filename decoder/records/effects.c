/* Applies the records that describe the recording, such as attrs and features in pipe mode. */
#include <inttypes.h>

#include "records/bodies.h"
#include "records/decode.h"

/* From here on, records belong to the events of a stream that was joined to the last. */
static void begin_next_stream(pd_metadata *meta, pd_cursor attr, pd_words ids, pd_place place) {
    meta->starts_anew = false;
    meta->attrs_awaited = meta->sampling_events = 0;
    meta->id_words = 0;
    meta->features[PD_FEATURE_EVENT_DESC].present = false;
    meta->features[PD_FEATURE_GROUP_DESC].present = false;
    pd_event *event = pd_add_event(meta, attr, place);
    if (!event) return;
    meta->first_event = event->index;
    meta->first_sampling = event;
    pd_add_event_ids(meta, event, ids);
}

static void apply_attr(pd_metadata *meta, pd_cursor body, pd_place place) {
    pd_cursor attr = pd_take(&body, pd_attr_own_size(body));
    pd_words ids = pd_take_words(&body, body.left / 8);
    if (meta->starts_anew) {
        begin_next_stream(meta, attr, ids, place);
        return;
    }
    if (meta->attrs_awaited) {
        pd_add_event_ids(meta, PD_AT(&meta->events, meta->events.count - meta->attrs_awaited--),
                         ids);
        return;
    }
    /* `perf inject` can leave these records in a file whose table has the same attrs. */
    bool has_table = meta->recording.container != PD_CONTAINER_PIPE && meta->events.count;
    if (ids.count ? pd_find_current_event(meta, pd_word_at(ids, 0)) != NULL : has_table) return;
    pd_event *event = pd_add_event(meta, attr, place);
    if (event) pd_add_event_ids(meta, event, ids);
}

static void apply_update(pd_metadata *meta, pd_cursor body) {
    if (pd_u64(&body) != PD_UPDATE_NAME) return;
    pd_event *event = pd_find_event(meta, pd_u64(&body));
    if (event) pd_name_event(meta, event, pd_take_string(&body), PD_NAMED_BY_WRITER);
}

static void apply_event_ids(pd_metadata *meta, pd_cursor body, pd_place place) {
    for (uint64_t count = pd_u64(&body); count; count--) {
        uint64_t index = pd_u64(&body), id = pd_u64(&body);
        if (index < meta->events.count)
            pd_add_event_id(meta, PD_AT(&meta->events, index), id);
        else
            pd_report(meta->cx, PD_CODE_BAD_RECORD, place,
                      "the record at byte %" PRIu64 " gives an id to event %" PRIu64
                      ", which does not exist",
                      place.offset, index);
    }
}

/* Each entry is an id, the number of its ring buffer, a CPU and a thread. */
static void count_ring_buffers(pd_metadata *meta, pd_cursor body) {
    for (uint64_t count = pd_u64(&body); count && !body.failed; count--) {
        pd_skip(&body, 8);
        uint64_t number = pd_u64(&body);
        pd_skip(&body, 16);
        if (!body.failed && number < PD_MAX_PARTS && number >= meta->ring_buffers)
            meta->ring_buffers = (uint32_t)number + 1;
    }
}

void pd_apply_record(pd_metadata *meta, const pd_record *record) {
    pd_cursor body = pd_body_of(meta, record);
    pd_place place = {record->part, record->offset};
    if (pd_is_simpleperf_type(record->type)) meta->recording.writer = PD_WRITER_SIMPLEPERF;
    if (pd_has_tracing_data(record))
        pd_add_feature(meta, PD_FEATURE_TRACING_DATA, record->as.tracing_data, place);

    uint64_t number;
    switch (record->type) {
    case PD_RECORD_HEADER_ATTR: apply_attr(meta, body, place); break;
    case PD_RECORD_HEADER_BUILD_ID: pd_add_file_id(meta, record->as.file_id); break;
    case PD_RECORD_ID_INDEX: count_ring_buffers(meta, body); break;
    case PD_RECORD_EVENT_UPDATE: apply_update(meta, body); break;
    case PD_RECORD_SIMPLEPERF_EVENT_ID: apply_event_ids(meta, body, place); break;
    case PD_RECORD_HEADER_EVENT_TYPE:
        number = pd_u64(&body);
        pd_name_tracepoint(meta, number, pd_take_until(&body, 0), PD_NAMED_BY_EVENT_TYPE);
        break;
    case PD_RECORD_HEADER_FEATURE:
        number = pd_u64(&body);
        /* An empty feature marks the end of the features. Its number is a real feature in later
         * versions of perf. */
        if (body.left) pd_add_feature(meta, number, pd_rest(&body), place);
        break;
    default: break;
    }
}
