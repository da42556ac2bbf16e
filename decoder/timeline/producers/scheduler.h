/* Decodes the scheduler's tracepoints, for the producers that follow threads on and off the CPU. */
#ifndef PD_TIMELINE_PRODUCERS_SCHEDULER_H
#define PD_TIMELINE_PRODUCERS_SCHEDULER_H

#include "timeline/producers/tracepoints.h"

#define PD_SCHED_SWITCH_NAME "sched:sched_switch"
#define PD_SCHED_WAKING_NAME "sched:sched_waking"
#define PD_SCHED_WAKEUP_NAME "sched:sched_wakeup"

/* Why a thread left its CPU. */
typedef enum pd_task_state {
    PD_TASK_UNKNOWN,
    PD_TASK_PREEMPTED, /* it could have run on */
    PD_TASK_BLOCKED,   /* one of the next two, but the recording does not say which */
    PD_TASK_SLEEPING,
    PD_TASK_UNINTERRUPTIBLE,
    PD_TASK_DEAD
} pd_task_state;

/* The value of the key `state`; empty if there is none. */
pd_bytes pd_task_state_name(pd_task_state state);

typedef enum pd_sched_kind {
    PD_SCHED_OTHER,      /* no sample of the scheduler's */
    PD_SCHED_SWITCH,     /* `tid` leaves the CPU in `state`, and `next_tid` takes it */
    PD_SCHED_WAKE_UP,    /* the sample's thread wakes `tid` */
    PD_SCHED_NEW_THREAD, /* `tid` is ready to run for the first time */
    PD_SCHED_RUNTIME     /* `tid` has been running for the last `runtime` nanoseconds */
} pd_sched_kind;

/* Threads have the numbers that the recording's samples give them. The idle task has 0, and so has
 * a thread that the sample does not identify. */
typedef struct pd_sched_event {
    pd_sched_kind kind;
    int32_t tid, next_tid;
    pd_task_state state;
    uint64_t runtime;
    bool is_in_interrupt; /* so the sample's thread only happened to be on the CPU */
} pd_sched_event;

/* The bits of `prev_state` that mean something to us. They differ between kernels. */
struct pd_state_bits {
    bool is_known;
    uint64_t waits, uninterruptible, no_load, dead;
};

/* All zeros has seen no sample. */
typedef struct pd_scheduler {
    pd_found_tracepoints tracepoints;
    struct pd_state_bits state_bits;
    bool has_waking;
    pd_table tid_of_kernel_pid; /* empty unless perf ran in a PID namespace */
} pd_scheduler;

/* Give it every sample, in time order. */
pd_sched_event pd_decode_sched_event(const pd_production *production, pd_scheduler *scheduler,
                                     const pd_entry *sample);

/* The value of the key `waker`, for a wake-up or a new thread. */
pd_bytes pd_waker_of(const pd_production *production, const pd_entry *sample, pd_sched_event event);

#endif
