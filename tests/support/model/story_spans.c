/* Waits for a CPU, runs on one, and system calls, as the manual's page on the scheduler describes
 * them. A system call is told as a wait whose two ends are its entry and its exit. */
#include "support/model/teller.h"

static const model_event sys_enter = {"raw_syscalls:sys_enter", "", PD_TYPE_TRACEPOINT,
                                      .config = 12};
static const model_event sys_exit = {"raw_syscalls:sys_exit", "", PD_TYPE_TRACEPOINT, .config = 13};

void story_add_call_events(struct teller *t, uint64_t fields) {
    story_add_event(t, &sys_enter, fields, TW_FIELD("long id", 8, 8, 1));
    story_add_event(t, &sys_exit, fields,
                    TW_FIELD("long id", 8, 8, 1) TW_FIELD("long ret", 16, 8, 1));
}

/* A span during which records were lost is left out. */
static void add_span(struct teller *t, struct task *task, model_sample span, uint64_t start) {
    span.event = &t->story->events[t->story->event_count - 1];
    span.thread_name = task->thread->name;
    span.trace_json = NULL;
    span.period = t->time - start;
    span.time = t->time;
    if (t->last_loss <= start) story_add_to_list(t, &span);
}

void story_end_delay(struct teller *t, struct task *task, int32_t cpu) {
    model_sample delay = *task->wait;
    delay.cpu = cpu;
    if (task->was_blocked_before) delay.state = NULL;
    if (task->ready_at) add_span(t, task, delay, task->ready_at);
}

static uint64_t time_until(const model_sample *earlier, const model_sample *later) {
    return earlier && later && earlier->time < later->time ? later->time - earlier->time : 0;
}

/* The thread came at the CPU's previous switch. Each CPU has an idle task of its own. */
void story_add_run(struct teller *t, const model_sample *leaving) {
    const model_event *waking = leaving->event + 1;
    int32_t tid = leaving->thread->tid;
    const model_sample *came = NULL, *left = NULL, *woken = NULL;
    for (const model_sample *s = t->story->samples; s->next; s = s->next) {
        if (s->event == waking && t->has_wakers && s->other_tid == tid && !woken) woken = s;
        if (s->event != leaving->event) continue;
        if (s->cpu == leaving->cpu) came = s;
        if (s->thread->tid != tid || (!tid && s->cpu != leaving->cpu)) continue;
        left = s;
        woken = NULL;
    }
    model_sample run = *leaving;
    run.event = &t->story->events[t->story->event_count - 2];
    run.trace_json = NULL;
    run.period = time_until(came, leaving);
    run.wait_time = time_until(left, came);
    run.sched_delay = time_until(woken, came);
    story_add_to_list(t, &run);
}

static struct trace begin_call_trace(const struct teller *t, const model_event *event,
                                     const struct task *task) {
    struct trace trace = story_begin_trace(t, event, task->thread->tid, 0);
    tw_uint(&trace.raw, 8, task->call);
    story_number_field(&trace, "id", model_decimal(task->call));
    return trace;
}

/* Only these few calls have names in every build. */
void story_enter_call(struct teller *t, struct task *task) {
    static const char *const names[] = {"read", "write", "open", "close"};
    size_t choice = tw_below(t->choices, TW_COUNT(names) + 1);
    bool has_name = choice < TW_COUNT(names) && model_equal(t->story->arch, "x86_64");
    task->call = has_name ? choice : 2000 + choice;
    struct trace trace = begin_call_trace(t, &sys_enter, task);
    task->wait = story_sample(t, task, t->switch_event, &trace);
    task->wait->syscall = has_name ? names[choice] : model_decimal(task->call);
}

void story_leave_call(struct teller *t, struct task *task) {
    static const struct {
        int64_t number;
        const char *error;
    } results[] = {{0, NULL},       {2, NULL},    {-2, "ENOENT"}, {-512, "ERESTARTSYS"},
                   {-4095, "4095"}, {-4096, NULL}};
    size_t choice = tw_below(t->choices, TW_COUNT(results));
    struct trace trace = begin_call_trace(t, &sys_exit, task);
    tw_uint(&trace.raw, 8, (uint64_t)results[choice].number);
    story_number_field(&trace, "ret", model_signed(results[choice].number));
    (void)story_sample(t, task, t->switch_event + 1, &trace);
    task->wait->error = results[choice].error;
    add_span(t, task, *task->wait, task->wait->time);
    task->wait = NULL;
}
