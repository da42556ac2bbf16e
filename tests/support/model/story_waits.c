/* Threads that wait, in each of the ways in which that can be recorded. The waits are listed as
 * samples of the event off-cpu, as the manual's "Waiting for what" describes them. */
#include "support/model/teller.h"

enum { ATTR_CONTEXT_SWITCH = 1 << 26, IN_HARD_INTERRUPT = 8, NAME_SIZE = 16, PRIORITY = 120 };

static const model_event context_switches = {"context-switches", "", PD_TYPE_SOFTWARE, .config = 3};
static const model_event sched_switch = {"sched:sched_switch", "", PD_TYPE_TRACEPOINT, .config = 8};
static const model_event sched_waking = {"sched:sched_waking", "", PD_TYPE_TRACEPOINT, .config = 9};
static const model_event by_bpf = {"offcpu-time", "off-cpu", PD_TYPE_SOFTWARE, .config = 10};

#define SWITCH_FORMAT                                                                              \
    TW_FIELD("char prev_comm[16]", 8, 16, 0)                                                       \
    TW_FIELD("pid_t prev_pid", 24, 4, 1)                                                           \
    TW_FIELD("int prev_prio", 28, 4, 1)                                                            \
    TW_FIELD("long prev_state", 32, 8, 1)                                                          \
    TW_FIELD("char next_comm[16]", 40, 16, 0)                                                      \
    TW_FIELD("pid_t next_pid", 56, 4, 1) TW_FIELD("int next_prio", 60, 4, 1)
#define WAKING_FORMAT                                                                              \
    TW_FIELD("char comm[16]", 8, 16, 0)                                                            \
    TW_FIELD("pid_t pid", 24, 4, 1) TW_FIELD("int prio", 28, 4, 1)

static void add_produced(model_story *story, const char *name, bool is_on_request) {
    story->events[story->event_count++] =
        (model_event){name,
                      "",
                      PD_TYPE_SOFTWARE,
                      .is_produced = true,
                      is_on_request,
                      .measures_spans = !model_equal(name, "timehist")};
}

void story_add_wait_events(struct teller *t) {
    const uint64_t fields = TW_USUAL_FIELDS | (t->story->events->fields & PD_SAMPLE_CGROUP);
    model_story *story = t->story;
    t->switch_event = story->event_count;
    if (t->switching == BY_BPF) {
        story_add_event(t, &by_bpf,
                        (fields & ~(PD_SAMPLE_CALLCHAIN | PD_SAMPLE_CGROUP)) | PD_SAMPLE_RAW, NULL);
        return;
    }
    if (t->switching == IN_CALLS) {
        story_add_call_events(t, fields);
        add_produced(story, "syscalls", false);
        return;
    }
    story_add_event(t, t->switching == RECORDS ? &context_switches : &sched_switch, fields,
                    SWITCH_FORMAT);
    if (t->switching != TRACEPOINT) t->draft->events[0].attr.flags |= ATTR_CONTEXT_SWITCH;
    t->has_wakers = tw_one_in(t->choices, 2);
    if (t->has_wakers) story_add_event(t, &sched_waking, fields, WAKING_FORMAT);
    add_produced(story, "off-cpu", false);
    if (t->switching == RECORDS) return;
    add_produced(story, "timehist", true);
    add_produced(story, "runqueue", !t->has_wakers);
}

static void add_task(struct trace *trace, const char *prefix, const struct task *task) {
    size_t start = trace->raw.size;
    const char *name = task->thread->name ? task->thread->name : "";
    tw_cstring(&trace->raw, name);
    tw_pad(&trace->raw, start, NAME_SIZE);
    TW_PUT(&trace->raw, "44", task->thread->tid, PRIORITY);
    story_text_field(trace, MODEL_TEXT(prefix, "comm"), name);
    story_number_field(trace, MODEL_TEXT(prefix, "pid"), model_signed(task->thread->tid));
    story_number_field(trace, MODEL_TEXT(prefix, "prio"), model_decimal(PRIORITY));
    trace->other_tid = task->thread->tid;
}

static const model_sample *sample_switch(struct teller *t, struct task *from, uint64_t state,
                                         const struct task *to) {
    if (t->switching == RECORDS) return story_sample(t, from, t->switch_event, NULL);
    struct trace trace = story_begin_trace(t, &sched_switch, from->thread->tid, 0);
    add_task(&trace, "prev_", from);
    tw_uint(&trace.raw, 8, state);
    story_number_field(&trace, "prev_state", model_decimal(state));
    add_task(&trace, "next_", to);
    const model_sample *sample = story_sample(t, from, t->switch_event, &trace);
    story_add_run(t, sample);
    return sample;
}

static void record_switch(struct teller *t, const struct task *task, uint16_t misc) {
    story_advance(t, task);
    (void)tw_begin(t->draft, PD_RECORD_SWITCH, misc);
    tw_end(t->draft);
}

/* `sample` gives the stack, and may be NULL. */
static void begin_wait(struct teller *t, struct task *task, const model_sample *sample,
                       const char *state) {
    model_sample *wait = task->wait = MODEL_NEW(model_sample, 1);
    if (sample) {
        *wait = *sample;
    } else {
        *wait = (model_sample){.taken_by = t->story->events,
                               .thread = task->thread,
                               .cpu = -1,
                               .cgroup = "",
                               .ip = story_place(t, task, 0),
                               .depth = 1};
        wait->stack = (const model_place *)model_copy(&wait->ip, sizeof wait->ip);
    }
    wait->event = &t->story->events[t->story->recorded_event_count];
    wait->trace_json = NULL;
    wait->time = t->time;
    wait->state = state;
    task->ready_at = 0;
}

/* A wait's time is when it ends. */
static void end_wait(struct teller *t, struct task *task, bool has_ended) {
    model_sample *wait = task->wait;
    wait->thread_name = task->thread->name;
    wait->period = t->time - wait->time;
    wait->time = t->time;
    wait->ended = has_ended ? "yes" : "no";
    if (wait->period || !task->was_blocked_before) story_add_to_list(t, wait);
    task->was_blocked_before = false;
    task->was_sampled = true;
    task->wait = NULL;
}

static struct task *any_running_task(struct teller *t) {
    struct task *task = &t->tasks[tw_below(t->choices, TASKS)];
    return task->wait ? &t->tasks[IDLE] : task;
}

static void sample_waking(struct teller *t, struct task *task) {
    struct task *waker = any_running_task(t);
    bool is_interrupt = tw_one_in(t->choices, 4);
    struct trace trace = story_begin_trace(t, &sched_waking, waker->thread->tid,
                                           is_interrupt ? IN_HARD_INTERRUPT : 0);
    add_task(&trace, "", task);
    (void)story_sample(t, waker, t->switch_event + 1, &trace);
    task->ready_at = t->time;
    task->wait->waker = is_interrupt          ? "[interrupt]"
                        : waker->thread->name ? waker->thread->name
                                              : MODEL_TEXT(":", model_signed(waker->thread->tid));
}

void story_wake(struct teller *t, struct task *task) {
    if (task->wait && t->switching == IN_CALLS) story_leave_call(t, task);
    if (!task->wait) return;
    if (t->has_wakers && !model_equal(task->wait->state, "preempted")) sample_waking(t, task);
    /* If its switch in was lost, the wait ends when the thread is next seen. */
    t->stays_in_user_mode = !task->was_blocked_before &&
                            t->story->events->type != PD_TYPE_TRACEPOINT &&
                            tw_one_in(t->choices, 8);
    if (t->stays_in_user_mode) {
        story_plain_sample(t, task, 0);
    } else {
        if (t->switching != RECORDS)
            story_end_delay(t, task, sample_switch(t, &t->tasks[IDLE], 0, task)->cpu);
        if (t->switching != TRACEPOINT) record_switch(t, task, 0);
    }
    t->stays_in_user_mode = false;
    end_wait(t, task, true);
}

/* The code on the stack of a waiting thread stays where it is. */
void story_wake_process(struct teller *t, size_t process) {
    for (struct task *task = t->tasks; task < t->tasks + IDLE; task++)
        if (task->process == process) story_wake(t, task);
}

/* As newer versions of `perf record --off-cpu` write it: all in the RAW data. */
static void sample_by_bpf(struct teller *t, struct task *task) {
    model_event *event = &t->story->events[t->switch_event];
    uint64_t inner = story_any_user_address(t), outer = story_any_user_address(t);
    model_place *stack = MODEL_NEW(model_place, 2);
    stack[0] = story_place(t, task, inner);
    stack[1] = story_place(t, task, outer);
    stack[1].is_return = true;
    story_advance(t, &t->tasks[IDLE]);
    model_sample sample = {event,
                           event,
                           task->thread,
                           task->thread->name,
                           t->draft->now.cpu,
                           t->time,
                           story_any_period(t),
                           .cgroup = "",
                           .ip = stack[0],
                           stack,
                           2};
    tw_buffer raw = {.big_endian = t->story->big_endian};
    TW_PUT(&raw, "4488888", task->thread->pid, task->thread->tid, sample.period, 3, PD_CONTEXT_USER,
           inner, outer);
    tw_sample recorded = t->draft->now;
    recorded.event = (uint32_t)t->switch_event;
    recorded.raw = tw_view(&raw);
    tw_add_sample(t->draft, &recorded);
    tw_release(&raw);
    story_count_record(t, task, event, sample.period);
    story_add_to_list(t, &sample);
}

void story_wait(struct teller *t) {
    static const struct {
        uint64_t number;
        const char *name;
    } states[] = {{1, "sleeping"}, {2, "uninterruptible"}, {0, "preempted"}};
    struct task *task = story_any_task(t);
    if (t->switching == BY_BPF && task->process == 0) sample_by_bpf(t, task);
    if (t->switching == NO_WAITS || t->switching == BY_BPF || task->has_exited) return;
    if (t->switching == IN_CALLS) {
        story_enter_call(t, task);
        return;
    }

    size_t choice = tw_below(t->choices, TW_COUNT(states));
    bool is_preempted = !states[choice].number;
    bool has_sample = t->switching != RECORDS || !tw_one_in(t->choices, 8);
    const model_sample *sample =
        has_sample ? sample_switch(t, task, states[choice].number, &t->tasks[IDLE]) : NULL;
    if (t->switching != TRACEPOINT)
        record_switch(t, task, PD_MISC_SWITCH_OUT | (is_preempted ? PD_MISC_SWITCH_PREEMPTED : 0));
    begin_wait(t, task, sample,
               is_preempted || t->switching != RECORDS ? states[choice].name : "blocked");
    if (is_preempted && sample) task->ready_at = sample->time;
}

/* A lone record at either end of a recording may be taken for one with a corrupt time. */
static void mark_end(struct teller *t, struct task *task) {
    t->stays_in_user_mode = true;
    story_plain_sample(t, task, 0);
    story_sample_again(t, task);
    t->stays_in_user_mode = false;
}

/* A thread that is blocked already counts from the first record, which is a sample. */
void story_start_waits(struct teller *t) {
    mark_end(t, &t->tasks[0]);
    /* A sched_switch does not tell the pid of the thread that comes, so a record must have. */
    bool is_known = t->switching == RECORDS ||
                    (t->switching == RECORDS_AND_TRACEPOINT && t->tasks[1].thread->name);
    if (is_known && tw_one_in(t->choices, 4)) {
        begin_wait(t, &t->tasks[1], NULL, "blocked");
        t->tasks[1].wait->time = t->story->first_time;
        t->tasks[1].was_blocked_before = true;
    }
}

/* Waits that have not ended may come in any order, so at most one is left. */
void story_finish_waits(struct teller *t) {
    struct task *last = &t->tasks[tw_below(t->choices, TASKS)];
    for (struct task *task = t->tasks; task < t->tasks + TASKS; task++)
        if (task != last || task->was_blocked_before) story_wake(t, task);
    if (!last->wait || t->switching == IN_CALLS) return;
    mark_end(t, &t->tasks[IDLE]);
    end_wait(t, last, false);
}
