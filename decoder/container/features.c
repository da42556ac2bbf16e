/* Stores a feature, and applies what it says about the machine and the events. */
#include <inttypes.h>

#include "container/feature_layouts.h"
#include "container/metadata.h"

static pd_walk walk_over(const pd_metadata *meta, pd_bytes body) {
    return (pd_walk){.c = pd_cursor_over(body, meta->recording.big_endian),
                     .cpu_count = meta->recording.cpus_available};
}

bool pd_walk_feature(const pd_metadata *meta, uint64_t feature, pd_bytes body,
                     const pd_visitor *visitor) {
    const pd_field *layout = pd_feature_layout(feature);
    if (!layout) return false;
    pd_walk walk = walk_over(meta, body);
    walk.visitor = visitor;
    pd_walk_fields(&walk, layout);
    return !walk.c.failed;
}

void pd_add_file_id(pd_metadata *meta, pd_file_id id) {
    id.filename = pd_keep(meta->cx, id.filename);
    if (!PD_APPEND(meta->cx, &meta->file_ids, id)) return;
    meta->recording.file_ids = meta->file_ids.items;
    meta->recording.file_id_count = meta->file_ids.count;
}

static void apply_build_ids(pd_metadata *meta, pd_cursor c) {
    bool has_machine = pd_build_ids_have_machine(c);
    while (c.left) pd_add_file_id(meta, pd_take_build_id_entry(&c, has_machine));
}

static void apply_command_line(pd_metadata *meta, pd_cursor c) {
    pd_buffer line = {0};
    for (uint32_t i = 0, count = pd_take_argument_count(&c); i < count; i++) {
        if (i) PD_IGNORE(pd_buffer_add(meta->cx, &line, pd_string(" ")));
        PD_IGNORE(pd_buffer_add(meta->cx, &line, pd_take_sized_string(&c)));
    }
    meta->recording.command_line = pd_buffer_bytes(&line);
    /* Early simpleperf has no feature of its own, and writes its maps before its own records. */
    pd_cursor words = pd_cursor_over(meta->recording.command_line, false);
    pd_bytes program = pd_take_until(&words, ' ');
    if (pd_bytes_are(program, "simpleperf") || pd_ends_with(program, "/simpleperf"))
        meta->recording.writer = PD_WRITER_SIMPLEPERF;
}

/* The descriptions repeat the attrs and ids. So they can replace attrs that were lost, or that a
 * pipe has not sent yet. */
static void apply_event_descriptions(pd_metadata *meta, pd_cursor c, pd_place place) {
    uint32_t count = pd_u32(&c), attr_size = pd_u32(&c);
    for (uint32_t i = 0; i < count; i++) {
        pd_event_description described = pd_take_event_description(&c, attr_size);
        pd_event *event =
            described.ids.count ? pd_find_current_event(meta, pd_word_at(described.ids, 0)) : NULL;
        if (!event && meta->first_event + i < meta->events.count)
            event = PD_AT(&meta->events, meta->first_event + i);
        if (!event && (event = pd_add_event(meta, described.attr, place))) meta->attrs_awaited++;
        if (!event) return;
        if (!event->id_count) pd_add_event_ids(meta, event, described.ids);
        pd_name_event(meta, event, described.name, PD_NAMED_BY_WRITER);
    }
}

/* False if a group reaches outside the events or into another. */
static bool apply_groups(pd_metadata *meta, pd_cursor c) {
    size_t members_left = meta->events.count;
    for (uint32_t count = pd_u32(&c); count; count--) {
        pd_take_sized_string(&c);
        uint64_t leader = (uint64_t)meta->first_event + pd_u32(&c);
        uint32_t members = pd_u32(&c);
        if (leader + members > meta->events.count || members > members_left) return false;
        members_left -= members;
        for (uint32_t i = 0; i < members; i++)
            PD_AT(&meta->events, leader + i)->leader = (uint32_t)leader;
    }
    return true;
}

/* Lines of "name,type,config". */
static void apply_event_types(pd_metadata *meta, pd_bytes text) {
    pd_context *cx = meta->cx;
    PD_VECTOR(pd_bytes) names = {0};
    pd_table name_of_counter = {0};
    for (pd_cursor c = pd_cursor_over(text, false); c.left;) {
        pd_cursor line = pd_cursor_over(pd_take_until(&c, '\n'), false);
        pd_bytes name = pd_take_until(&line, ',');
        uint32_t type = (uint32_t)pd_take_number(&line, 10);
        pd_accept(&line, ",");
        uint64_t config = pd_take_number(&line, 10);
        if (!line.failed && PD_APPEND(cx, &names, name))
            PD_IGNORE(pd_table_put(cx, &name_of_counter, type, config, (uint32_t)names.count - 1));
    }
    for (size_t i = 0; i < meta->events.count; i++) {
        pd_event *event = PD_AT(&meta->events, i);
        uint32_t found = pd_table_get(&name_of_counter, event->attr.type, event->attr.config);
        if (found < names.count)
            pd_name_event(meta, event, PD_AT(&names, found), PD_NAMED_BY_WRITER);
    }
    PD_VECTOR_RELEASE(cx, &names);
    pd_table_release(cx, &name_of_counter);
}

static void apply_meta_info(pd_metadata *meta, pd_cursor c) {
    pd_bytes event_types = {0};
    while (c.left) {
        pd_bytes key = pd_take_string(&c), value = pd_take_string(&c);
        if (pd_bytes_are(key, "simpleperf_version")) meta->recording.version = value;
        if (pd_bytes_are(key, "event_type_info")) event_types = value;
    }
    apply_event_types(meta, event_types);
}

/* `body` must have been checked, and must last. Returns false if it contradicts the rest of the
 * recording. */
static bool apply(pd_metadata *meta, uint64_t feature, pd_bytes body, pd_place place) {
    pd_walk walk = walk_over(meta, body);
    switch (feature) {
    case PD_FEATURE_BUILD_ID: apply_build_ids(meta, walk.c); break;
    case PD_FEATURE_CMDLINE: apply_command_line(meta, walk.c); break;
    case PD_FEATURE_EVENT_DESC: apply_event_descriptions(meta, walk.c, place); break;
    case PD_FEATURE_GROUP_DESC: return apply_groups(meta, walk.c);
    case PD_FEATURE_META_INFO: apply_meta_info(meta, walk.c); break;
    default:
        walk.target = feature == PD_FEATURE_TRACING_DATA ? (void *)meta : &meta->recording;
        pd_walk_fields(&walk, pd_feature_layout(feature));
    }
    return true;
}

static void note_writer(pd_metadata *meta, uint64_t feature) {
    enum { LAST_HIPERF = PD_FEATURE_FIRST_HIPERF + 7 };
    if (feature >= PD_FEATURE_FILE && feature <= PD_FEATURE_INIT_MAP)
        meta->recording.writer = PD_WRITER_SIMPLEPERF;
    if (feature >= PD_FEATURE_FIRST_HIPERF && feature <= LAST_HIPERF)
        meta->recording.writer = PD_WRITER_HIPERF;
}

void pd_add_feature(pd_metadata *meta, uint64_t feature, pd_bytes body, pd_place place) {
    note_writer(meta, feature);
    if (!pd_feature_layout(feature)) {
        meta->unknown_features[pd_min(feature, PD_FEATURE_COUNT - 1)] = true;
        return;
    }
    bool valid = pd_walk_feature(meta, feature, body, NULL);
    /* An empty section is no damage: writers leave one when they have no data for it. */
    if ((!valid && !body.size) || (valid && meta->features[feature].present)) return;
    if (valid) {
        body = pd_keep(meta->cx, body);
        if (meta->cx->stopped) return;
        valid = apply(meta, feature, body, place);
    }
    meta->features[feature].present |= valid;
    if (valid)
        meta->features[feature].bytes = body;
    else
        pd_report_each(meta->cx, PD_CODE_BAD_FEATURE, place, body.size,
                       "the %s feature at byte %" PRIu64 " is malformed and was left out",
                       pd_feature_name((uint32_t)feature), place.offset);
}
