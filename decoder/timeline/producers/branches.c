/* taken-branches: one sample for each entry of a branch stack. Its only frame is the branch
 * instruction, since the recorded callchain belongs to a later moment. */
#include "common/keys.h"
#include "timeline/producers/producer.h"

struct branches {
    pd_record record;
    bool has_call_stacks;
};

/* With `perf record --call-graph lbr`, the hardware keeps only the calls that have not returned. */
static bool is_call_stack(const pd_attr *attr) {
    return attr->branch_sample_type & PD_BRANCH_CALL_STACK;
}

static bool is_possible(const pd_recording *recording) {
    for (size_t i = 0; i < recording->event_count; i++) {
        const pd_attr *attr = &recording->events[i]->attr;
        if (attr->sample_type & PD_SAMPLE_BRANCH_STACK && !is_call_stack(attr)) return true;
    }
    return false;
}

static void produce(pd_production *p, pd_entry sample, const pd_address_space *space,
                    pd_branch branch) {
    sample.mode = (uint8_t)pd_processes_mode_at(p->processes, space, branch.from);
    sample.as.sample.address = branch.from;
    const pd_attached_value values[] = {{PD_KEY_from, .number = branch.from},
                                        {PD_KEY_to, .number = branch.to},
                                        {PD_KEY_mispredicted, .number = branch.mispredicted}};
    pd_produce(p, sample, values, PD_COUNT_OF(values));
    p->attached_keys |= UINT64_C(1) << PD_KEY_from | UINT64_C(1) << PD_KEY_to;
    if (branch.predicted || branch.mispredicted)
        p->attached_keys |= UINT64_C(1) << PD_KEY_mispredicted;
}

static void take(pd_production *p, const pd_entry *entry) {
    struct branches *branches = p->state;
    const pd_payload *recorded = pd_is_sample(entry) ? entry->as.sample.payload : NULL;
    if (!recorded || !recorded->record.size) return;
    const pd_record *record = &branches->record;
    pd_decode_again(p->reader, recorded->record, &branches->record);
    /* The members of a group share one record, whose branches were taken only once. */
    if (!record->sample.branches.count || record->event->index != entry->event) return;
    branches->has_call_stacks |= is_call_stack(&record->event->attr);
    const pd_thread *thread = pd_processes_thread(p->processes, entry->pid, entry->tid);
    if (!thread) return;
    const pd_address_space *space = pd_processes_space(p->processes, thread);

    pd_entry sample = *entry;
    sample.kind = PD_ENTRY_SAMPLE;
    sample.as.sample.period = 1;
    sample.as.sample.callers = PD_NONE;
    /* The recorded payload would have its stack unwound for every branch. */
    sample.as.sample.payload = pd_payload_copy(
        p->cx, (pd_payload){.record = recorded->record, .raw = recorded->raw}, &sample.memory);
    for (size_t older = record->sample.branches.count; older && !p->cx->stopped; older--)
        produce(p, sample, space, pd_branch_at(&record->sample.branches, older - 1));
    pd_payload_drop(p->cx, sample.as.sample.payload);
}

static void report(const pd_production *p) {
    if (((const struct branches *)p->state)->has_call_stacks)
        pd_report(p->cx, PD_CODE_ONLY_OPEN_CALLS, pd_at(0),
                  "the branch stacks hold only the calls that had not returned, as with `perf "
                  "record --call-graph lbr`; `perf record -b` records every taken branch");
}

const pd_producer pd_branches_producer = {
    .event = {.name = PD_LITERAL("taken-branches"),
              .attr = {.type = PD_TYPE_RAW,
                       .sample_type = PD_SAMPLE_TID | PD_SAMPLE_TIME | PD_SAMPLE_CPU}},
    .splits_branch_stacks = true,
    .heading = "Branches",
    .spelling = "report -b",
    .if_impossible = "the recording has no branch stacks; make one with `perf record -b`",
    .state_size = sizeof(struct branches),
    .is_possible = is_possible,
    .take = take,
    .report = report};
