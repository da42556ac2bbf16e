/* Branch stacks and memory accesses, as the manual's page on them describes them. */
#include "support/model/teller.h"

void story_add_branch_event(struct teller *t) {
    model_story *story = t->story;
    if (!model_has_field(story, PD_SAMPLE_BRANCH_STACK)) return;
    story->events[story->event_count++] = (model_event){
        "taken-branches",       "", PD_TYPE_RAW, .is_produced = true, .is_on_request = true,
        .counts_branches = true};
}

static uint64_t any_code_address(struct teller *t) {
    return tw_one_in(t->choices, 4) ? story_any_kernel_address(t) : story_any_user_address(t);
}

void story_draw_branches(struct teller *t, tw_sample *recorded) {
    enum { CALL = 4 };
    size_t count = tw_below(t->choices, 5);
    pd_branch *branches = MODEL_NEW(pd_branch, count + 1);
    for (pd_branch *branch = branches; branch < branches + count; branch++) {
        size_t bits = tw_below(t->choices, 48);
        *branch = (pd_branch){.mispredicted = bits % 3 == 1,
                              .predicted = bits % 3 == 2,
                              .in_transaction = bits / 3 & 1,
                              .aborted = bits / 3 & 2,
                              .cycles = bits / 3 & 4 ? UINT16_MAX : 0,
                              .type = bits / 3 & 8 ? CALL : 0};
        branch->from = any_code_address(t);
        branch->to = any_code_address(t);
    }
    recorded->branches = branches;
    recorded->branch_count = count;
}

void story_place_branches(struct teller *t, const struct task *task, const tw_sample *recorded,
                          model_sample *sample) {
    model_branch *branches = MODEL_NEW(model_branch, recorded->branch_count + 1);
    for (size_t i = 0; i < recorded->branch_count; i++) {
        branches[i].recorded = recorded->branches[i];
        branches[i].from = story_place(t, task, recorded->branches[i].from);
        branches[i].to = story_place(t, task, recorded->branches[i].to);
    }
    sample->branches = branches;
    sample->branch_count = recorded->branch_count;
}

/* The oldest comes first, and has no frame but the branch instruction. */
void story_take_branches(struct teller *t, const model_sample *sample) {
    const model_event *event = &t->story->events[t->story->event_count - 1];
    for (size_t i = sample->branch_count; i-- && event->counts_branches;) {
        model_sample taken = *sample;
        taken.event = event;
        taken.period = taken.depth = 1;
        taken.branch = &sample->branches[i];
        taken.stack = &taken.branch->from;
        taken.ip = taken.branch->from;
        taken.trace_json = NULL;
        story_add_to_list(t, &taken);
    }
}

void story_draw_access(struct teller *t, tw_sample *recorded, model_sample *sample) {
    static const model_data_source sources[] = {
        {0x05080021, "N/A", "|OP N/A|LVL N/A|SNP N/A|TLB N/A|LCK N/A|BLK  N/A"},
        {0x68100142, "L1 hit", "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A"},
        {0x268100142, "L1 hit", "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A"},
        {0x2000c84, "L2 or L3 miss",
         "|OP STORE|LVL L2 or L3 miss|SNP N/A|TLB N/A|LCK Yes|BLK  N/A"},
        {0x23a00800042, "Remote RAM hit",
         "|OP LOAD|LVL Remote RAM hit|SNP HitM|TLB N/A|LCK No|BLK  Data"}};
    static const uint32_t latencies[] = {0, 4, 300, UINT32_MAX};
    sample->source = &sources[tw_below(t->choices, TW_COUNT(sources))];
    recorded->data_src = sample->source->bits;
    recorded->weight = sample->latency = TW_ANY(t->choices, latencies);
    if (sample->event->fields & PD_SAMPLE_WEIGHT_STRUCT) recorded->weight |= UINT64_C(7) << 32;
}
