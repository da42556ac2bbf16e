/* off-cpu: a wait lasts from a thread's switch out to its switch in, and its stack is that of the
 * sample which was taken at the switch.
 *
 * Where the recording has switch records, they give both times. Otherwise a sched_switch sample is
 * the switch out of one thread, and the switch in of the next. But a recording of one program lacks
 * the samples of other programs, and with them most of its own switches in. A wait whose switch in
 * is missing, for that reason or because it was lost, ends when its thread is next seen to run. */
#include "common/digits.h"
#include "common/keys.h"
#include "container/event_names.h"
#include "timeline/clock.h"
#include "timeline/producers/scheduler.h"

enum { SOFTWARE_CONTEXT_SWITCHES = 3, ATTR_CONTEXT_SWITCH = 1 << 26 };

/* The most nanoseconds that the kernel is taken to spend on a switch. A wake-up can come that long
 * before the switch out, and a sample of the thread that leaves can come that long after it. */
enum { SWITCH_TIME = 100000 };

/* The most nanoseconds that perf is taken to spend on setting up, and that a recording is taken to
 * last before its first record. */
#define SETUP_TIME UINT64_C(2000000000)
#define LONGEST_SILENCE UINT64_C(86400000000000)

#define SELF_ADVICE                                                                                \
    "`sh -c 'exec perf record -p PID,$$ ...'` records perf too, which marks both ends"

typedef enum phase {
    UNSEEN, /* it has neither run nor been forked */
    RUNS,
    LEAVES, /* the sample has been taken, and the switch record is to come */
    WAITS,
    HAS_EXITED
} phase;

/* While the thread waits, the time of the sample that is held for it is when it began to. */
struct thread {
    phase phase;
    pd_task_state state;
    bool is_attached;
    uint64_t woken_at; /* 0 if no wake-up has come since its last wait */
    pd_bytes waker;
};

struct waits {
    pd_scheduler scheduler;
    size_t events_seen;
    bool has_switch_records, has_cpu_time_event, skips_switches;
    bool starts_with_wake_up;
    struct {
        uint64_t without_stack, begun_earlier, estimated, silent_threads;
    } counts;
};

static bool is_context_switches(const pd_event *event) {
    return event->attr.type == PD_TYPE_SOFTWARE && event->attr.config == SOFTWARE_CONTEXT_SWITCHES;
}

static bool is_possible(const pd_recording *recording) {
    bool has_records = false, has_samples = false;
    for (size_t i = 0; i < recording->event_count; i++) {
        const pd_event *event = recording->events[i];
        if (pd_is_tracepoint(event, PD_SCHED_SWITCH_NAME)) return true;
        has_records |= (event->attr.flags & ATTR_CONTEXT_SWITCH) != 0;
        has_samples |= is_context_switches(event);
    }
    return has_records && has_samples;
}

/* In pipe mode, events can arrive at any time. */
static void note_new_events(pd_production *p) {
    struct waits *waits = p->state;
    const pd_recording *recording = pd_reader_recording(p->reader);
    while (waits->events_seen < recording->event_count) {
        const pd_event *event = recording->events[waits->events_seen++];
        waits->has_switch_records |= (event->attr.flags & ATTR_CONTEXT_SWITCH) != 0;
        waits->has_cpu_time_event |= pd_measures_cpu_time(event);
    }
}

/* Forgets all about the thread's last switch. */
static void reset(pd_production *p, struct thread *thread, phase next) {
    pd_hold_nothing(p, thread);
    *thread = (struct thread){.phase = next};
}

static bool was_woken(const pd_production *p, const struct thread *thread) {
    return thread->woken_at && thread->state != PD_TASK_PREEMPTED &&
           pd_add_capped(thread->woken_at, SWITCH_TIME) >= pd_held_for(p, thread)->time;
}

/* Under -k, perf notes the time as it starts to set up. That is too early for a start, but better
 * than a first record that comes long after. */
static uint64_t start_of_recording(const pd_production *p) {
    uint64_t first = pd_extent_span(p->extent).start,
             noted = pd_reader_recording(p->reader)->event_clock;
    bool was_silent =
        noted && noted < first && first - noted > SETUP_TIME && first - noted < LONGEST_SILENCE;
    return p->is_of_one_program && was_silent ? noted : first;
}

typedef enum ending { SWITCHED_IN, ESTIMATED, UNFINISHED } ending;

/* A thread that is UNSEEN has waited since before the recording. */
static void end_wait(pd_production *p, struct thread *thread, uint64_t time, ending how) {
    struct waits *waits = p->state;
    pd_entry sample = *pd_held_for(p, thread);
    bool began_earlier = thread->phase == UNSEEN;
    uint64_t start = began_earlier ? start_of_recording(p) : sample.time;
    sample.time = pd_max(start, time);
    sample.as.sample.period = sample.time - start;
    const pd_attached_value values[] = {
        {PD_KEY_state, .text = pd_task_state_name(began_earlier ? PD_TASK_BLOCKED : thread->state)},
        {PD_KEY_waker, .text = was_woken(p, thread) ? thread->waker : pd_string("")},
        {PD_KEY_ended, .text = pd_string(how == UNFINISHED ? "no" : "yes")}};
    if (sample.as.sample.period || !began_earlier)
        pd_produce(p, sample, values, PD_COUNT_OF(values));
    waits->counts.estimated += how == ESTIMATED || p->last_loss > start;
    waits->counts.begun_earlier += began_earlier;
    waits->starts_with_wake_up |= began_earlier && !sample.as.sample.period && p->is_of_one_program;
    waits->counts.without_stack += !began_earlier && !sample.as.sample.address;
    reset(p, thread, RUNS);
}

static void switch_out(pd_production *p, struct thread *thread, uint64_t time) {
    if (thread->phase == WAITS || thread->phase == HAS_EXITED) return;
    pd_held_for(p, thread)->time = time;
    thread->phase = WAITS;
    if (thread->state == PD_TASK_DEAD) reset(p, thread, HAS_EXITED);
}

/* `is_recorded` is false for a thread of another program, which is only ever seen to come. */
static void switch_in(pd_production *p, struct thread *thread, uint64_t time, bool is_recorded) {
    if (thread->phase == WAITS || (thread->phase == UNSEEN && is_recorded))
        end_wait(p, thread, time, SWITCHED_IN);
    else if (thread->phase != HAS_EXITED)
        reset(p, thread, RUNS);
}

/* Where perf attached to threads, it lists them. Otherwise it names every thread that it records.
 */
static bool is_recorded(const pd_production *p, const struct thread *thread) {
    return p->is_of_one_program ? thread->is_attached
                                : pd_processes_has_name(p->processes, pd_held_for(p, thread)->tid);
}

/* The thread runs at `time`, so any wait of its has ended. `is_prompt` says that the evidence comes
 * soon after a thread starts to run, as a clock's sample does. If not, a wake-up is the better
 * guess.
 */
static void note_running(pd_production *p, struct thread *thread, uint64_t time, bool is_prompt) {
    struct waits *waits = p->state;
    bool may_have_waited =
        thread->phase == UNSEEN && thread->is_attached && !waits->has_switch_records;
    if (thread->phase == WAITS || may_have_waited)
        end_wait(p, thread, !is_prompt && was_woken(p, thread) ? thread->woken_at : time,
                 ESTIMATED);
    if (thread->phase == UNSEEN) thread->phase = RUNS;
}

/* Holds a sample that was taken as the thread began to leave. */
static void take_stack(pd_production *p, struct thread *thread, const pd_entry *sample,
                       pd_task_state state) {
    note_running(p, thread, sample->time, false);
    if (thread->phase == HAS_EXITED) return;
    pd_hold(p, thread, sample);
    if (thread->phase != LEAVES || state != PD_TASK_UNKNOWN) thread->state = state;
    thread->phase = LEAVES;
}

static void take_sched_switch(pd_production *p, const pd_entry *sample, pd_sched_event event) {
    struct waits *waits = p->state;
    struct thread *thread = pd_thread_state(p, event.tid);
    if (thread) take_stack(p, thread, sample, event.state);
    if (waits->has_switch_records) return;
    waits->skips_switches |= sample->as.sample.period > 1;
    if (thread) switch_out(p, thread, sample->time);
    thread = pd_thread_state(p, event.next_tid);
    if (thread)
        switch_in(p, thread, sample->time, thread->phase == UNSEEN && is_recorded(p, thread));
}

static void take_wake_up(pd_production *p, const pd_entry *sample, pd_sched_event event) {
    struct thread *thread = pd_thread_state(p, event.tid);
    if (!thread) return;
    thread->woken_at = sample->time;
    thread->waker = pd_waker_of(p, sample, event);
}

/* Whether a sample of a thread that seems to wait was taken while the kernel was still switching it
 * out, or in before its switch record. */
static bool is_part_of_switch(const pd_production *p, const struct thread *thread,
                              const pd_entry *sample) {
    const struct waits *waits = p->state;
    if (thread->phase != WAITS || sample->mode != PD_CPUMODE_KERNEL) return false;
    return waits->has_switch_records ||
           sample->time <= pd_add_capped(pd_held_for(p, thread)->time, SWITCH_TIME);
}

static void take_sample(pd_production *p, const pd_entry *sample) {
    struct waits *waits = p->state;
    pd_sched_event event = pd_decode_sched_event(p, &waits->scheduler, sample);
    struct thread *thread;
    switch (event.kind) {
    case PD_SCHED_SWITCH: take_sched_switch(p, sample, event); return;
    case PD_SCHED_WAKE_UP: take_wake_up(p, sample, event); break;
    case PD_SCHED_NEW_THREAD:
        if ((thread = pd_thread_state(p, event.tid)) && thread->phase == UNSEEN)
            thread->phase = RUNS;
        break;
    case PD_SCHED_RUNTIME:
        if (!waits->has_switch_records && (thread = pd_thread_state(p, event.tid)) &&
            (thread->phase == WAITS || thread->is_attached))
            switch_in(p, thread, sample->time - pd_min(event.runtime, sample->time), true);
        break;
    case PD_SCHED_OTHER: break;
    }
    if (!(thread = pd_thread_state(p, sample->tid))) return;
    const pd_event *sampled = pd_event_at(p->reader, sample->event);
    if (is_context_switches(sampled)) {
        /* Without switch records, the sched_switch sample just before it has begun the wait. */
        if (waits->has_switch_records || thread->phase != WAITS)
            take_stack(p, thread, sample, PD_TASK_UNKNOWN);
    } else if (!is_part_of_switch(p, thread, sample)) {
        note_running(p, thread, sample->time, sampled->attr.type != PD_TYPE_TRACEPOINT);
    }
}

static void take_switch_record(pd_production *p, struct thread *thread, const pd_entry *entry) {
    ((struct waits *)p->state)->has_switch_records = true;
    pd_held_for(p, thread)->pid = entry->pid;
    if (entry->kind == PD_ENTRY_SWITCH_IN) {
        switch_in(p, thread, entry->time, true);
        return;
    }
    if (thread->state == PD_TASK_UNKNOWN)
        thread->state = entry->as.context_switch.is_preempted ? PD_TASK_PREEMPTED : PD_TASK_BLOCKED;
    switch_out(p, thread, entry->time);
}

/* perf makes up a FORK and a COMM, with no times, for each thread that was there before it. */
static void take(pd_production *p, const pd_entry *entry) {
    note_new_events(p);
    if (!pd_is_time(entry->time) && entry->kind != PD_ENTRY_ATTACHED) return;
    if (pd_is_sample(entry)) {
        take_sample(p, entry);
        return;
    }
    struct thread *thread = pd_thread_state(p, entry->tid);
    if (!thread) return;
    switch (entry->kind) {
    case PD_ENTRY_SWITCH_OUT:
    case PD_ENTRY_SWITCH_IN: take_switch_record(p, thread, entry); break;
    case PD_ENTRY_USER_FRAMES: note_running(p, thread, entry->time, true); break;
    case PD_ENTRY_ATTACHED: thread->is_attached = true; break;
    case PD_ENTRY_FORK:
        if (!entry->as.fork.synthesized) reset(p, thread, RUNS);
        break;
    case PD_ENTRY_COMM:
        if (!entry->as.comm.is_exec) break;
        if (thread->phase == WAITS) note_running(p, thread, entry->time, false);
        reset(p, thread, RUNS);
        break;
    case PD_ENTRY_EXIT:
        note_running(p, thread, entry->time, false);
        reset(p, thread, HAS_EXITED);
        break;
    default: break;
    }
}

/* An attached thread with no record at all has never switched. It has waited throughout, if a clock
 * would have sampled it otherwise. */
static void finish(pd_production *p) {
    struct waits *waits = p->state;
    note_new_events(p);
    pd_interval recording = pd_extent_span(p->extent);
    bool counts_silent_threads = waits->has_cpu_time_event && recording.start < recording.end;
    for (size_t i = 0; i < p->held.count; i++) {
        struct thread *thread = pd_thread_state_at(p, i);
        bool is_silent = thread->phase == UNSEEN && thread->is_attached;
        if (thread->phase == WAITS || (is_silent && counts_silent_threads))
            end_wait(p, thread, recording.end, UNFINISHED);
        else
            waits->counts.silent_threads += is_silent;
    }
}

static void report_estimates(const pd_production *p) {
    const struct waits *waits = p->state;
    if (waits->skips_switches)
        pd_report(p->cx, PD_CODE_ESTIMATED_WAITS, pd_at(0),
                  "only some of the switches were sampled, so one wait may stand for many, with "
                  "the running between them; record with `-e sched:sched_switch/period=1/`");
    else if (waits->counts.estimated)
        pd_report(p->cx, PD_CODE_ESTIMATED_WAITS, pd_at(0),
                  "%s of %s waits may include time that their thread ran, because a switch in may "
                  "be missing; %s",
                  pd_group_digits(waits->counts.estimated).text, pd_group_digits(p->count).text,
                  p->last_loss                ? "records were lost"
                  : waits->has_switch_records ? "records were lost, or perf was still starting"
                                              : "`perf record --switch-events` gives exact times");
}

static void report(const pd_production *p) {
    const struct waits *waits = p->state;
    if (waits->counts.without_stack)
        pd_report(p->cx, PD_CODE_WAITS_WITHOUT_STACK, pd_at(0),
                  "%s of %s waits had no sample at their switch, and count as [unknown]; "
                  "`-e context-switches/period=1/` takes one at each",
                  pd_group_digits(waits->counts.without_stack).text,
                  pd_group_digits(p->count).text);
    if (waits->counts.begun_earlier)
        pd_report(p->cx, PD_CODE_EARLIER_WAITS, pd_at(0),
                  "%s thread%s waiting before the recording began; such a wait counts from its "
                  "start, and has the stack [unknown]%s",
                  pd_group_digits(waits->counts.begun_earlier).text,
                  waits->counts.begun_earlier == 1 ? " was" : "s were",
                  waits->starts_with_wake_up
                      ? ". But the first record is a wake-up, and nothing tells how long perf had "
                        "been attached by then; " SELF_ADVICE
                      : "");
    if (waits->counts.silent_threads)
        pd_report(
            p->cx, PD_CODE_SILENT_THREADS, pd_at(0),
            "%s of the threads that perf attached to left no record, and could not be "
            "counted; %s",
            pd_group_digits(waits->counts.silent_threads).text,
            waits->has_cpu_time_event
                ? "they waited throughout, but no record tells how long that was; " SELF_ADVICE
                : "they either waited or ran throughout, and `-e cpu-clock` would tell which");
    report_estimates(p);
}

const pd_producer pd_waits_producer = {
    .event = PD_SPAN_EVENT("off-cpu"),
    .measures_spans = true,
    .heading = "Waits",
    .json_key = "off_cpu",
    .if_impossible = "the recording does not show when threads waited; make one with `perf record "
                     "-g --switch-events -e context-switches/period=1/`, or with --off-cpu",
    .state_size = sizeof(struct waits),
    .thread_size = sizeof(struct thread),
    .is_recorded_as = pd_is_off_cpu_event,
    .is_possible = is_possible,
    .take = take,
    .finish = finish,
    .report = report};
