/* The frames of a sample, from its callchain, its branch stack and its deferred user frames. */
#include "support/history/replay.h"

/* The hardware's call stack takes the place of the user's part of the callchain. */
tw_words replay_callchain(const replay *r, const history_step *step) {
    const tw_sample *at = &step->at;
    if (r->options->parts.depth == PD_DEPTH_ADDRESS) return (tw_words){0};
    if (!at->branch_count || !r->h->has_call_stacks) return at->callchain;
    uint64_t *words = MODEL_NEW(uint64_t, at->callchain.count + at->branch_count + 2);
    size_t count = 0;
    for (; count < at->callchain.count; count++) {
        words[count] = at->callchain.items[count];
        if (words[count] == PD_CONTEXT_USER || words[count] == PD_CONTEXT_USER_DEFERRED) break;
    }
    words[count++] = PD_CONTEXT_USER;
    words[count++] = at->branches[0].to;
    for (size_t i = 0; i < at->branch_count; i++) words[count++] = at->branches[i].from;
    return (tw_words){words, count};
}

bool replay_is_deferred(const replay *r, const history_step *step) {
    tw_words words = replay_callchain(r, step);
    return words.count >= 2 && words.items[words.count - 2] == PD_CONTEXT_USER_DEFERRED;
}

void replay_add_frames(replay_stack *stack, tw_words words, uint32_t mode) {
    replay_frame *frames = MODEL_NEW(replay_frame, stack->depth + words.count);
    for (size_t i = 0; i < stack->depth; i++) frames[i] = stack->frames[i];
    stack->frames = frames;
    for (const uint64_t *word = words.items; words.count--; word++) {
        if (*word < PD_CONTEXT_FIRST)
            frames[stack->depth++] = (replay_frame){*word, mode};
        else if (*word == PD_CONTEXT_KERNEL)
            mode = PD_CPUMODE_KERNEL;
        else if (*word == PD_CONTEXT_GUEST_KERNEL)
            mode = PD_CPUMODE_GUEST_KERNEL;
        else if (*word == PD_CONTEXT_GUEST_USER)
            mode = PD_CPUMODE_GUEST_USER;
        else if (*word == PD_CONTEXT_USER || *word == PD_CONTEXT_USER_DEFERRED)
            mode = PD_CPUMODE_USER;
        else
            mode = PD_CPUMODE_UNKNOWN;
    }
}

/* A branch has no mode, so the maps decide, or else the half of the address space. */
static replay_stack stack_of_branch(const history *h, const replay_sample *sample) {
    uint64_t address = sample->branch->from;
    size_t page = tw_least((address - h->base) / h->page_size, HISTORY_PAGES);
    bool is_kernel = !replay_find(sample, PD_CPUMODE_USER, page, address).map &&
                     (address >> 63 || replay_find(sample, PD_CPUMODE_KERNEL, page, address).map);
    replay_frame frame = {address, is_kernel ? PD_CPUMODE_KERNEL : PD_CPUMODE_USER};
    return (replay_stack){(replay_frame *)model_copy(&frame, sizeof frame), 1};
}

/* The members of a group share one record, whose branches were taken only once. */
void replay_branches(replay *r, const history_step *step) {
    if (!step && r->has_open_calls) replay_warn(r, "only-open-calls", "", "");
    if (!step || (r->h->has_group && !step->counted[0])) return;
    for (size_t i = step->at.branch_count; i--;) {
        replay_sample taken = replay_sample_from(PD_PRODUCER_branches, step, step->at.tid);
        taken.period = 1;
        taken.branch = &step->at.branches[i];
        replay_add(r, taken);
        r->has_open_calls |= r->h->has_call_stacks;
    }
}

/* The sampled address comes first, and is not repeated. It gives way to the callchain if it is 0,
 * or if only the callchain is wanted. */
replay_stack replay_stack_of(const replay *r, const replay_sample *sample) {
    if (sample->branch) return stack_of_branch(r->h, sample);
    const history_step *step = sample->source;
    replay_frame sampled = {step ? step->at.ip : 0, step ? step->at.misc : PD_CPUMODE_USER};
    replay_stack stack = {&sampled, 1};
    tw_words words = step ? replay_callchain(r, step) : (tw_words){0};
    bool is_deferred = step && replay_is_deferred(r, step);
    words.count -= is_deferred;
    replay_add_frames(&stack, words, sampled.mode);
    if (is_deferred && sample->user_frames &&
        sample->user_frames->cookie == words.items[words.count])
        replay_add_frames(&stack, sample->user_frames->at.callchain, PD_CPUMODE_USER);
    if (stack.depth == 1) return stack;
    bool gives_way = !sampled.address || r->options->parts.depth == PD_DEPTH_CHAIN;
    if (!gives_way && stack.frames[1].address != sampled.address) return stack;
    if (!gives_way) stack.frames[1] = sampled;
    return (replay_stack){stack.frames + 1, stack.depth - 1};
}
