/* The threads of a history, and when each sample is handed out. */
#include "support/history/replay.h"

static const replay_memory no_memory;

replay_thread *replay_thread_of(replay *r, int32_t tid) {
    replay_thread **link = &r->threads;
    while (*link && (*link)->tid != tid) link = &(*link)->next;
    if (*link) return *link;
    *link = MODEL_NEW(replay_thread, 1);
    **link = (replay_thread){tid ? -1 : 0, tid, tid ? NULL : "swapper", .memory = &no_memory};
    return *link;
}

/* A record that has both ids says which process the thread is in from now on. */
static replay_thread *meet(replay *r, int32_t pid, int32_t tid) {
    replay_thread *thread = replay_thread_of(r, tid);
    if (pid != -1) thread->pid = pid;
    return thread;
}

const char *replay_name_of(replay *r, int32_t tid) {
    const char *name = replay_thread_of(r, tid)->name;
    return name ? name : MODEL_TEXT(":", model_signed(tid));
}

void replay_warn(replay *r, const char *code, const char *words, const char *more_words) {
    r->warnings[r->warning_count++] = (replay_warning){code, words, more_words};
}

const char *replay_part_of(uint64_t part, uint64_t whole, const char *rest) {
    return MODEL_TEXT(model_grouped(part), " of ", model_grouped(whole), " ", rest);
}

replay_sample replay_sample_from(uint32_t event, const history_step *source, int32_t tid) {
    if (!source) return (replay_sample){event, -1, tid, .cpu = -1};
    const tw_sample *at = &source->at;
    return (replay_sample){event, at->pid, tid, at->cpu, at->time, at->period, .source = source};
}

static void hand_out(replay *r, replay_sample *sample) {
    sample->moment = r->moment;
    sample->next = NULL;
    *r->last_link = sample;
    r->last_link = &sample->next;
    if (!r->unbound) r->unbound = sample;
}

/* A generous estimate. */
static size_t memory_of(const replay_sample *sample) {
    const tw_sample *at = &sample->source->at;
    return 1200 + 32 * at->callchain.count + 2 * (at->user_stack.size + at->raw.size);
}

void replay_add(replay *r, replay_sample sample) {
    replay_sample *copy = (replay_sample *)model_copy(&sample, sizeof sample);
    replay_thread *thread = meet(r, sample.pid, sample.tid);
    if (!sample.source || sample.branch || !replay_is_deferred(r, sample.source)) {
        hand_out(r, copy);
        return;
    }
    replay_sample **link = &thread->deferred;
    while (*link) link = &(*link)->next;
    *link = copy;
    r->deferred += memory_of(copy);
    if (r->deferred > r->most_deferred) r->most_deferred = r->deferred;
}

static void complete_deferred(replay *r, replay_thread *thread, const history_step *frames) {
    for (replay_sample *sample; (sample = thread->deferred);) {
        r->deferred -= memory_of(sample);
        thread->deferred = sample->next;
        sample->user_frames = frames;
        hand_out(r, sample);
    }
}

static void bind_to_threads(replay *r) {
    for (replay_sample *sample; (sample = r->unbound); r->unbound = sample->next) {
        sample->pid = meet(r, sample->pid, sample->tid)->pid;
        sample->name = replay_name_of(r, sample->tid);
        sample->memory = replay_thread_of(r, sample->pid)->memory;
        sample->outside = r->outside;
    }
}

static void add_recorded(replay *r, const history_step *step) {
    replay_sample sample =
        replay_sample_from(pd_number_of_recorded(step->at.event), step, step->at.tid);
    if (!r->h->has_group) replay_add(r, sample);
    for (uint32_t member = 0; r->h->has_group && member < 2; member++) {
        sample.event = pd_number_of_recorded(member);
        sample.period = step->counted[member];
        if (sample.period) replay_add(r, sample);
    }
}

static void fork_thread(replay *r, const history_step *step) {
    const replay_thread *parent = replay_thread_of(r, step->ptid);
    const char *name = parent->pid == step->ppid ? parent->name : NULL;
    meet(r, step->at.pid, step->at.tid)->name = name;
    if (step->at.pid == step->at.tid && step->at.pid != step->ppid) replay_fork_memory(r, step);
}

static void apply(replay *r, const history_step *step) {
    replay_thread *thread;
    switch (step->kind) {
    case STEP_SAMPLE: add_recorded(r, step); break;
    case STEP_USER_FRAMES: complete_deferred(r, meet(r, step->at.pid, step->at.tid), step); break;
    case STEP_FORK: fork_thread(r, step); break;
    case STEP_MAP:
    case STEP_KSYMBOL:
    case STEP_KSYMBOL_GONE: replay_map(r, step); break;
    case STEP_COMM:
        thread = meet(r, step->at.pid, step->at.tid);
        thread->name = *step->name ? step->name : NULL;
        if (step->at.misc & PD_MISC_COMM_EXEC) replay_exec(r, thread->pid);
        break;
    default: break;
    }
}

/* Once a switch has shown that perf ran in a PID namespace, a kernel's pid stands for the thread
 * that last left a CPU under it, or for none. */
static int32_t tid_of_kernel_pid(const replay *r, int32_t pid) {
    bool is_in_namespace = false;
    int32_t tid = 0;
    for (size_t i = 0; i < r->switch_count; i++) {
        const history_step *earlier = r->switches[i];
        is_in_namespace |= earlier->leaving != earlier->at.tid;
        if (is_in_namespace && earlier->leaving == pid) tid = earlier->at.tid;
    }
    return is_in_namespace ? tid : pid;
}

/* sched_wakeup only repeats sched_waking, once that has shown to be recorded. */
static void read_tracepoint(replay *r, const history_step *step) {
    bool is_switch = step->role == ROLE_SWITCH;
    if (is_switch && !step->is_cut && step->at.tid >= 0) r->switches[r->switch_count++] = step;
    r->leaving = step->at.tid >= 0 ? step->at.tid
                 : step->is_cut    ? 0
                                   : tid_of_kernel_pid(r, step->leaving);
    r->coming = step->is_cut ? 0 : tid_of_kernel_pid(r, step->coming);
    r->state = step->is_cut ? "" : step->state;
    r->has_waking |= step->role == ROLE_WAKING;
    r->waker = NULL;
    if (step->role == ROLE_WAKING || (step->role == ROLE_WAKEUP && !r->has_waking))
        r->waker = step->is_in_interrupt ? "[interrupt]" : replay_name_of(r, step->at.tid);
}

static void run_producers(replay *r, const history_step *step) {
    if (r->runs[PD_PRODUCER_waits]) replay_waits(r, step);
    if (r->runs[PD_PRODUCER_runqueue]) replay_delays(r, step);
    if (r->runs[PD_PRODUCER_syscalls]) replay_calls(r, step);
    if (r->runs[PD_PRODUCER_timehist]) replay_runs(r, step);
    if (r->runs[PD_PRODUCER_branches]) replay_branches(r, step);
}

static void feed_producers(replay *r, const history_step *step) {
    uint64_t time = step->at.time;
    r->is_of_one_program |= step->kind == STEP_ATTACH && step->at.tid > 0;
    bool needs_time = step->kind != STEP_ATTACH && !r->runs[PD_PRODUCER_branches];
    if (time >= HISTORY_END_OF_TIME || (needs_time && !time)) return;
    if (needs_time && replay_is_stray(r, time)) {
        r->strays++;
        return;
    }
    if (step->kind == STEP_LOST) r->last_loss = time;
    read_tracepoint(r, step);
    run_producers(r, step);
}

static bool has_either(const history *h, history_role a, history_role b) {
    return history_has(h, a) || history_has(h, b);
}

static void find_possible(const history *h, bool possible[PD_PRODUCER_COUNT]) {
    possible[PD_PRODUCER_timehist] = history_has(h, ROLE_SWITCH);
    possible[PD_PRODUCER_waits] = history_has(h, ROLE_SWITCH) ||
                                  (h->has_switch_records && history_has(h, ROLE_CONTEXT_SWITCHES));
    possible[PD_PRODUCER_runqueue] =
        history_has(h, ROLE_SWITCH) && has_either(h, ROLE_WAKING, ROLE_WAKEUP);
    possible[PD_PRODUCER_syscalls] = (history_has(h, ROLE_ENTER) && history_has(h, ROLE_EXIT)) ||
                                     (has_either(h, ROLE_ENTER_READ, ROLE_ENTER_STAT) &&
                                      has_either(h, ROLE_EXIT_READ, ROLE_EXIT_STAT));
    possible[PD_PRODUCER_branches] = h->fields & PD_SAMPLE_BRANCH_STACK && !h->has_call_stacks;
}

/* A producer runs if its event is asked for, even where the recording does not allow that. Returns
 * whether any runs. */
static bool choose_producers(replay *r) {
    static const struct {
        const char *event;
        bool is_added, is_listed;
    } producers[PD_PRODUCER_COUNT] = {[PD_PRODUCER_waits] = {"off-cpu", true, false},
                                      [PD_PRODUCER_runqueue] = {"runqueue", true, true},
                                      [PD_PRODUCER_syscalls] = {"syscalls", true, true},
                                      [PD_PRODUCER_timehist] = {"timehist", false, false},
                                      [PD_PRODUCER_branches] = {"taken-branches", false, false}};
    const char *event = r->options->filter->event;
    r->only_lists = r->options->lists_longest && !*event;
    bool adds = r->options->adds_produced && !*event, any = false, possible[PD_PRODUCER_COUNT];
    find_possible(r->h, possible);
    for (size_t i = 0; i < PD_PRODUCER_COUNT; i++) {
        if (i == PD_PRODUCER_waits && history_has(r->h, ROLE_BPF_OFF_CPU)) continue;
        bool is_asked_for = model_equal(producers[i].event, event);
        bool is_included =
            (adds && producers[i].is_added) || (r->only_lists && producers[i].is_listed);
        r->runs[i] = is_asked_for || (is_included && possible[i]);
        r->allows_event |= is_asked_for && possible[i];
        any |= r->runs[i];
    }
    return any;
}

replay *replay_history(const history *h, const pd_timeline_options *options) {
    replay *r = MODEL_NEW(replay, 1);
    r->h = h;
    r->options = options;
    r->outside = &no_memory;
    r->last_link = &r->samples;
    r->waits.has_switch_records = h->has_switch_records;
    bool has_producers = choose_producers(r);
    replay_sort(r);
    if (has_producers) replay_find_extent(r);
    for (; r->moment < h->count; r->moment++) {
        if (has_producers) feed_producers(r, r->steps[r->moment]);
        apply(r, r->steps[r->moment]);
        bind_to_threads(r);
    }
    run_producers(r, NULL);
    for (replay_thread *thread = r->threads; thread; thread = thread->next)
        complete_deferred(r, thread, NULL);
    bind_to_threads(r);
    if (r->strays)
        replay_warn(r, "out-of-order", MODEL_TEXT("the time of ", model_grouped(r->strays)),
                    r->strays == 1 ? " record lies" : " records lie");
    return r;
}
