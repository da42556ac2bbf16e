/* syscalls: a system call lasts from its entry to its exit, and its stack is that of the entry.
 *
 * The kernel has two sets of tracepoints for them: raw_syscalls, with one pair for all calls, and
 * syscalls, with a pair for each. A recording with both is read by the first alone. */
#include <inttypes.h>
#include <stdio.h>

#include "common/keys.h"
#include "timeline/clock.h"
#include "timeline/producers/syscall_names.h"
#include "timeline/producers/tracepoints.h"

enum { RAW_ENTER, RAW_EXIT, NAMED_ENTER, NAMED_EXIT };
enum { NUMBER, RESULT }; /* places among the fields */

static const pd_wanted_tracepoint tracepoints[] = {
    [RAW_ENTER] = {"raw_syscalls:sys_enter", {"id"}},
    [RAW_EXIT] = {"raw_syscalls:sys_exit", {"id", "ret"}},
    [NAMED_ENTER] = {"syscalls:sys_enter_*", {"__syscall_nr"}},
    [NAMED_EXIT] = {"syscalls:sys_exit_*", {"__syscall_nr", "ret"}},
    {0}};

enum { LARGEST_ERRNO = 4095 };

typedef enum phase {
    UNSEEN,
    IS_NEW, /* it will leave the call that made it, or its program, without having entered it */
    OUTSIDE,
    INSIDE
} phase;

/* While it is INSIDE, the sample of the entry is held for it. */
struct thread {
    phase phase;
    pd_bytes call;
};

struct syscalls {
    pd_found_tracepoints tracepoints;
    bool has_started, has_raw_pair;
    pd_name_list call_names, error_names;
    pd_interner numbers; /* in decimal, for those that have no name */
};

static bool has_pair(const pd_recording *recording, size_t enter, size_t exit) {
    return pd_has_tracepoint(recording, tracepoints[enter].name) &&
           pd_has_tracepoint(recording, tracepoints[exit].name);
}

static bool is_possible(const pd_recording *recording) {
    return has_pair(recording, RAW_ENTER, RAW_EXIT) || has_pair(recording, NAMED_ENTER, NAMED_EXIT);
}

/* In pipe mode, the architecture is known only by the first sample. */
static void start(pd_production *p) {
    struct syscalls *syscalls = p->state;
    const pd_recording *recording = pd_reader_recording(p->reader);
    syscalls->has_started = true;
    syscalls->has_raw_pair = has_pair(recording, RAW_ENTER, RAW_EXIT);
    syscalls->call_names = pd_syscall_names(p->cx, recording->arch);
    syscalls->error_names = pd_errno_names(p->cx, recording->arch);
}

static pd_bytes name_or_number(pd_production *p, const pd_name_list *names, uint64_t number) {
    pd_interner *numbers = &((struct syscalls *)p->state)->numbers;
    pd_bytes name = pd_name_numbered(names, number);
    if (name.size) return name;
    char digits[24];
    (void)snprintf(digits, sizeof digits, "%" PRId64, (int64_t)number);
    uint32_t index = pd_intern(p->cx, numbers, pd_string(digits));
    return index == PD_NONE ? name : PD_AT(&numbers->strings, index);
}

/* Such as "read", from "syscalls:sys_exit_read:k". This is the kernel's own name, which for a few
 * calls is not the usual one. */
static pd_bytes name_of_tracepoint(const pd_event *event) {
    pd_cursor c = pd_cursor_over(event->name, false);
    for (int word = 0; word < 2; word++) (void)pd_take_until(&c, '_');
    c = pd_cursor_over(pd_take_until(&c, ':'), false);
    return pd_take_until(&c, '/');
}

/* Empty if the sample does not tell. */
static pd_bytes name_of_call(pd_production *p, const pd_entry *sample,
                             const pd_trace_values *values) {
    const pd_name_list *names = &((struct syscalls *)p->state)->call_names;
    uint64_t number = values->numbers[NUMBER];
    bool is_raw = values->which == RAW_ENTER || values->which == RAW_EXIT;
    if (values->has[NUMBER] && (is_raw || pd_name_numbered(names, number).size))
        return name_or_number(p, names, number);
    return is_raw ? pd_string("") : name_of_tracepoint(pd_event_at(p->reader, sample->event));
}

static void forget(pd_production *p, struct thread *thread, phase next) {
    pd_hold_nothing(p, thread);
    *thread = (struct thread){.phase = next};
}

/* rt_sigreturn puts back the registers of the interrupted code, so it leaves as call -1, and its
 * result means nothing. */
static void leave(pd_production *p, struct thread *thread, const pd_entry *sample,
                  const pd_trace_values *values) {
    struct syscalls *syscalls = p->state;
    bool is_sigreturn = values->numbers[NUMBER] == UINT64_MAX;
    if (thread->phase == INSIDE &&
        (is_sigreturn || pd_bytes_equal(name_of_call(p, sample, values), thread->call))) {
        uint64_t error = is_sigreturn ? 0 : -values->numbers[RESULT];
        const pd_attached_value attached[] = {
            {PD_KEY_syscall, .text = thread->call},
            {PD_KEY_error, .text = error && error <= LARGEST_ERRNO
                                       ? name_or_number(p, &syscalls->error_names, error)
                                       : pd_string("")}};
        const pd_entry *entry = pd_held_for(p, thread);
        pd_produce_pair(p, entry, (pd_interval){entry->time, sample->time}, attached,
                        PD_COUNT_OF(attached));
        p->attached_keys |= UINT64_C(1) << PD_KEY_error; /* even if no call fails */
    } else {
        p->begun_earlier += thread->phase == UNSEEN;
        p->unpaired += thread->phase == INSIDE || thread->phase == OUTSIDE;
    }
    forget(p, thread, OUTSIDE);
}

static void take_sample(pd_production *p, const pd_entry *sample) {
    struct syscalls *syscalls = p->state;
    pd_trace_values values;
    if (!pd_read_tracepoint(p, tracepoints, &syscalls->tracepoints, sample, &values)) return;
    if (!syscalls->has_started) start(p);
    if (syscalls->has_raw_pair != (values.which == RAW_ENTER || values.which == RAW_EXIT)) return;
    struct thread *thread = pd_thread_state(p, sample->tid);
    if (!thread) return;
    if (values.which == RAW_EXIT || values.which == NAMED_EXIT) {
        leave(p, thread, sample, &values);
        return;
    }
    p->unpaired += thread->phase == INSIDE;
    pd_hold(p, thread, sample);
    *thread = (struct thread){INSIDE, name_of_call(p, sample, &values)};
}

/* A call such as exit_group never returns, and is forgotten at the thread's EXIT. */
static void take(pd_production *p, const pd_entry *entry) {
    if (!pd_is_time(entry->time)) return;
    if (pd_is_sample(entry)) {
        take_sample(p, entry);
        return;
    }
    bool is_exec = entry->kind == PD_ENTRY_COMM && entry->as.comm.is_exec;
    if (!is_exec && entry->kind != PD_ENTRY_FORK && entry->kind != PD_ENTRY_EXIT) return;
    struct thread *thread = pd_thread_state(p, entry->tid);
    if (thread && !(is_exec && thread->phase == INSIDE)) forget(p, thread, IS_NEW);
}

static void finish(pd_production *p) {
    for (size_t i = 0; i < p->held.count; i++) {
        struct thread *thread = pd_thread_state_at(p, i);
        if (thread->phase == INSIDE)
            pd_note_open_pair(p, thread, pd_held_for(p, thread)->time, thread->call);
    }
}

static void report(const pd_production *p) {
    pd_report_pairs(p, "system calls",
                    "their entry or their exit is missing; `perf trace record` records both");
}

const pd_producer pd_syscalls_producer = {
    .event = PD_SPAN_EVENT("syscalls"),
    .measures_spans = true,
    .heading = "Syscalls",
    .longest_heading = "Slowest system calls",
    .if_impossible = "the recording does not show system calls from entry to exit; make one with "
                     "`perf trace record`",
    .state_size = sizeof(struct syscalls),
    .thread_size = sizeof(struct thread),
    .is_possible = is_possible,
    .take = take,
    .finish = finish,
    .report = report};
