/* The repaired file's features. */
#include "container/feature_layouts.h"
#include "container/header.h"
#include "repair/plan.h"
#include "repair/scrub/header.h"

enum { BUILD_ID_HEAD = 36, LONGEST_PATH = 4095 };

static void encode_build_id(const pd_file_id *file, pd_encoder *e) {
    if (file->filename.size > LONGEST_PATH || pd_bytes_are(file->filename, PD_SHIFTED_KERNEL_NAME))
        return;
    pd_put_u32(e, 0);
    pd_put_uint(e, file->cpumode | (file->build_id.padded ? 0u : PD_MISC_BUILD_ID_SIZE), 2);
    pd_put_uint(e, BUILD_ID_HEAD + pd_padded_name_size(file->filename), 2);
    pd_put_u32(e, (uint32_t)file->machine);
    pd_put_bytes(e, pd_bytes_at(file->build_id.bytes, PD_MAX_BUILD_ID));
    pd_put_uint(e, file->build_id.padded ? 0 : file->build_id.size, 1);
    pd_put_zeros(e, 3);
    pd_put_padded_name(e, file->filename);
}

static bool encode_build_ids(const pd_repair_plan *plan, pd_encoder *e) {
    size_t start = e->buffer.count;
    for (size_t i = 0; i < plan->input->file_ids.count; i++) {
        pd_file_id file = PD_AT(&plan->input->file_ids, i);
        if (plan->scrubber) file.filename = pd_scrub_path(&plan->scrubber->paths, file.filename);
        encode_build_id(&file, e);
    }
    for (size_t i = 0; i < plan->added_id_count; i++) encode_build_id(&plan->added_ids[i], e);
    return e->buffer.count > start;
}

static void encode_event_descriptions(const pd_repair_plan *plan, pd_encoder *e) {
    pd_put_u32(e, plan->output.events.count);
    pd_put_u32(e, plan->attr_size);
    for (size_t i = 0; i < plan->output.events.count; i++) {
        const pd_event *event = PD_AT(&plan->output.events, i);
        pd_put_bytes(e, pd_info_of(event)->stored_attr);
        pd_put_u32(e, event->id_count);
        pd_put_sized_string(e, event->name);
        for (size_t k = 0; k < event->id_count; k++) pd_put_u64(e, event->ids[k]);
    }
}

static void encode_command_line(pd_encoder *e, pd_bytes body) {
    pd_cursor c = pd_cursor_over(body, e->big_endian);
    uint32_t count = pd_take_argument_count(&c);
    pd_put_u32(e, count);
    for (; count; count--) pd_put_sized_string(e, pd_take_sized_string(&c));
}

/* Without this index, perf decodes a CoreSight or SPE trace piece by piece, and out of order. */
static bool encode_trace_index(const pd_repair_plan *plan, pd_encoder *e) {
    if (!plan->traces.count) return false;
    pd_put_u64(e, plan->traces.count);
    for (size_t i = 0; i < plan->traces.count; i++) {
        pd_put_u64(e, pd_head_size(plan) + PD_AT(&plan->traces, i).offset);
        pd_put_u64(e, PD_AT(&plan->traces, i).size);
    }
    return true;
}

/* They describe a container, or offsets in it, that the output does not have. */
static bool is_outdated(size_t feature) {
    return feature == PD_FEATURE_DIR_FORMAT || feature == PD_FEATURE_COMPRESSED ||
           feature == PD_FEATURE_INIT_MAP;
}

static bool copy_feature(const pd_repair_plan *plan, size_t feature, pd_encoder *e) {
    pd_bytes body = plan->input->features[feature].bytes;
    if (!plan->input->features[feature].present || is_outdated(feature)) return false;
    if (feature == PD_FEATURE_CMDLINE)
        encode_command_line(e, body);
    else
        pd_put_bytes(e, body);
    return true;
}

/* False if the output does without it. */
static bool encode_feature(const pd_repair_plan *plan, size_t feature, pd_encoder *e) {
    if (feature == PD_FEATURE_BUILD_ID) return encode_build_ids(plan, e);
    if (feature == PD_FEATURE_AUXTRACE) return encode_trace_index(plan, e);
    if (feature == PD_FEATURE_EVENT_DESC) {
        encode_event_descriptions(plan, e);
        return true;
    }
    if (plan->scrubber ? pd_scrub_feature(plan->scrubber, feature, e)
                       : copy_feature(plan, feature, e))
        return true;
    if (feature == PD_FEATURE_TRACING_DATA) return pd_encode_tracing_stub(plan, e);
    if (feature != PD_FEATURE_HOSTNAME || !e->big_endian) return false;
    pd_put_sized_string(e, pd_string("")); /* perf finds the bitmap's word size by this bit */
    return true;
}

void pd_encode_features(const pd_repair_plan *plan, uint64_t offset,
                        bool features[PD_FEATURE_COUNT], pd_encoder *e) {
    pd_encoder bodies = pd_encoder_for(plan);
    size_t starts[PD_FEATURE_COUNT + 1] = {0};
    for (size_t feature = 0; feature < PD_FEATURE_COUNT; feature++) {
        features[feature] = encode_feature(plan, feature, &bodies);
        starts[feature + 1] = bodies.buffer.count;
        if (features[feature]) offset += PD_SECTION_SIZE;
    }
    for (size_t feature = 0; feature < PD_FEATURE_COUNT; feature++) {
        if (!features[feature]) continue;
        pd_put_u64(e, offset + starts[feature]);
        pd_put_u64(e, starts[feature + 1] - starts[feature]);
    }
    pd_put_bytes(e, pd_buffer_bytes(&bodies.buffer));
    PD_VECTOR_RELEASE(plan->cx, &bodies.buffer);
}
