/* runqueue: a delay lasts from a thread's wake-up, or from its preemption, to its switch in. Its
 * stack is that of the thread's last switch out, which is where the thread goes on afterwards. */
#include "common/keys.h"
#include "timeline/clock.h"
#include "timeline/producers/scheduler.h"

typedef enum phase { UNSEEN, RUNS, SLEEPS, IS_READY } phase;

struct thread {
    phase phase;
    pd_task_state state;
    uint64_t ready_at;
    pd_bytes waker;
};

struct runqueue {
    pd_scheduler scheduler;
    bool has_started, has_switches, has_wake_ups;
};

static bool is_possible(const pd_recording *recording) {
    return pd_has_tracepoint(recording, PD_SCHED_SWITCH_NAME) &&
           (pd_has_tracepoint(recording, PD_SCHED_WAKING_NAME) ||
            pd_has_tracepoint(recording, PD_SCHED_WAKEUP_NAME));
}

static void forget(pd_production *p, struct thread *thread, phase next) {
    pd_hold_nothing(p, thread);
    *thread = (struct thread){.phase = next};
}

static void switch_out(pd_production *p, const pd_entry *sample, pd_sched_event event) {
    struct thread *thread = pd_thread_state(p, event.tid);
    if (!thread) return;
    p->unpaired += thread->phase == SLEEPS || thread->phase == IS_READY;
    if (event.state == PD_TASK_DEAD) {
        forget(p, thread, UNSEEN);
        return;
    }
    pd_hold(p, thread, sample);
    *thread = (struct thread){event.state == PD_TASK_PREEMPTED ? IS_READY : SLEEPS, event.state,
                              .ready_at = sample->time};
}

static void switch_in(pd_production *p, int32_t tid, uint64_t time, int32_t cpu) {
    struct thread *thread = pd_thread_state(p, tid);
    if (!thread) return;
    if (thread->phase == IS_READY) {
        pd_entry *sample = pd_held_for(p, thread);
        sample->as.sample.cpu = cpu;
        const pd_attached_value values[] = {
            {PD_KEY_state, .text = pd_task_state_name(thread->state)},
            {PD_KEY_waker, .text = thread->waker}};
        pd_produce_pair(p, sample, (pd_interval){thread->ready_at, time}, values,
                        PD_COUNT_OF(values));
    }
    forget(p, thread, RUNS);
}

/* A thread that still runs, or was preempted on its way to sleep, can be woken to no effect. And a
 * recording of one program shows some wake-ups of other programs' threads, but not their switches.
 */
static void wake_up(pd_production *p, const pd_entry *sample, pd_sched_event event) {
    ((struct runqueue *)p->state)->has_wake_ups = true;
    if (p->is_of_one_program && !pd_processes_has_name(p->processes, event.tid)) return;
    struct thread *thread = pd_thread_state(p, event.tid);
    if (!thread) return;
    if (event.kind == PD_SCHED_NEW_THREAD) forget(p, thread, UNSEEN);
    if (thread->phase == RUNS || thread->phase == IS_READY) return;
    thread->phase = IS_READY;
    thread->ready_at = sample->time;
    thread->waker = pd_waker_of(p, sample, event);
}

static void take(pd_production *p, const pd_entry *entry) {
    struct runqueue *runqueue = p->state;
    if (!pd_is_time(entry->time) || (!pd_is_sample(entry) && entry->kind != PD_ENTRY_SWITCH_IN))
        return;
    if (!runqueue->has_started)
        runqueue->has_switches =
            pd_has_tracepoint(pd_reader_recording(p->reader), PD_SCHED_SWITCH_NAME);
    runqueue->has_started = true;
    if (!runqueue->has_switches) return;
    if (entry->kind == PD_ENTRY_SWITCH_IN) {
        switch_in(p, entry->tid, entry->time, entry->as.context_switch.cpu);
        return;
    }
    pd_sched_event event = pd_decode_sched_event(p, &runqueue->scheduler, entry);
    if (event.kind == PD_SCHED_WAKE_UP || event.kind == PD_SCHED_NEW_THREAD)
        wake_up(p, entry, event);
    if (event.kind != PD_SCHED_SWITCH) return;
    switch_out(p, entry, event);
    switch_in(p, event.next_tid, entry->time, entry->as.sample.cpu);
}

static void finish(pd_production *p) {
    for (size_t i = 0; i < p->held.count; i++) {
        struct thread *thread = pd_thread_state_at(p, i);
        if (thread->phase == IS_READY)
            pd_note_open_pair(p, thread, thread->ready_at, pd_task_state_name(thread->state));
    }
}

static void report(const pd_production *p) {
    if (p->count && !((const struct runqueue *)p->state)->has_wake_ups)
        pd_report(p->cx, PD_CODE_UNPAIRED_EVENTS, pd_at(0),
                  "the recording has no wake-ups, so only preempted threads have delays; `perf "
                  "sched record` has all that is needed");
    pd_report_pairs(p, "waits for a CPU",
                    p->is_of_one_program
                        ? "a recording of one program lacks the switches to it from others; add "
                          "--switch-events, or record all CPUs with `perf sched record`"
                        : "their switches in were not recorded, as happens where only some CPUs or "
                          "programs are");
}

const pd_producer pd_runqueue_producer = {
    .event = PD_SPAN_EVENT("runqueue"),
    .measures_spans = true,
    .heading = "Delays",
    .longest_heading = "Longest waits for a CPU",
    .if_impossible = "the recording does not show when threads waited for a CPU; make one with "
                     "`perf sched record`",
    .state_size = sizeof(struct runqueue),
    .thread_size = sizeof(struct thread),
    .is_possible = is_possible,
    .take = take,
    .finish = finish,
    .report = report};
