#include "timeline/producers/scheduler.h"

enum { SWITCH, WAKING, WAKEUP, WAKEUP_NEW, STAT_RUNTIME };
enum { PID, PREV_STATE, NEXT_PID, FLAGS = 1, RUNTIME = 1 }; /* places among the fields */

static const pd_wanted_tracepoint tracepoints[] = {
    [SWITCH] = {PD_SCHED_SWITCH_NAME, {"prev_pid", "prev_state", "next_pid"}},
    [WAKING] = {PD_SCHED_WAKING_NAME, {"pid", "common_flags"}},
    [WAKEUP] = {PD_SCHED_WAKEUP_NAME, {"pid", "common_flags"}},
    [WAKEUP_NEW] = {"sched:sched_wakeup_new", {"pid"}},
    [STAT_RUNTIME] = {"sched:sched_stat_runtime", {"pid", "runtime"}},
    {0}};

enum { FLAG_HARD_INTERRUPT = 0x08 }; /* in common_flags */

pd_bytes pd_task_state_name(pd_task_state state) {
    switch (state) {
    case PD_TASK_PREEMPTED: return pd_string("preempted");
    case PD_TASK_BLOCKED: return pd_string("blocked");
    case PD_TASK_SLEEPING: return pd_string("sleeping");
    case PD_TASK_UNINTERRUPTIBLE: return pd_string("uninterruptible");
    default: return pd_string("");
    }
}

/* The letters are those of ps. Until Linux 4.14, an idle kernel thread was D with N for "adds no
 * load", where it now is I. */
static void note_letter(struct pd_state_bits *bits, uint64_t mask, uint8_t letter) {
    bits->waits |= mask;
    if (letter == 'D') bits->uninterruptible |= mask;
    if (letter == 'N') bits->no_load |= mask;
    if (letter == 'X' || letter == 'Z' || letter == 'x') bits->dead |= mask;
}

/* The format prints prev_state by a table with entries such as `{ 0x02, "D" }`. The bit that marks
 * a preemption has moved from kernel to kernel, and is never in that table. */
static struct pd_state_bits read_state_bits(const pd_tracepoint *format) {
    struct pd_state_bits bits = {.is_known = true};
    for (pd_cursor text = pd_cursor_over(format->print_format, false); text.left;) {
        (void)pd_take_until(&text, '{');
        pd_cursor entry = pd_cursor_over(pd_take_until(&text, '}'), false);
        pd_skip_blanks(&entry);
        uint64_t mask = pd_take_number(&entry, pd_accept(&entry, "0x") ? 16 : 10);
        (void)pd_take_until(&entry, '"');
        uint8_t letter = pd_u8(&entry);
        if (!entry.failed) note_letter(&bits, mask, letter);
    }
    if (bits.waits) return bits;
    static const char since_linux_4_14[] = "SDTtXZPI";
    for (unsigned i = 0; since_linux_4_14[i]; i++)
        note_letter(&bits, UINT64_C(1) << i, (uint8_t)since_linux_4_14[i]);
    return bits;
}

static pd_task_state state_of(const struct pd_state_bits *bits, uint64_t prev_state) {
    if (!(prev_state & bits->waits)) return PD_TASK_PREEMPTED;
    if (prev_state & bits->dead) return PD_TASK_DEAD;
    return prev_state & bits->uninterruptible && !(prev_state & bits->no_load)
               ? PD_TASK_UNINTERRUPTIBLE
               : PD_TASK_SLEEPING;
}

/* A tracepoint's fields have the kernel's own pids, while a sample has the tid that its thread has
 * in perf's PID namespace, or 0 outside it. Each switch shows both for the thread that leaves. */
static void note_kernel_pid(pd_context *cx, pd_scheduler *scheduler, uint32_t pid, int32_t tid) {
    if (tid >= 0 && (pid != (uint32_t)tid || scheduler->tid_of_kernel_pid.count))
        PD_IGNORE(pd_table_put(cx, &scheduler->tid_of_kernel_pid, 0, pid, (uint32_t)tid));
}

static int32_t tid_in(const pd_scheduler *scheduler, const pd_trace_values *values, size_t field) {
    if (!values->has[field]) return 0;
    uint32_t tid = (uint32_t)values->numbers[field];
    if (scheduler->tid_of_kernel_pid.count)
        tid = pd_table_get(&scheduler->tid_of_kernel_pid, 0, tid);
    return tid <= INT32_MAX ? (int32_t)tid : 0;
}

static pd_sched_event decode_switch(const pd_production *p, pd_scheduler *scheduler,
                                    const pd_entry *sample, const pd_trace_values *values) {
    if (values->has[PID])
        note_kernel_pid(p->cx, scheduler, (uint32_t)values->numbers[PID], sample->tid);
    pd_sched_event event = {PD_SCHED_SWITCH,
                            sample->tid < 0 ? tid_in(scheduler, values, PID) : sample->tid,
                            .next_tid = tid_in(scheduler, values, NEXT_PID)};
    if (!values->has[PREV_STATE]) return event;
    if (!scheduler->state_bits.is_known)
        scheduler->state_bits = read_state_bits(pd_format_of_sample(p, sample));
    event.state = state_of(&scheduler->state_bits, values->numbers[PREV_STATE]);
    return event;
}

pd_sched_event pd_decode_sched_event(const pd_production *p, pd_scheduler *scheduler,
                                     const pd_entry *sample) {
    pd_trace_values values;
    if (!pd_read_tracepoint(p, tracepoints, &scheduler->tracepoints, sample, &values))
        return (pd_sched_event){PD_SCHED_OTHER, .tid = 0};
    if (values.which == SWITCH) return decode_switch(p, scheduler, sample, &values);

    /* sched_waking comes first, in the thread that wakes. sched_wakeup repeats it, and may do so on
     * the CPU of the thread that is woken. */
    scheduler->has_waking |= values.which == WAKING;
    pd_sched_event event = {PD_SCHED_OTHER, .tid = tid_in(scheduler, &values, PID)};
    if (values.which == WAKING || (values.which == WAKEUP && !scheduler->has_waking)) {
        event.kind = PD_SCHED_WAKE_UP;
        event.is_in_interrupt = values.numbers[FLAGS] & FLAG_HARD_INTERRUPT;
    } else if (values.which == WAKEUP_NEW) {
        event.kind = PD_SCHED_NEW_THREAD;
    } else if (values.which == STAT_RUNTIME && values.has[RUNTIME]) {
        event.kind = PD_SCHED_RUNTIME;
        event.runtime = values.numbers[RUNTIME];
    }
    return event;
}

pd_bytes pd_waker_of(const pd_production *p, const pd_entry *sample, pd_sched_event event) {
    return event.is_in_interrupt ? pd_string("[interrupt]")
                                 : pd_processes_name_of(p->processes, sample->pid, sample->tid);
}
