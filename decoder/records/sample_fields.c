/* Gives a decoded sample's fields to a visitor. */
#include "records/sample.h"

void pd_emit_sample_id(const pd_visitor *visitor, const pd_sample_id *who) {
    if (who->fields & PD_SAMPLE_TID) {
        pd_emit_signed(visitor, "pid", who->pid);
        pd_emit_signed(visitor, "tid", who->tid);
    }
    if (who->fields & PD_SAMPLE_TIME) pd_emit_unsigned(visitor, "time", who->time);
    if (who->fields & (PD_SAMPLE_ID | PD_SAMPLE_IDENTIFIER))
        pd_emit_unsigned(visitor, "id", who->id);
    if (who->fields & PD_SAMPLE_STREAM_ID) pd_emit_unsigned(visitor, "stream_id", who->stream_id);
    if (who->fields & PD_SAMPLE_CPU) pd_emit_signed(visitor, "cpu", who->cpu);
}

void pd_emit_read_values(const pd_visitor *visitor, const pd_read_values *values) {
    if (!visitor) return;
    pd_emit_object(visitor, "read");
    if (values->format & PD_READ_ENABLED) pd_emit_unsigned(visitor, "enabled", values->enabled);
    if (values->format & PD_READ_RUNNING) pd_emit_unsigned(visitor, "running", values->running);
    pd_emit_array(visitor, "values");
    for (size_t i = 0; i < values->count; i++) {
        pd_counter counter = pd_counter_at(values, i);
        pd_emit_object(visitor, NULL);
        pd_emit_unsigned(visitor, "value", counter.value);
        if (values->format & PD_READ_ID) pd_emit_unsigned(visitor, "id", counter.id);
        if (values->format & PD_READ_LOST) pd_emit_unsigned(visitor, "lost", counter.lost);
        pd_emit_end(visitor);
    }
    pd_emit_end(visitor);
    pd_emit_end(visitor);
}

static void emit_branches(const pd_visitor *visitor, const pd_branch_stack *stack) {
    if (stack->has_hw_index) pd_emit_signed(visitor, "branch_hw_index", (int64_t)stack->hw_index);
    pd_emit_array(visitor, "branches");
    for (size_t i = 0; i < stack->count; i++) {
        pd_branch branch = pd_branch_at(stack, i);
        pd_emit_object(visitor, NULL);
        pd_emit_hex(visitor, "from", branch.from);
        pd_emit_hex(visitor, "to", branch.to);
        pd_emit_bool(visitor, "mispredicted", branch.mispredicted);
        pd_emit_bool(visitor, "predicted", branch.predicted);
        pd_emit_bool(visitor, "in_transaction", branch.in_transaction);
        pd_emit_bool(visitor, "aborted", branch.aborted);
        pd_emit_unsigned(visitor, "cycles", branch.cycles);
        pd_emit_unsigned(visitor, "type", branch.type);
        pd_emit_unsigned(visitor, "speculation", branch.speculation);
        pd_emit_unsigned(visitor, "new_type", branch.new_type);
        pd_emit_unsigned(visitor, "privilege", branch.privilege);
        if (stack->counters.count) pd_emit_hex(visitor, "counters", branch.counters);
        pd_emit_end(visitor);
    }
    pd_emit_end(visitor);
}

static void emit_registers(const pd_visitor *visitor, const char *name,
                           const pd_registers *registers) {
    pd_emit_object(visitor, name);
    pd_emit_unsigned(visitor, "abi", registers->abi);
    pd_emit_hex(visitor, "mask", registers->mask);
    pd_emit_words(visitor, PD_VALUE_HEX, "values", registers->values);
    pd_emit_end(visitor);
}

static void emit_raw(const pd_visitor *visitor, const pd_metadata *meta, const pd_record *record) {
    pd_emit_bytes(visitor, PD_VALUE_BYTES, "raw", record->sample.raw);
    const pd_tracepoint *format =
        record->event ? pd_find_tracepoint(meta, &record->event->attr) : NULL;
    if (!format) return;
    pd_emit_object(visitor, "fields");
    pd_emit_tracepoint(visitor, format, record->sample.raw);
    pd_emit_end(visitor);
}

static void emit_weight(const pd_visitor *visitor, uint64_t type, uint64_t weight) {
    if (type & PD_SAMPLE_WEIGHT_STRUCT) {
        pd_emit_unsigned(visitor, "weight", (uint32_t)weight);
        pd_emit_unsigned(visitor, "weight2", (uint16_t)(weight >> 32));
        pd_emit_unsigned(visitor, "weight3", weight >> 48);
    } else if (type & PD_SAMPLE_WEIGHT) {
        pd_emit_unsigned(visitor, "weight", weight);
    }
}

void pd_emit_sample(const pd_visitor *visitor, const pd_metadata *meta, const pd_record *record) {
    const pd_sample *sample = &record->sample;
    uint64_t type = record->sample_id.fields;
    if (record->event) pd_emit_text(visitor, "event", record->event->name);
    pd_emit_sample_id(visitor, &record->sample_id);
    if (type & PD_SAMPLE_IP) pd_emit_hex(visitor, "ip", sample->ip);
    if (type & PD_SAMPLE_ADDR) pd_emit_hex(visitor, "addr", sample->addr);
    if (type) pd_emit_unsigned(visitor, "period", sample->period);
    if (type & PD_SAMPLE_READ) pd_emit_read_values(visitor, &sample->read);
    if (type & PD_SAMPLE_CALLCHAIN)
        pd_emit_words(visitor, PD_VALUE_HEX, "callchain", sample->callchain);
    if (type & PD_SAMPLE_RAW) emit_raw(visitor, meta, record);
    if (type & PD_SAMPLE_BRANCH_STACK) emit_branches(visitor, &sample->branches);
    if (type & PD_SAMPLE_REGS_USER) emit_registers(visitor, "regs_user", &sample->user_registers);
    if (type & PD_SAMPLE_STACK_USER) {
        pd_emit_unsigned(visitor, "stack_size", sample->user_stack_room);
        pd_emit_unsigned(visitor, "stack_dyn_size", sample->user_stack.size);
        pd_emit_bytes(visitor, PD_VALUE_MEMORY, "stack", sample->user_stack);
    }
    emit_weight(visitor, type, sample->weight);
    if (type & PD_SAMPLE_DATA_SRC) pd_emit_hex(visitor, "data_src", sample->data_src);
    if (type & PD_SAMPLE_TRANSACTION) pd_emit_hex(visitor, "transaction", sample->transaction);
    if (type & PD_SAMPLE_REGS_INTR)
        emit_registers(visitor, "regs_intr", &sample->interrupt_registers);
    if (type & PD_SAMPLE_PHYS_ADDR) pd_emit_hex(visitor, "phys_addr", sample->phys_addr);
    if (type & PD_SAMPLE_CGROUP) pd_emit_unsigned(visitor, "cgroup", sample->cgroup);
    if (type & PD_SAMPLE_DATA_PAGE_SIZE)
        pd_emit_unsigned(visitor, "data_page_size", sample->data_page_size);
    if (type & PD_SAMPLE_CODE_PAGE_SIZE)
        pd_emit_unsigned(visitor, "code_page_size", sample->code_page_size);
    if (type & PD_SAMPLE_AUX) {
        pd_emit_unsigned(visitor, "aux_size", sample->aux.size);
        pd_emit_bytes(visitor, PD_VALUE_MEMORY, "aux", sample->aux);
    }
}
