/* off-cpu: a wait lasts from a thread's switch out to its switch in, and its stack is that of the
 * sample which was taken at the switch. */
#include "common/digits.h"
#include "timeline/clock.h"
#include "timeline/producers/producer.h"

enum { SOFTWARE_CONTEXT_SWITCHES = 3, ATTR_CONTEXT_SWITCH = 1 << 26 };

typedef enum thread_state {
    RUNS,
    LEAVES, /* the sample has been taken, and the switch is to come */
    WAITS,
    HAS_EXITED
} thread_state;

/* Each thread has a state here, and a sample among the held ones. While the thread waits, that
 * sample's time is when it began to. */
struct waits {
    pd_table number_of_tid;
    PD_VECTOR(thread_state) states;
    uint64_t last_time;
    uint64_t count, count_without_stack;
};

static bool samples_switches(const pd_event *event) {
    const pd_attr *attr = &event->attr;
    return attr->type == PD_TYPE_TRACEPOINT
               ? pd_starts_with(event->name, "sched:sched_switch")
               : attr->type == PD_TYPE_SOFTWARE && attr->config == SOFTWARE_CONTEXT_SWITCHES;
}

static bool has_switches_with_stacks(const pd_recording *recording) {
    bool has_switches = false, has_samples = false;
    for (size_t i = 0; i < recording->event_count; i++) {
        has_switches |= (recording->events[i]->attr.flags & ATTR_CONTEXT_SWITCH) != 0;
        has_samples |= samples_switches(recording->events[i]);
    }
    return has_switches && has_samples;
}

static pd_entry without_stack(const pd_entry *entry) {
    return (pd_entry){.pid = entry->pid,
                      .tid = entry->tid,
                      .kind = PD_ENTRY_SAMPLE,
                      .mode = PD_CPUMODE_USER,
                      .as.sample = {.callers = PD_NONE, .cpu = -1}};
}

/* PD_NONE for the idle task, whose waits are the machine's work, and if there is no memory. */
static uint32_t thread_of(pd_production *p, const pd_entry *entry) {
    struct waits *waits = p->state;
    if (entry->tid <= 0) return PD_NONE;
    uint32_t thread = pd_table_number(p->cx, &waits->number_of_tid, 0, (uint32_t)entry->tid);
    if (thread < waits->states.count) return thread;
    bool is_added = thread != PD_NONE && PD_APPEND(p->cx, &p->held, without_stack(entry)) &&
                    PD_APPEND(p->cx, &waits->states, RUNS);
    return is_added ? thread : PD_NONE;
}

static void hold(pd_production *p, uint32_t thread, thread_state state, pd_entry sample) {
    struct waits *waits = p->state;
    if (sample.as.sample.payload) sample.as.sample.payload->users++;
    pd_payload_drop(p->cx, PD_AT(&p->held, thread).as.sample.payload);
    PD_AT(&p->held, thread) = sample;
    PD_AT(&waits->states, thread) = state;
}

static void end_wait(pd_production *p, uint32_t thread, uint64_t time) {
    struct waits *waits = p->state;
    pd_entry sample = PD_AT(&p->held, thread);
    sample.as.sample.period = time - pd_min(sample.time, time);
    sample.time = time;
    PD_IGNORE(PD_APPEND(p->cx, &p->made, sample));
    PD_AT(&p->held, thread) = without_stack(&sample);
    PD_AT(&waits->states, thread) = RUNS;
    waits->count++;
    waits->count_without_stack += !sample.as.sample.address;
}

static bool is_about_scheduling(const pd_entry *entry) {
    return entry->kind == PD_ENTRY_FORK || entry->kind == PD_ENTRY_EXIT ||
           entry->kind == PD_ENTRY_SWITCH_OUT || entry->kind == PD_ENTRY_SWITCH_IN;
}

static void take(pd_production *p, const pd_event *event, const pd_entry *entry) {
    struct waits *waits = p->state;
    bool matters = event ? samples_switches(event) : is_about_scheduling(entry);
    uint32_t thread = matters ? thread_of(p, entry) : PD_NONE;
    if ((event || thread != PD_NONE) && pd_is_time(entry->time) &&
        entry->time < PD_OFF_CPU_END_TIME)
        waits->last_time = entry->time;
    if (thread == PD_NONE) return;

    thread_state state = PD_AT(&waits->states, thread);
    switch (entry->kind) {
    case PD_ENTRY_SAMPLE:
        if (state != HAS_EXITED) hold(p, thread, LEAVES, *entry);
        break;
    case PD_ENTRY_SWITCH_OUT:
        if (state != RUNS && state != LEAVES) break;
        PD_AT(&p->held, thread).time = entry->time;
        PD_AT(&waits->states, thread) = WAITS;
        break;
    case PD_ENTRY_SWITCH_IN:
        if (state == WAITS) end_wait(p, thread, entry->time);
        if (state == LEAVES) hold(p, thread, RUNS, without_stack(entry));
        break;
    default:
        hold(p, thread, entry->kind == PD_ENTRY_EXIT ? HAS_EXITED : RUNS, without_stack(entry));
    }
}

static void finish(pd_production *p) {
    struct waits *waits = p->state;
    for (uint32_t thread = 0; thread < waits->states.count; thread++)
        if (PD_AT(&waits->states, thread) == WAITS) end_wait(p, thread, waits->last_time);
}

static void report(const pd_production *p) {
    const struct waits *waits = p->state;
    if (waits->count_without_stack)
        pd_report(p->cx, PD_CODE_WAITS_WITHOUT_STACK, pd_at(0),
                  "%s of %s waits had no sample at their switch, and count as [unknown]; "
                  "`-e context-switches/period=1/` takes one at each",
                  pd_group_digits(waits->count_without_stack).text,
                  pd_group_digits(waits->count).text);
}

/* Its attr is that of a clock, since waits weigh nanoseconds too. */
const pd_producer pd_waits_producer = {
    .event = {.name = PD_LITERAL("off-cpu"),
              .attr = {.type = PD_TYPE_SOFTWARE,
                       .sample_type = PD_SAMPLE_TID | PD_SAMPLE_TIME | PD_SAMPLE_CPU}},
    .measures_spans = true,
    .heading = "Waits",
    .json_key = "off_cpu",
    .if_impossible = "the recording does not show when threads waited; make one with `perf record "
                     "-g --switch-events -e context-switches/period=1/`, or with --off-cpu",
    .state_size = sizeof(struct waits),
    .is_recorded_as = pd_is_off_cpu_event,
    .is_possible = has_switches_with_stacks,
    .take = take,
    .finish = finish,
    .report = report};
