/* Compares each sample that the timeline gives with the replay's. */
#include "common/keys.h"
#include "support/history/reading.h"

static bool has_stack(const reading *g, const pd_timed_sample *timed, const replay_sample *sample) {
    replay_stack expected = replay_stack_of(g->replay, sample);
    replay_stack found = {&(replay_frame){timed->entry.as.sample.address, timed->entry.mode}, 1};
    const pd_callchain *callers = timed->callers;
    if (callers)
        replay_add_frames(&found, (tw_words){callers->words, callers->count}, callers->mode);
    bool is_same = found.depth == expected.depth;
    for (size_t i = 0; is_same && i < found.depth; i++)
        is_same = found.frames[i].address == expected.frames[i].address &&
                  found.frames[i].mode == expected.frames[i].mode;
    return is_same;
}

/* A stack is not unwound if the recorder has done so. */
static bool needs_unwinding(const reading *g, const history_step *step) {
    tw_words words = replay_callchain(g->replay, step);
    for (size_t i = 0; i + 1 < words.count; i++)
        if (words.items[i] == PD_CONTEXT_USER || words.items[i] == PD_CONTEXT_USER_DEFERRED)
            return false;
    return step->at.user_registers.abi && step->at.user_stack.size &&
           g->wanted.parts.depth != PD_DEPTH_ADDRESS && !g->wanted.parts.skips_unwinding;
}

static void compare_payload(reading *g, const pd_payload *payload, const history_step *step) {
    const tw_sample *at = &step->at;
    const tw_words registers = at->user_registers.values;
    if (g->wanted.parts.raw && history_is_tracepoint(step->role))
        expect(g,
               payload->raw.size >= at->raw.size &&
                   tw_same((pd_bytes){payload->raw.data, at->raw.size}, at->raw),
               "a tracepoint's sample keeps its RAW data");
    bool keeps_record =
        g->wanted.parts.record || (g->timeline.queueing.parts.branches && at->branch_count);
    expect(g, !payload->record.size == !keeps_record, "a sample keeps its record on request");
    if (payload->record.size) {
        pd_record record;
        pd_decode_again(g->timeline.reader, payload->record, &record);
        expect(g, record.sample_id.time == at->time, "that record is its own");
    }
    bool unwinds = needs_unwinding(g, step);
    expect(g,
           !payload->registers.abi == !unwinds &&
               tw_same(payload->stack, unwinds ? at->user_stack : (pd_bytes){0}),
           "a sample keeps its stack if that is to be unwound");
    for (size_t i = 0; unwinds && i < registers.count; i++)
        expect(g, pd_word_at(payload->registers.values, i) == registers.items[i],
               "and its registers");
    if (replay_callchain(g->replay, step).count)
        expect(g,
               payload->link_register ==
                   (registers.count && !at->user_stack.size ? registers.items[1] : 0),
               "without a stack, a sample keeps its link register");
}

static void compare_attached(reading *g, const pd_payload *payload, const replay_sample *sample) {
    static const uint8_t keys[PD_PRODUCER_COUNT][3] = {
        [PD_PRODUCER_waits] = {PD_KEY_state, PD_KEY_waker, PD_KEY_ended},
        [PD_PRODUCER_runqueue] = {PD_KEY_state, PD_KEY_waker},
        [PD_PRODUCER_syscalls] = {PD_KEY_syscall, PD_KEY_error}};
    for (size_t i = 0; i < TW_COUNT(sample->texts) && sample->texts[i]; i++) {
        uint8_t key = keys[sample->event][i];
        expect(g,
               is_same_text(pd_attached_text(payload, key), sample->texts[i]) &&
                   (!*sample->texts[i] || pd_timeline_has_attached(&g->timeline, key)),
               "a produced sample has its state, waker, end, call and error");
    }
    expect(g,
           !pd_attached(payload, PD_KEY_function) &&
               !pd_timeline_has_attached(&g->timeline, PD_KEY_function),
           "and no other key");
    for (size_t i = 0; sample->event == PD_PRODUCER_timehist && i < 2; i++)
        expect(g, payload && payload->attachment->values[i].number == sample->numbers[i],
               "a run has its wait time and its delay");
}

static void compare_branch(reading *g, const pd_payload *payload, const replay_sample *sample) {
    expect(g,
           payload && pd_attached(payload, PD_KEY_from)->number == sample->branch->from &&
               pd_attached(payload, PD_KEY_to)->number == sample->branch->to &&
               pd_attached(payload, PD_KEY_mispredicted)->number == sample->branch->mispredicted &&
               pd_timeline_has_attached(&g->timeline, PD_KEY_to) && payload->record.size &&
               !payload->stack.size,
           "a branch has its two ends and its record, and no stack to unwind");
}

bool reading_chooses(const reading *g, const replay_sample *sample) {
    const char *event = g->filter.event;
    if (!*event) return true;
    if (pd_is_produced(sample->event)) return true; /* only the one that is asked for runs */
    return model_equal(event, "cpu-clock")
               ? sample->event == pd_number_of_recorded(g->h->event_of[ROLE_CLOCK]) &&
                     history_has(g->h, ROLE_CLOCK)
               : model_equal(event, "off-cpu") && sample->source->role == ROLE_BPF_OFF_CPU;
}

void reading_skip_given(reading *g) {
    while (g->due && (g->due->was_given || !reading_chooses(g, g->due))) g->due = g->due->next;
}

/* The samples that one step gives rise to may come in any order. */
static replay_sample *find_due(reading *g, const pd_timed_sample *timed) {
    const pd_entry *entry = &timed->entry;
    reading_skip_given(g);
    for (replay_sample *s = g->due; s && s->moment == g->due->moment; s = s->next)
        if (!s->was_given && s->event == timed->event && s->tid == entry->tid &&
            s->time == entry->time && s->period == entry->as.sample.period &&
            s->cpu == entry->as.sample.cpu && has_stack(g, timed, s))
            return s;
    return NULL;
}

void reading_compare(reading *g, const pd_timed_sample *timed) {
    static const pd_payload no_payload;
    g->given += !pd_is_produced(timed->event);
    g->digest = g->digest * 31 + timed->entry.time + timed->named_thread;
    if (g->fault) return;
    replay_sample *sample = find_due(g, timed);
    expect(g, sample,
           "samples come in order, with their events, tids, CPUs, times, periods and frames");
    if (!sample) return;
    sample->was_given = true;
    const pd_process_table *processes = &g->timeline.processes;
    const pd_named_thread *thread = &PD_AT(&processes->named_threads, timed->named_thread);
    expect(g,
           thread->pid == sample->pid && thread->tid == sample->tid &&
               is_same_text(PD_AT(&processes->names.strings, thread->name), sample->name),
           "a sample has the process and the name that its thread has then");

    const pd_payload *payload = timed->entry.as.sample.payload;
    if (sample->source && !sample->branch)
        compare_payload(g, payload ? payload : &no_payload, sample->source);
    (sample->branch ? compare_branch : compare_attached)(g, payload, sample);
    if (!g->fault)
        g->fault = history_compare_memory(&g->versions, g->h, sample, processes, timed->space);
}
