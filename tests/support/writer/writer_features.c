/* Feature sections, and the tracing data. */
#include <string.h>

#include "support/writer/writer_parts.h"

tw_buffer *tw_feature(tw_recording *r, uint32_t feature) {
    r->has_feature[feature] = true;
    r->features[feature].size = 0;
    r->features[feature].big_endian = r->data.big_endian;
    return &r->features[feature];
}

void tw_add_build_id(tw_recording *r, const char *filename, pd_cpumode cpumode, pd_bytes id) {
    if (!r->has_feature[PD_FEATURE_BUILD_ID]) tw_feature(r, PD_FEATURE_BUILD_ID);
    tw_buffer *out = &r->features[PD_FEATURE_BUILD_ID];
    size_t start = out->size;
    TW_PUT(out, "4224", 0, cpumode | PD_MISC_BUILD_ID_SIZE, 0, UINT32_MAX);
    tw_append(out, id.data, id.size);
    tw_fill(out, 0, PD_MAX_BUILD_ID - id.size);
    TW_PUT(out, "112", id.size, 0, 0);
    tw_text(out, filename);
    tw_set(out, start + 6, 2, out->size - start);
}

static void put_block(tw_buffer *out, size_t width, pd_bytes text) {
    tw_uint(out, width, text.size);
    tw_append(out, text.data, text.size);
}

static size_t count_formats(const tw_recording *r) {
    size_t count = 0;
    for (size_t i = 0; i < r->event_count; i++) count += r->events[i].format.size > 0;
    return count;
}

void tw_put_tracing_data(tw_buffer *out, const tw_recording *r, bool old_version) {
    static const char page_fields[] = TW_FIELD(" u64 timestamp", 0, 8, 0) //
        TW_FIELD(" local_t commit", 8, 8, 1)                              //
        TW_FIELD(" int overwrite", 8, 1, 1)                               //
        TW_FIELD(" char data", 16, 4080, 1);
    static const char ftrace_format[] =
        "name: print\nID: 5\nformat:\n" TW_FIELD("short common_type", 0, 2, 0) "\n" //
        TW_FIELD("char buf[]", 16, 0, 0) "\nprint fmt: \"\"\n";
    tw_append(out, "\x17\x08\x44tracing", 10);
    tw_cstring(out, old_version ? "0.5" : "0.6");
    TW_PUT(out, "114", out->big_endian, 8, 4096);
    tw_cstring(out, "header_page");
    put_block(out, 8, TW_BYTES(page_fields));
    tw_cstring(out, "header_event");
    put_block(out, 8, TW_BYTES("# compressed entry header\n"));
    tw_uint(out, 4, 1);
    put_block(out, 8, TW_BYTES(ftrace_format));
    tw_uint(out, 4, count_formats(r));
    for (const tw_event *event = r->events; event < r->events + r->event_count; event++) {
        if (!event->format.size) continue;
        tw_append(out, event->name, strcspn(event->name, ":"));
        TW_PUT(out, "14", 0, 1);
        put_block(out, 8, event->format);
    }
    put_block(out, 4, TW_BYTES(""));
    put_block(out, 4, TW_BYTES("0xffffffff81000000 : \"text\"\n"));
    if (!old_version) put_block(out, 8, TW_BYTES("1 init\n"));
}

static void put_event_desc(tw_buffer *out, const tw_recording *r, size_t attr_size) {
    TW_PUT(out, "44", r->event_count, attr_size);
    for (const tw_event *event = r->events; event < r->events + r->event_count; event++) {
        tw_put_attr(out, &event->attr, attr_size);
        tw_uint(out, 4, event->id_count);
        tw_str(out, event->name);
        tw_put_words(out, (tw_words){event->ids, event->id_count});
    }
}

static bool put_group_desc(tw_buffer *out, const tw_recording *r) {
    size_t members[TW_MAX_EVENTS] = {0}, groups = 0;
    for (size_t i = 0; i < r->event_count; i++) groups += ++members[r->events[i].leader] == 2;
    if (!groups) return false;
    tw_uint(out, 4, groups);
    for (size_t i = 0; i < r->event_count; i++) {
        if (members[i] < 2) continue;
        tw_str(out, "{anon_group}");
        TW_PUT(out, "44", i, members[i]);
    }
    return true;
}

bool tw_put_feature(tw_buffer *out, const tw_recording *r, const tw_layout *layout,
                    uint32_t feature) {
    if (r->has_feature[feature])
        tw_append(out, r->features[feature].data, r->features[feature].size);
    else if (feature == PD_FEATURE_TRACING_DATA && count_formats(r))
        tw_put_tracing_data(out, r, layout->old_magic);
    else if (feature == PD_FEATURE_EVENT_DESC && r->event_count && r->events[0].name)
        put_event_desc(out, r, tw_attr_size(layout));
    else if (feature == PD_FEATURE_DIR_FORMAT && layout->container == PD_CONTAINER_DIRECTORY)
        tw_uint(out, 8, 1);
    else if (feature == PD_FEATURE_COMPRESSED && layout->chain != TW_PLAIN)
        TW_PUT(out, "44444", 0, 1, 1, 3, 528384);
    else
        return feature == PD_FEATURE_GROUP_DESC && put_group_desc(out, r);
    return true;
}
