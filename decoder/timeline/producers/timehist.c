/* timehist: one sample for each sched_switch, of the thread that leaves, the idle task included. It
 * weighs the time since the CPU's previous switch, which is when the thread came. As in perf, a
 * time that is not known is 0. */
#include "timeline/producers/timehist.h"

#include "common/digits.h"
#include "common/keys.h"
#include "timeline/clock.h"
#include "timeline/producers/scheduler.h"

struct thread {
    uint64_t left_at, woken_at; /* 0 if unknown */
};

struct cpu {
    uint64_t switched_at;
    int32_t tid;        /* that came then */
    struct thread idle; /* each CPU has its own, and all have tid 0 */
};

struct timehist {
    pd_scheduler scheduler;
    pd_table number_of_cpu;
    PD_VECTOR(struct cpu) cpus;
};

static bool is_possible(const pd_recording *recording) {
    return pd_has_tracepoint(recording, PD_SCHED_SWITCH_NAME);
}

static uint64_t time_between(uint64_t start, uint64_t end) {
    return start && start < end ? end - start : 0;
}

static void take_switch(pd_production *p, pd_entry sample, pd_sched_event event) {
    struct timehist *timehist = p->state;
    uint32_t number =
        pd_table_number(p->cx, &timehist->number_of_cpu, 0, (uint32_t)sample.as.sample.cpu);
    if (number == PD_NONE || !PD_EXTEND(p->cx, &timehist->cpus, (size_t)number + 1)) return;
    struct cpu *cpu = &PD_AT(&timehist->cpus, number);
    struct thread *thread = event.tid ? pd_thread_state(p, event.tid) : &cpu->idle;
    if (!thread) return;
    p->unpaired += cpu->switched_at && cpu->tid != event.tid;
    const pd_attached_value values[] = {
        [PD_TIMEHIST_WAIT] = {PD_KEY_COUNT,
                              .number = time_between(thread->left_at, cpu->switched_at)},
        [PD_TIMEHIST_DELAY] = {PD_KEY_COUNT,
                               .number = time_between(thread->woken_at, cpu->switched_at)}};
    sample.tid = event.tid;
    sample.as.sample.period = time_between(cpu->switched_at, sample.time);
    pd_produce(p, sample, values, PD_COUNT_OF(values));
    *thread = (struct thread){.left_at = event.state == PD_TASK_DEAD ? 0 : sample.time};
    cpu->switched_at = sample.time;
    cpu->tid = event.next_tid;
}

static void take(pd_production *p, const pd_entry *entry) {
    struct timehist *timehist = p->state;
    if (!pd_is_sample(entry) || !pd_is_time(entry->time)) return;
    pd_sched_event event = pd_decode_sched_event(p, &timehist->scheduler, entry);
    if (event.kind == PD_SCHED_SWITCH) take_switch(p, *entry, event);
    if (event.kind != PD_SCHED_WAKE_UP && event.kind != PD_SCHED_NEW_THREAD) return;
    struct thread *thread = pd_thread_state(p, event.tid);
    if (thread && !thread->woken_at) thread->woken_at = entry->time;
}

static void report(const pd_production *p) {
    if (p->unpaired)
        pd_report(p->cx, PD_CODE_UNPAIRED_EVENTS, pd_at(0),
                  "before %s of the %s switches, others on the same CPU are missing, so those run "
                  "times are too long, and their waits and delays too short; %s",
                  pd_group_digits(p->unpaired).text, pd_group_digits(p->count).text,
                  p->last_loss ? "records were lost"
                  : p->is_of_one_program
                      ? "a recording of one program lacks them; `perf sched record` records all"
                      : "the switches of some programs were not recorded");
}

/* It has no heading, because its stacks say where threads stopped, and not where they ran. */
const pd_producer pd_timehist_producer = {
    .event = PD_SPAN_EVENT(PD_TIMEHIST_EVENT),
    .if_impossible = "the recording has no sched:sched_switch; make one with `perf sched record`",
    .state_size = sizeof(struct timehist),
    .thread_size = sizeof(struct thread),
    .is_possible = is_possible,
    .take = take,
    .report = report};
