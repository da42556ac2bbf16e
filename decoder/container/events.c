/* Keeps a recording's events, with their ids and names. */
#include "container/metadata.h"

enum { KNOWN_BRANCH_BITS = (PD_BRANCH_COUNTERS << 1) - 1 };

static uint8_t id_word_of(uint64_t type) {
    if (type & PD_SAMPLE_IDENTIFIER) return 0;
    if (!(type & PD_SAMPLE_ID)) return PD_NO_ID_WORD;
    return (uint8_t)pd_count_bits(type &
                                  (PD_SAMPLE_IP | PD_SAMPLE_TID | PD_SAMPLE_TIME | PD_SAMPLE_ADDR));
}

static void work_out_layout(pd_event_info *info) {
    const pd_attr *attr = &info->event.attr;
    uint64_t type = attr->sample_type;
    info->id_word = id_word_of(type);
    if (attr->flags & PD_ATTR_SAMPLE_ID_ALL)
        info->trailer_size = (uint8_t)(8 * pd_count_bits(type & PD_TRAILER_FIELDS));
    info->unknown_layout =
        type > PD_SAMPLE_KNOWN_BITS ||
        ((type & PD_SAMPLE_READ) && attr->read_format > PD_READ_KNOWN_BITS) ||
        ((type & PD_SAMPLE_BRANCH_STACK) && attr->branch_sample_type > KNOWN_BRANCH_BITS);
    bool fixed_period = attr->sample_period && !(attr->flags & PD_ATTR_FREQ);
    info->default_period = fixed_period ? attr->sample_period : 1;
}

static bool same_layout(const pd_attr *a, const pd_attr *b) {
    return a->sample_type == b->sample_type && a->read_format == b->read_format &&
           a->branch_sample_type == b->branch_sample_type &&
           a->sample_regs_user == b->sample_regs_user && a->sample_regs_intr == b->sample_regs_intr;
}

static void note_layout(pd_metadata *meta, pd_event_info *info) {
    const pd_attr *attr = &info->event.attr;
    if (info->id_word != PD_NO_ID_WORD) meta->id_words |= (uint8_t)(1u << info->id_word);
    meta->layouts_differ |= !same_layout(attr, &PD_AT(&meta->events, 0)->attr);
    meta->has_branch_counters |= (attr->branch_sample_type & PD_BRANCH_COUNTERS) != 0;
    meta->unknown_sample_bits |= attr->sample_type & ~(uint64_t)PD_SAMPLE_KNOWN_BITS;
    meta->has_user_stacks |= (attr->sample_type & PD_SAMPLE_STACK_USER) != 0;
    meta->sampling_events += !pd_is_dummy(attr);
    if (!meta->first_sampling || (pd_is_dummy(&meta->first_sampling->attr) && !pd_is_dummy(attr)))
        meta->first_sampling = &info->event;
}

static void give_first_name(pd_metadata *meta, pd_event_info *info) {
    pd_event *event = &info->event;
    char name[PD_ATTR_NAME_SIZE];
    pd_name_attr(&event->attr, name);
    pd_name_event(meta, event, pd_string(name), PD_NAMED_BY_ATTR);
    if (event->attr.type != PD_TYPE_TRACEPOINT) return;

    info->previous_of_tracepoint = pd_table_get(&meta->event_of_tracepoint, 0, event->attr.config);
    PD_IGNORE(
        pd_table_put(meta->cx, &meta->event_of_tracepoint, 0, event->attr.config, event->index));
    const pd_tracepoint *format = pd_find_tracepoint(meta, &event->attr);
    if (format) pd_name_event(meta, event, format->name, PD_NAMED_BY_FORMAT);
}

pd_event *pd_add_event(pd_metadata *meta, pd_cursor stored_attr, pd_place place) {
    pd_context *cx = meta->cx;
    if (meta->events.count == PD_MAX_EVENTS) {
        pd_report(cx, PD_CODE_EVENT_LIMIT, place,
                  "the recording has more events than the fixed limit of %d", PD_MAX_EVENTS);
        return NULL;
    }
    pd_event_info *info = pd_arena_allocate(cx, sizeof *info);
    if (!info || !PD_APPEND(cx, &meta->events, &info->event)) return NULL;
    meta->recording.events = meta->events.items;
    meta->recording.event_count = meta->events.count;

    uint32_t index = (uint32_t)meta->events.count - 1;
    info->event = (pd_event){.index = index, .leader = index, .attr = pd_parse_attr(stored_attr)};
    info->stored_attr = pd_keep(cx, pd_rest(&stored_attr));
    work_out_layout(info);
    note_layout(meta, info);
    give_first_name(meta, info);
    return cx->stopped ? NULL : &info->event;
}

void pd_add_event_id(pd_metadata *meta, pd_event *event, uint64_t id) {
    pd_event_info *info = pd_info_of(event);
    if (pd_find_current_event(meta, id) || !PD_APPEND(meta->cx, &info->ids, id)) return;
    event->ids = info->ids.items;
    event->id_count = info->ids.count;
    PD_IGNORE(pd_table_put(meta->cx, &meta->event_of_id, 0, id, event->index));
}

void pd_add_event_ids(pd_metadata *meta, pd_event *event, pd_words ids) {
    for (pd_cursor c = pd_cursor_over_words(ids); c.left && !meta->cx->stopped;)
        pd_add_event_id(meta, event, pd_u64(&c));
}

void pd_name_event(pd_metadata *meta, pd_event *event, pd_bytes name, pd_name_source source) {
    pd_event_info *info = pd_info_of(event);
    pd_cursor text =
        pd_cursor_over(pd_bytes_at(name.data, pd_clamp(name.size, PD_LONGEST_EVENT_NAME)), false);
    name = pd_take_until(&text, 0);
    if (!name.size || source < info->name_source) return;
    info->name_source = source;
    if (pd_bytes_equal(name, event->name)) return;
    event->name = pd_keep(meta->cx, name);
    if (!event->name.size) event->name = pd_string("unknown");
}

void pd_name_tracepoint(pd_metadata *meta, uint64_t id, pd_bytes name, pd_name_source source) {
    for (uint32_t index = pd_table_get(&meta->event_of_tracepoint, 0, id); index != PD_NONE;) {
        pd_event_info *info = pd_info_of(PD_AT(&meta->events, index));
        /* The call that named this event has named the earlier ones too. */
        if (info->named_by & 1u << source) return;
        info->named_by |= 1u << source;
        pd_name_event(meta, &info->event, name, source);
        index = info->previous_of_tracepoint;
    }
}

const pd_tracepoint *pd_find_tracepoint(const pd_metadata *meta, const pd_attr *attr) {
    if (attr->type != PD_TYPE_TRACEPOINT) return NULL;
    uint32_t index = pd_table_get(&meta->tracepoint_of_id, 0, attr->config);
    return index == PD_NONE ? NULL : &PD_AT(&meta->tracepoints, index);
}
