#include "records/decode.h"

#include "records/sample.h"
#include "records/types.h"

enum {
    LONGEST_TRAILER = 48,
    /* How many spare bytes writers may leave at the end of some records, such as the rest of a name
     * array or stale trailers. */
    USUAL_SLACK = 1024
};

const pd_event *pd_event_of_sample(const pd_metadata *meta, pd_bytes body) {
    if (meta->events.count - meta->first_event < 2 || !meta->id_words || !meta->event_of_id.count)
        return meta->first_sampling;
    bool has_no_id = false;
    for (unsigned word = 0; meta->id_words >> word; word++) {
        if (!(meta->id_words >> word & 1)) continue;
        pd_cursor c = pd_after(pd_cursor_over(body, meta->recording.big_endian), word * 8);
        uint64_t id = pd_u64(&c);
        const pd_event *event = pd_find_current_event(meta, id);
        if (event && pd_info_of(event)->id_word == word) return event;
        has_no_id |= id == 0;
    }
    /* perf gives what it synthesizes the id 0. simpleperf opens ids that it does not list. */
    const pd_event *first = PD_AT(&meta->events, meta->first_event);
    bool unlisted = meta->recording.writer == PD_WRITER_SIMPLEPERF &&
                    pd_info_of(first)->id_word != PD_NO_ID_WORD;
    return has_no_id || unlisted ? first : NULL;
}

/* Some writers depart from the attr's layout. This tries each combination of the known quirks, and
 * takes the first that uses up the record exactly. If none does, it follows the attr. */
static void take_sample_tail(pd_cursor *c, const pd_metadata *meta, const pd_attr *attr,
                             pd_sample *sample) {
    unsigned possible = attr->sample_type & PD_SAMPLE_RAW ? PD_QUIRK_PADDED_RAW : 0;
    if (attr->branch_sample_type & PD_BRANCH_HW_INDEX) possible |= PD_QUIRK_NO_HW_INDEX;
    if (meta->has_branch_counters) possible |= PD_QUIRK_GROUP_COUNTERS;
    pd_cursor start = *c;
    for (unsigned quirks = 0; quirks <= PD_ALL_QUIRKS; quirks++) {
        if (quirks & ~possible) continue;
        *c = start;
        pd_take_sample_tail(c, attr, quirks, sample);
        if (!c->failed && !c->left) return;
    }
    *c = start;
    pd_take_sample_tail(c, attr, 0, sample);
}

static pd_fit decode_sample(const pd_metadata *meta, pd_cursor c, pd_record *record) {
    record->event = pd_event_of_sample(meta, pd_rest(&c));
    const pd_event *layout = record->event;
    if (!layout && !meta->layouts_differ) layout = meta->first_sampling;
    if (!layout) return PD_NO_LAYOUT;

    pd_take_sample_head(&c, layout, layout->attr.sample_type, record);
    if (c.failed) return PD_MALFORMED;
    pd_sample head = record->sample;
    take_sample_tail(&c, meta, &layout->attr, &record->sample);
    const pd_event_info *info = pd_info_of(layout);
    if (c.failed && !info->unknown_layout) return PD_MALFORMED;
    if (c.failed) {
        /* An unknown field lies among the known ones. Those before any such field still hold. */
        record->sample = head;
        record->sample_id.fields &= PD_SAMPLE_HEAD_FIELDS;
    }
    record->decoded = !c.failed;
    record->extra_size = c.left;
    if (!record->event) return PD_NO_LAYOUT;
    if (!c.failed && !c.left) return PD_FITS;
    return info->unknown_layout || c.left == info->usual_extra ? PD_FITS_AS_USUAL : PD_FITS_LOOSELY;
}

static void take_trailer(pd_cursor c, uint64_t type, pd_sample_id *who) {
    who->fields = type & PD_TRAILER_FIELDS;
    if (type & PD_SAMPLE_TID) {
        who->pid = pd_s32(&c);
        who->tid = pd_s32(&c);
    }
    if (type & PD_SAMPLE_TIME) who->time = pd_u64(&c);
    if (type & PD_SAMPLE_ID) who->id = pd_u64(&c);
    if (type & PD_SAMPLE_STREAM_ID) who->stream_id = pd_u64(&c);
    if (type & PD_SAMPLE_CPU) {
        who->cpu = pd_s32(&c);
        pd_skip(&c, 4);
    }
    if (type & PD_SAMPLE_IDENTIFIER) who->id = pd_u64(&c);
}

/* Finds the event by the id in a trailer that ends where `c` ends; NULL if there is none. The first
 * attr gives the id's place in the trailer. */
static const pd_event *event_of_trailer(const pd_metadata *meta, pd_cursor c) {
    const pd_event *first = PD_AT(&meta->events, meta->first_event);
    uint64_t type = first->attr.sample_type;
    if (!pd_info_of(first)->trailer_size || pd_info_of(first)->id_word == PD_NO_ID_WORD)
        return NULL;
    size_t words_after = type & PD_SAMPLE_IDENTIFIER
                             ? 0
                             : pd_count_bits(type & (PD_SAMPLE_STREAM_ID | PD_SAMPLE_CPU));
    pd_skip(&c, (uint64_t)c.left - 8 * (words_after + 1));
    uint64_t id = pd_u64(&c);
    return id ? pd_find_event(meta, id) : NULL;
}

/* The same, for a trailer that starts where `c` does. */
static const pd_event *event_of_early_trailer(const pd_metadata *meta, pd_cursor c) {
    for (size_t size = 8; size <= LONGEST_TRAILER; size += 8) {
        const pd_event *event = event_of_trailer(meta, pd_slice(c, 0, size));
        if (event && pd_info_of(event)->trailer_size == size) return event;
    }
    return NULL;
}

static bool is_all_zeros(pd_cursor c) {
    while (c.left)
        if (pd_u8(&c)) return false;
    return true;
}

/* `rest` is what follows the body. */
static pd_fit decode_ending(const pd_metadata *meta, pd_ending ending, pd_cursor rest,
                            pd_record *record) {
    size_t padding = pd_clamp((rest.left - record->bytes.size) % 8, rest.left);
    if (ending == PD_ENDS_IN_EARLY_TRAILER && record->event) {
        const pd_event *event = event_of_early_trailer(meta, pd_after(rest, padding));
        record->event = event ? event : PD_AT(&meta->events, meta->first_event);
    }
    size_t size = record->event ? pd_info_of(record->event)->trailer_size : 0;
    if (size && size <= rest.left) {
        size_t before = rest.left - size;
        if (ending == PD_ENDS_IN_EARLY_TRAILER) before = pd_clamp(padding, before);
        take_trailer(pd_after(rest, before), record->event->attr.sample_type, &record->sample_id);
        rest.left -= size;
    } else if (size && rest.left >= 8 && !is_all_zeros(rest)) {
        /* Too much for padding and too little for a trailer: the body has run into it. */
        return PD_MALFORMED;
    }
    if (rest.left < 8) return PD_FITS;
    record->extra_size = rest.left - padding;
    bool loose =
        ending == PD_ENDS_IN_EARLY_TRAILER || ending == PD_ENDS_LOOSELY || !meta->events.count;
    return rest.left <= (loose ? USUAL_SLACK : LONGEST_TRAILER) && (loose || !size)
               ? PD_FITS_AS_USUAL
               : PD_FITS_LOOSELY;
}

static pd_fit decode_by_table(const pd_metadata *meta, pd_cursor body, pd_record *record) {
    const pd_record_type *type = pd_record_type_of(record->type);
    if (!type) return record->type ? PD_NO_LAYOUT : PD_MALFORMED;
    pd_walk walk = {.c = body, .target = record, .misc = record->misc};
    if (record->type < PD_RECORD_HEADER_ATTR && meta->events.count) {
        const pd_event *event = event_of_trailer(meta, body);
        record->event = event ? event : PD_AT(&meta->events, meta->first_event);
        walk.read_format = record->event->attr.read_format;
    }
    pd_walk_fields(&walk, type->fields);
    record->decoded = !walk.c.failed;
    return walk.c.failed ? PD_MALFORMED : decode_ending(meta, type->ending, walk.c, record);
}

pd_fit pd_decode(const pd_metadata *meta, const pd_frame *frame, pd_cursor bytes,
                 pd_record *record) {
    *record = (pd_record){.type = frame->type,
                          .misc = frame->misc,
                          .bytes = pd_bytes_at(bytes.at, pd_clamp(frame->own_size, bytes.left)),
                          .payload_size = frame->aux_size + (frame->size - frame->own_size),
                          .sample_id = {.pid = -1, .tid = -1, .cpu = -1}};
    pd_bytes fence = pd_fence_after(pd_rest(&bytes));
    pd_skip(&bytes, PD_RECORD_HEADER_SIZE);
    pd_fit fit = frame->type == PD_RECORD_SAMPLE ? decode_sample(meta, bytes, record)
                                                 : decode_by_table(meta, bytes, record);
    pd_lift_fence(fence);
    return fit;
}
