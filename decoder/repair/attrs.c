/* The repaired file's attrs, and the header that leads to them. */
#include "container/attr.h"
#include "container/header.h"
#include "repair/plan.h"
#include "repair/scrub/header.h"

enum {
    SIZE_AT = 4,
    SAMPLE_TYPE_AT = 24,
    READ_FORMAT_AT = 32,
    FLAGS_AT = 40,
    BRANCH_TYPE_AT = 72,

    OLD_PERF_FLAGS = 38, /* the flags that perf 6.1 knows */
    OLD_PERF_ATTR = 128
};

static void keep_bits(pd_encoder *e, size_t offset, size_t width, uint64_t mask) {
    pd_cursor c = pd_after(pd_cursor_over(pd_buffer_bytes(&e->buffer), e->big_endian), offset);
    pd_patch_uint(e, offset, pd_uint(&c, width) & mask, width);
}

/* Some samples are told apart by their places alone: those of pipe streams that were joined by cat,
 * and those that came before the other attrs, with no id or with one that their own attr has lost.
 * In one file, they need ids for that. */
static bool needs_identifiers(const pd_metadata *input) {
    if (input->first_event > 0) return true;
    for (size_t i = 0; input->id_words && i < input->events.count; i++) {
        const pd_event *event = PD_AT(&input->events, i);
        bool has_lost_ids = !event->id_count && input->events.count > 1;
        if (event->samples && (pd_info_of(event)->id_word == PD_NO_ID_WORD || has_lost_ids))
            return true;
    }
    return false;
}

/* A sample's id comes after its data address, so dropping only some events' would part the ids. */
static bool differ_in_data_addresses(const pd_metadata *input) {
    uint64_t differences = 0;
    for (size_t i = 1; i < input->events.count; i++)
        differences |=
            PD_AT(&input->events, i)->attr.sample_type ^ PD_AT(&input->events, 0)->attr.sample_type;
    return differences & PD_SAMPLE_ADDR && input->id_words > 1;
}

static void add_identifier(pd_encoder *e) {
    pd_cursor c =
        pd_after(pd_cursor_over(pd_buffer_bytes(&e->buffer), e->big_endian), SAMPLE_TYPE_AT);
    pd_patch_uint(e, SAMPLE_TYPE_AT, pd_u64(&c) | PD_SAMPLE_IDENTIFIER, 8);
}

static uint64_t unused_id_after(const pd_metadata *input, uint64_t id) {
    do id++;
    while (pd_find_event(input, id));
    return id;
}

/* Leaves the attr in `e`, without the bits whose fields the repaired samples do not have. */
static void encode_attr(const pd_repair_plan *plan, const pd_event *event, pd_encoder *e) {
    PD_CLEAR(&e->buffer);
    pd_bytes stored = pd_info_of(event)->stored_attr;
    pd_put_bytes(e, pd_bytes_at(stored.data, pd_attr_whole_size(stored.size)));
    keep_bits(e, SAMPLE_TYPE_AT, 8, PD_SAMPLE_KNOWN_BITS);
    keep_bits(e, READ_FORMAT_AT, 8, PD_READ_KNOWN_BITS);
    keep_bits(e, BRANCH_TYPE_AT, 8, PD_BRANCH_COUNTERS - 1);
    keep_bits(e, FLAGS_AT, 8,
              e->big_endian ? ~(UINT64_MAX >> OLD_PERF_FLAGS) : ~(UINT64_MAX << OLD_PERF_FLAGS));
    if (plan->adds_identifiers) add_identifier(e);
    if (plan->scrubber) pd_scrub_attr(plan->scrubber, &event->attr, e);
}

/* Attrs have come in every multiple of 8 from 64, but for 88. */
static size_t size_needed(const pd_buffer *attr) {
    size_t size = attr->count;
    while (size > PD_SMALLEST_ATTR && !PD_AT(attr, size - 1)) size--;
    size = (size_t)pd_align8(pd_max(size, PD_SMALLEST_ATTR));
    return size == 88 ? 96 : size;
}

static void report_attrs(const pd_repair_plan *plan, size_t input_size, bool bits_cleared) {
    pd_context *cx = plan->cx;
    if (input_size != plan->attr_size && !plan->scrubber)
        pd_report_each(cx, PD_CODE_REPAIR_CHANGED, pd_at(0), 0,
                       "wrote attrs of %zu bytes instead of %zu, which loses nothing",
                       plan->attr_size, input_size);
    if (plan->attr_size > OLD_PERF_ATTR)
        pd_report_each(
            cx, PD_CODE_REPAIR_CHANGED, pd_at(0), 0,
            "the attrs need %zu bytes, so perf 6.1, which knows %d, will refuse the file",
            plan->attr_size, OLD_PERF_ATTR);
    if (bits_cleared)
        pd_report_each(
            cx, PD_CODE_REPAIR_DROPPED, pd_at(0), 0,
            "dropped sample fields that older perf would misread (unknown ones, branch counters)");
}

void pd_plan_events(pd_repair_plan *plan) {
    const pd_metadata *input = plan->input;
    pd_encoder e = pd_encoder_for(plan);
    plan->adds_identifiers =
        needs_identifiers(input) || (plan->scrubber && differ_in_data_addresses(input));
    size_t input_size = 0;
    bool bits_cleared = input->has_branch_counters;
    for (size_t i = 0; i < input->events.count; i++) {
        encode_attr(plan, PD_AT(&input->events, i), &e);
        plan->attr_size = (size_t)pd_max(plan->attr_size, size_needed(&e.buffer));
        input_size =
            (size_t)pd_max(input_size, pd_info_of(PD_AT(&input->events, i))->stored_attr.size);
        bits_cleared |= pd_info_of(PD_AT(&input->events, i))->unknown_layout;
    }
    report_attrs(plan, input_size, bits_cleared);

    plan->output = (pd_metadata){.cx = plan->cx, .recording.big_endian = e.big_endian};
    uint64_t own_id = 0;
    for (size_t i = 0; i < input->events.count; i++) {
        const pd_event *event = PD_AT(&input->events, i);
        encode_attr(plan, event, &e);
        pd_put_zeros(&e, plan->attr_size - pd_clamp(e.buffer.count, plan->attr_size));
        pd_patch_uint(&e, SIZE_AT, plan->attr_size, 4);
        pd_cursor attr = pd_cursor_over(pd_buffer_bytes(&e.buffer), e.big_endian);
        pd_event *copy = pd_add_event(&plan->output, pd_take(&attr, plan->attr_size), pd_at(0));
        if (!copy) return;
        copy->name = plan->scrubber ? pd_scrub_event_name(plan->scrubber, event) : event->name;
        if (plan->adds_identifiers) {
            own_id = unused_id_after(input, own_id);
            pd_add_event_id(&plan->output, copy, own_id);
        }
        for (size_t k = 0; k < event->id_count; k++)
            pd_add_event_id(&plan->output, copy, event->ids[k]);
    }
}

static uint64_t attr_table_offset(const pd_repair_plan *plan) {
    return PD_FILE_HEADER_SIZE + (uint64_t)plan->output.event_of_id.count * 8;
}

uint64_t pd_head_size(const pd_repair_plan *plan) {
    return attr_table_offset(plan) +
           (uint64_t)plan->output.events.count * (plan->attr_size + PD_SECTION_SIZE);
}

void pd_encode_head(const pd_repair_plan *plan, uint64_t data_size,
                    const bool features[PD_FEATURE_COUNT], pd_encoder *e) {
    pd_put_bytes(e, pd_string(e->big_endian ? "2ELIFREP" : "PERFILE2"));
    pd_put_u64(e, PD_FILE_HEADER_SIZE);
    pd_put_u64(e, plan->attr_size + PD_SECTION_SIZE);
    pd_put_u64(e, attr_table_offset(plan));
    pd_put_u64(e, pd_head_size(plan) - attr_table_offset(plan));
    pd_put_u64(e, pd_head_size(plan));
    pd_put_u64(e, data_size);
    pd_put_zeros(e, PD_SECTION_SIZE);
    for (size_t first = 0; first < PD_FEATURE_COUNT; first += 64) {
        uint64_t word = 0;
        for (size_t bit = 0; bit < 64; bit++) word |= (uint64_t)features[first + bit] << bit;
        pd_put_u64(e, word);
    }

    pd_event *const *events = plan->output.events.items;
    for (size_t i = 0; i < plan->output.events.count; i++)
        for (size_t k = 0; k < events[i]->id_count; k++) pd_put_u64(e, events[i]->ids[k]);
    uint64_t ids_offset = PD_FILE_HEADER_SIZE;
    for (size_t i = 0; i < plan->output.events.count; i++) {
        pd_put_bytes(e, pd_info_of(events[i])->stored_attr);
        pd_put_u64(e, ids_offset);
        pd_put_u64(e, (uint64_t)events[i]->id_count * 8);
        ids_offset += (uint64_t)events[i]->id_count * 8;
    }
}
