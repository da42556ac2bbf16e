/* Writes a record again from its decoded fields, so that no quirk or stale byte comes along. */
#include "records/bodies.h"
#include "records/decode.h"
#include "records/sample.h"
#include "records/types.h"
#include "repair/plan.h"
#include "repair/scrub/records.h"

enum { SIZE_AT = 6, LARGEST_RECORD = 65528, REGISTER_ABI_BITS = 3 };

void pd_note_deferred(pd_repair_plan *plan, const pd_record *record) {
    pd_cursor frames = pd_cursor_over_words(record->as.deferred.callchain);
    uint32_t stack = pd_intern(plan->cx, &plan->deferred_stacks, pd_rest(&frames));
    if (stack == PD_NONE) return;
    PD_IGNORE(pd_table_put(plan->cx, &plan->deferred_stack_of, (uint32_t)record->sample_id.tid,
                           record->as.deferred.cookie, stack));
}

/* Older perf drops a whole callchain that has the deferred marker, so the user frames are joined.
 */
static void put_callchain(const pd_repair_plan *plan, const pd_record *record, pd_encoder *e) {
    pd_words chain = record->sample.callchain;
    if (chain.count < 2 || pd_word_at(chain, chain.count - 2) != PD_CONTEXT_USER_DEFERRED) {
        pd_put_u64(e, chain.count);
        pd_put_words(e, chain);
        return;
    }
    uint32_t stack = pd_table_get(&plan->deferred_stack_of, (uint32_t)record->sample_id.tid,
                                  pd_word_at(chain, chain.count - 1));
    pd_bytes user = stack == PD_NONE ? pd_string("") : PD_AT(&plan->deferred_stacks.strings, stack);
    size_t capacity = LARGEST_RECORD - pd_clamp(record->bytes.size + 8, LARGEST_RECORD);
    pd_words frames = {user.data, pd_clamp(user.size, capacity) / 8, chain.big_endian};
    /* Frames that end in a marker and a cookie are dropped, because a second repair would join them
     * again. */
    if (frames.count >= 2 && pd_word_at(frames, frames.count - 2) == PD_CONTEXT_USER_DEFERRED)
        frames.count = 0;
    chain.count -= 2;
    while (chain.count && pd_word_at(chain, chain.count - 1) == PD_CONTEXT_USER_DEFERRED)
        chain.count--;
    pd_put_u64(e, chain.count + 1 + frames.count);
    pd_put_words(e, chain);
    pd_put_u64(e, PD_CONTEXT_USER);
    pd_put_words(e, frames);
}

static void put_read_values(pd_encoder *e, uint64_t format, const pd_read_values *values) {
    bool group = format & PD_READ_GROUP;
    pd_put_u64(e, group ? values->count : pd_counter_at(values, 0).value);
    if (format & PD_READ_ENABLED) pd_put_u64(e, values->enabled);
    if (format & PD_READ_RUNNING) pd_put_u64(e, values->running);
    for (size_t i = 0; i < (group ? values->count : 1); i++) {
        pd_counter counter = pd_counter_at(values, i);
        if (group) pd_put_u64(e, counter.value);
        if (format & PD_READ_ID) pd_put_u64(e, counter.id);
        if (format & PD_READ_LOST) pd_put_u64(e, counter.lost);
    }
}

static void put_padded(pd_encoder *e, pd_bytes bytes, uint64_t size) {
    pd_put_bytes(e, bytes);
    pd_put_zeros(e, (size_t)size - bytes.size);
}

static void put_registers(pd_encoder *e, const pd_registers *registers) {
    uint64_t abi = registers->abi & REGISTER_ABI_BITS;
    pd_put_u64(e, abi);
    if (abi) pd_put_words(e, registers->values);
}

static void put_sample_tail(pd_encoder *e, const pd_attr *attr, const pd_sample *sample) {
    uint64_t type = attr->sample_type;
    if (type & PD_SAMPLE_RAW) {
        uint64_t size = pd_align8(sample->raw.size + 4) - 4;
        pd_put_u32(e, size);
        put_padded(e, sample->raw, size);
    }
    if (type & PD_SAMPLE_BRANCH_STACK) {
        pd_put_u64(e, sample->branches.count);
        if (attr->branch_sample_type & PD_BRANCH_HW_INDEX) pd_put_u64(e, sample->branches.hw_index);
        pd_put_words(e, sample->branches.entries);
    }
    if (type & PD_SAMPLE_REGS_USER) put_registers(e, &sample->user_registers);
    if (type & PD_SAMPLE_STACK_USER) {
        pd_put_u64(e, pd_align8(sample->user_stack_room));
        put_padded(e, sample->user_stack, pd_align8(sample->user_stack_room));
        if (sample->user_stack_room) pd_put_u64(e, sample->user_stack.size);
    }
    if (type & (PD_SAMPLE_WEIGHT | PD_SAMPLE_WEIGHT_STRUCT)) pd_put_u64(e, sample->weight);
    if (type & PD_SAMPLE_DATA_SRC) pd_put_u64(e, sample->data_src);
    if (type & PD_SAMPLE_TRANSACTION) pd_put_u64(e, sample->transaction);
    if (type & PD_SAMPLE_REGS_INTR) put_registers(e, &sample->interrupt_registers);
    if (type & PD_SAMPLE_PHYS_ADDR) pd_put_u64(e, sample->phys_addr);
    if (type & PD_SAMPLE_CGROUP) pd_put_u64(e, sample->cgroup);
    if (type & PD_SAMPLE_DATA_PAGE_SIZE) pd_put_u64(e, sample->data_page_size);
    if (type & PD_SAMPLE_CODE_PAGE_SIZE) pd_put_u64(e, sample->code_page_size);
    if (type & PD_SAMPLE_AUX) {
        pd_put_u64(e, pd_align8(sample->aux.size));
        put_padded(e, sample->aux, pd_align8(sample->aux.size));
    }
}

/* perf stops at an id that is not its event's, unless there is only one event. */
static uint64_t id_for(const pd_repair_plan *plan, const pd_event *event, uint64_t id) {
    const pd_event *owner = pd_find_event(&plan->output, id);
    bool leads_to_event = id ? owner == event : event->index == 0 && (!owner || owner == event);
    if (plan->output.events.count == 1 || leads_to_event) return id;
    return event->id_count ? event->ids[0] : 0;
}

/* The fields that samples and trailers share, and `addr`, which stands among a sample's. */
static void put_sample_id(pd_encoder *e, uint64_t type, const pd_sample_id *who, uint64_t addr) {
    if (type & PD_SAMPLE_TID) {
        pd_put_u32(e, (uint32_t)who->pid);
        pd_put_u32(e, (uint32_t)who->tid);
    }
    if (type & PD_SAMPLE_TIME) pd_put_u64(e, who->time);
    if (type & PD_SAMPLE_ADDR) pd_put_u64(e, addr);
    if (type & PD_SAMPLE_ID) pd_put_u64(e, who->id);
    if (type & PD_SAMPLE_STREAM_ID) pd_put_u64(e, who->stream_id);
    if (type & PD_SAMPLE_CPU) {
        pd_put_u32(e, (uint32_t)who->cpu);
        pd_put_u32(e, 0);
    }
}

static void put_sample(const pd_repair_plan *plan, const pd_event *event, const pd_record *record,
                       pd_encoder *e) {
    uint64_t type = event->attr.sample_type;
    pd_sample sample = plan->scrubber ? pd_scrub_sample(plan->scrubber, record) : record->sample;
    pd_sample_id who = record->sample_id;
    who.id = id_for(plan, event, who.id);
    if (type & PD_SAMPLE_IDENTIFIER) pd_put_u64(e, who.id);
    if (type & PD_SAMPLE_IP) pd_put_u64(e, sample.ip);
    put_sample_id(e, type, &who, sample.addr);
    if (type & PD_SAMPLE_PERIOD) pd_put_u64(e, sample.period);
    if (type & PD_SAMPLE_READ) put_read_values(e, event->attr.read_format, &sample.read);
    if (type & PD_SAMPLE_CALLCHAIN) {
        size_t offset = e->buffer.count;
        put_callchain(plan, record, e);
        if (plan->scrubber) pd_scrub_callchain(plan->scrubber, record, e, offset);
    }
    put_sample_tail(e, &event->attr, &sample);
}

static void put_body(const pd_repair_plan *plan, const pd_event *event, const pd_record *record,
                     pd_encoder *e) {
    if (plan->scrubber && pd_scrub_body(plan->scrubber, record, e)) {
        pd_put_zeros(e, (size_t)pd_align8(e->buffer.count) - e->buffer.count);
        return;
    }
    pd_cursor body = pd_body_of(plan->input, record);
    pd_walk walk = {.c = body, .misc = record->misc};
    /* A record that came before any attr belongs to the first. */
    if (event) walk.read_format = (record->event ? record->event : event)->attr.read_format;
    pd_walk_fields(&walk, pd_record_type_of(record->type)->fields);
    /* perf copies some of its own records as whole structs. */
    size_t known = body.left - walk.c.left;
    size_t size = record->type < PD_RECORD_HEADER_ATTR ? known : body.left;
    put_padded(e, pd_take_bytes(&body, plan->scrubber ? known : size), pd_align8(size));
}

static void put_trailer(const pd_repair_plan *plan, const pd_event *event, const pd_record *record,
                        pd_encoder *e) {
    if (!pd_info_of(event)->trailer_size) return;
    pd_sample_id who = record->sample_id.fields ? record->sample_id : (pd_sample_id){0};
    who.id = id_for(plan, event, who.id);
    put_sample_id(e, event->attr.sample_type & PD_TRAILER_FIELDS, &who, 0);
    if (event->attr.sample_type & PD_SAMPLE_IDENTIFIER) pd_put_u64(e, who.id);
}

static pd_record_fate fate_of(const pd_repair_plan *plan, const pd_record *record) {
    pd_cursor body = pd_body_of(plan->input, record);
    switch (record->type) {
    case PD_RECORD_SAMPLE: return record->event ? PD_KEPT : PD_DROPPED;
    case PD_RECORD_EVENT_UPDATE: return pd_u64(&body) == PD_UPDATE_NAME ? PD_ABSORBED : PD_KEPT;
    case PD_RECORD_AUXTRACE_INFO:
    case PD_RECORD_AUXTRACE: return PD_KEPT;
    case PD_RECORD_CALLCHAIN_DEFERRED:
    case PD_RECORD_HEADER_ATTR:
    case PD_RECORD_HEADER_EVENT_TYPE:
    case PD_RECORD_HEADER_TRACING_DATA:
    case PD_RECORD_HEADER_BUILD_ID:
    case PD_RECORD_HEADER_FEATURE:
    case PD_RECORD_COMPRESSED:
    case PD_RECORD_COMPRESSED2:
    case PD_RECORD_SIMPLEPERF_SPLIT:
    case PD_RECORD_SIMPLEPERF_EVENT_ID:
    case PD_RECORD_SIMPLEPERF_TRACING_DATA: return PD_ABSORBED;
    default:
        return record->decoded && record->type <= PD_RECORD_FINISHED_INIT ? PD_KEPT : PD_DROPPED;
    }
}

static bool lacks_trailer(const pd_record *record) {
    return record->type != PD_RECORD_SAMPLE && pd_info_of(record->event)->trailer_size &&
           !record->sample_id.fields;
}

/* Checks that the rewritten record decodes cleanly under the new attrs, since the repaired file
 * must read as complete. */
static bool reads_back(const pd_repair_plan *plan, const pd_event *event, const pd_encoder *e) {
    pd_cursor bytes = pd_cursor_over(pd_buffer_bytes(&e->buffer), e->big_endian);
    pd_frame frame;
    pd_record record;
    return bytes.left <= LARGEST_RECORD &&
           pd_parse_frame(&(pd_framer){0}, bytes, &frame) == PD_FRAME_FOUND &&
           frame.size == bytes.left &&
           pd_fits_well(pd_decode(&plan->output, &frame, bytes, &record)) &&
           record.event == event && !(event && (record.extra_size || lacks_trailer(&record)));
}

pd_record_fate pd_rewrite_record(const pd_repair_plan *plan, const pd_record *record,
                                 pd_encoder *e) {
    pd_record_fate fate = fate_of(plan, record);
    size_t index = record->event ? record->event->index : 0;
    if (fate != PD_KEPT) return fate;
    if (index >= plan->output.events.count) return PD_DROPPED;
    if (plan->scrubber && !pd_scrub_keeps(plan->scrubber, record)) return PD_DROPPED;
    const pd_event *event =
        record->type < PD_RECORD_HEADER_ATTR ? PD_AT(&plan->output.events, index) : NULL;

    PD_CLEAR(&e->buffer);
    pd_put_u32(e, record->type);
    pd_put_uint(e, record->misc, 2);
    pd_put_uint(e, 0, 2);
    if (event && record->type == PD_RECORD_SAMPLE) {
        put_sample(plan, event, record, e);
    } else {
        put_body(plan, event, record, e);
        if (event) put_trailer(plan, event, record, e);
    }
    pd_patch_uint(e, SIZE_AT, e->buffer.count, 2);
    return reads_back(plan, event, e) ? PD_KEPT : PD_DROPPED;
}
