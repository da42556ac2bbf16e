#include "support/generator/expect_listing.h"

#include "common/bytes.h"
#include "support/host/reading.h"

/* The listed fields, each as a hash of its name and value. They are looked for in their order. */
typedef struct listing {
    tw_buffer hashes;
    size_t next;
    size_t items; /* objects in lists */
    const char *missing;
} listing;

static void collect(void *context, const pd_value *value) {
    uint64_t hash = value->kind >= PD_VALUE_TEXT ? test_hash(0, value->bytes) : value->number;
    listing *l = context;
    tw_uint(&l->hashes, 8, test_hash(hash, value->name));
    l->items += value->kind == PD_VALUE_OBJECT && !value->name.size;
}

static void number(listing *l, const char *name, uint64_t value) {
    uint64_t wanted = test_hash(value, pd_string(name));
    while (l->next < l->hashes.size && tw_get(&l->hashes, l->next, 8) != wanted) l->next += 8;
    if (l->next >= l->hashes.size && !l->missing) l->missing = *name ? name : "an item of a list";
    l->next += 8;
}

static void number_if(listing *l, uint64_t is_there, const char *name, uint64_t value) {
    if (is_there) number(l, name, value);
}

static void bytes(listing *l, const char *name, pd_bytes value) {
    number(l, name, test_hash(0, value));
}

static void words(listing *l, const char *name, pd_words values) {
    bytes(l, name, pd_string(""));
    for (size_t i = 0; i < values.count; i++) number(l, "", pd_word_at(values, i));
}

#define MEMBER(l, holder, member) number(l, #member, (uint64_t)(holder)->member)

static void sample_id(listing *l, const pd_sample_id *who) {
    number_if(l, who->fields & PD_SAMPLE_TID, "pid", (uint64_t)who->pid);
    number_if(l, who->fields & PD_SAMPLE_TID, "tid", (uint64_t)who->tid);
    number_if(l, who->fields & PD_SAMPLE_TIME, "time", who->time);
    number_if(l, who->fields & (PD_SAMPLE_ID | PD_SAMPLE_IDENTIFIER), "id", who->id);
    number_if(l, who->fields & PD_SAMPLE_STREAM_ID, "stream_id", who->stream_id);
    number_if(l, who->fields & PD_SAMPLE_CPU, "cpu", (uint64_t)who->cpu);
}

static void counters(listing *l, const pd_read_values *values) {
    number_if(l, values->format & PD_READ_ENABLED, "enabled", values->enabled);
    number_if(l, values->format & PD_READ_RUNNING, "running", values->running);
    for (size_t i = 0; i < values->count; i++) {
        pd_counter counter = pd_counter_at(values, i);
        number(l, "value", counter.value);
        number_if(l, values->format & PD_READ_ID, "id", counter.id);
        number_if(l, values->format & PD_READ_LOST, "lost", counter.lost);
    }
}

static void branches(listing *l, const pd_branch_stack *stack) {
    number_if(l, stack->has_hw_index, "branch_hw_index", stack->hw_index);
    for (size_t i = 0; i < stack->count; i++) {
        const pd_branch branch = pd_branch_at(stack, i), *b = &branch;
        MEMBER(l, b, from), MEMBER(l, b, to), MEMBER(l, b, mispredicted), MEMBER(l, b, predicted);
        MEMBER(l, b, in_transaction), MEMBER(l, b, aborted), MEMBER(l, b, cycles);
        MEMBER(l, b, type), MEMBER(l, b, speculation), MEMBER(l, b, new_type);
        MEMBER(l, b, privilege);
        number_if(l, stack->counters.count, "counters", b->counters);
    }
}

static void registers(listing *l, const char *name, const pd_registers *r) {
    bytes(l, name, pd_string(""));
    MEMBER(l, r, abi), MEMBER(l, r, mask);
    words(l, "values", r->values);
}

static void sample_tail(listing *l, uint64_t has, const pd_sample *s) {
    bool is_struct = has & PD_SAMPLE_WEIGHT_STRUCT;
    number_if(l, is_struct || has & PD_SAMPLE_WEIGHT, "weight",
              is_struct ? s->weight & UINT32_MAX : s->weight);
    number_if(l, is_struct, "weight2", s->weight >> 32 & UINT16_MAX);
    number_if(l, is_struct, "weight3", s->weight >> 48);
    number_if(l, has & PD_SAMPLE_DATA_SRC, "data_src", s->data_src);
    number_if(l, has & PD_SAMPLE_TRANSACTION, "transaction", s->transaction);
    if (has & PD_SAMPLE_REGS_INTR) registers(l, "regs_intr", &s->interrupt_registers);
    number_if(l, has & PD_SAMPLE_PHYS_ADDR, "phys_addr", s->phys_addr);
    number_if(l, has & PD_SAMPLE_CGROUP, "cgroup", s->cgroup);
    number_if(l, has & PD_SAMPLE_DATA_PAGE_SIZE, "data_page_size", s->data_page_size);
    number_if(l, has & PD_SAMPLE_CODE_PAGE_SIZE, "code_page_size", s->code_page_size);
    number_if(l, has & PD_SAMPLE_AUX, "aux_size", s->aux.size);
    if (has & PD_SAMPLE_AUX) bytes(l, "aux", s->aux);
}

static void sample(listing *l, uint64_t has, const pd_sample *s) {
    number_if(l, has & PD_SAMPLE_IP, "ip", s->ip);
    number_if(l, has & PD_SAMPLE_ADDR, "addr", s->addr);
    number_if(l, has, "period", s->period);
    counters(l, &s->read);
    if (has & PD_SAMPLE_CALLCHAIN) words(l, "callchain", s->callchain);
    if (has & PD_SAMPLE_RAW) bytes(l, "raw", s->raw);
    branches(l, &s->branches);
    if (has & PD_SAMPLE_REGS_USER) registers(l, "regs_user", &s->user_registers);
    if (has & PD_SAMPLE_STACK_USER) {
        number(l, "stack_size", s->user_stack_room);
        number(l, "stack_dyn_size", s->user_stack.size);
        bytes(l, "stack", s->user_stack);
    }
    sample_tail(l, has, s);
    if (l->items != s->read.count + s->branches.count) l->missing = "the length of a list";
}

static void body(listing *l, const pd_record *record) {
    const pd_mmap *map = &record->as.mmap;
    const pd_task *task = &record->as.task;
    switch (record->type) {
    case PD_RECORD_MMAP:
    case PD_RECORD_MMAP2:
        MEMBER(l, map, pid), MEMBER(l, map, tid), MEMBER(l, map, start), MEMBER(l, map, length);
        MEMBER(l, map, pgoff);
        bytes(l, "filename", map->filename);
        break;
    case PD_RECORD_COMM:
        number(l, "exec", (record->misc & PD_MISC_COMM_EXEC) != 0);
        MEMBER(l, &record->as.comm, pid), MEMBER(l, &record->as.comm, tid);
        bytes(l, "comm", record->as.comm.name);
        break;
    case PD_RECORD_FORK:
    case PD_RECORD_EXIT:
        MEMBER(l, task, pid), MEMBER(l, task, ppid), MEMBER(l, task, tid), MEMBER(l, task, ptid);
        MEMBER(l, task, time);
        break;
    case PD_RECORD_SWITCH:
    case PD_RECORD_SWITCH_CPU_WIDE:
        number(l, "out", (record->misc & PD_MISC_SWITCH_OUT) != 0);
        number(l, "preempted", (record->misc & PD_MISC_SWITCH_PREEMPTED) != 0);
        break;
    case PD_RECORD_LOST:
    case PD_RECORD_LOST_SAMPLES: number(l, "lost", record->as.lost.count); break;
    default: break;
    }
}

const char *test_misnamed_field(const pd_reader *reader, const pd_record *record) {
    listing l = {0};
    pd_visit_record(reader, record, &(pd_visitor){&l, collect});
    MEMBER(&l, record, misc);
    body(&l, record);
    sample_id(&l, &record->sample_id);
    if (record->type == PD_RECORD_SAMPLE) sample(&l, record->sample_id.fields, &record->sample);
    tw_release(&l.hashes);
    return l.missing;
}
