/* Measures how long threads wait. A wait lasts from a thread's switch out to its switch in, and its
 * stack is that of the sample which was taken at the switch. */
#ifndef PD_TIMELINE_WAITS_H
#define PD_TIMELINE_WAITS_H

#include "timeline/intake.h"

#define PD_OFF_CPU_NAME "off-cpu"

typedef enum pd_wait_state {
    PD_THREAD_RUNS,
    PD_THREAD_LEAVES, /* the sample has been taken, and the switch is to come */
    PD_THREAD_WAITS,
    PD_THREAD_HAS_EXITED
} pd_wait_state;

/* Start one with `cx` alone. */
typedef struct pd_waits {
    pd_context *cx;
    pd_table of_tid;
    pd_entries samples;              /* by thread. While it waits, the time is when it began to */
    PD_VECTOR(pd_wait_state) states; /* likewise */
    uint64_t last_time;
    size_t next_unfinished;
    uint64_t count, count_without_stack;
} pd_waits;

/* Whether the event has a sample for each switch. */
bool pd_samples_switches(const pd_event *event);

/* Whether the recording has waits with stacks: by its switches, or as perf record --off-cpu has. */
bool pd_has_switch_stacks(const pd_recording *recording);
bool pd_has_off_cpu_event(const pd_recording *recording);

/* Give it every sample. It keeps those of switches. */
void pd_waits_take_sample(pd_waits *waits, const pd_event *event, const pd_entry *sample);

/* Give it every other entry. If that ends a wait, it becomes a sample at that time whose period is
 * the wait's length, and the result is true. */
PD_MUST_USE bool pd_waits_take_entry(pd_waits *waits, pd_entry *entry);

/* After the last entry: gives the next wait that was not over by then. False if there is none. */
PD_MUST_USE bool pd_waits_next_unfinished(pd_waits *waits, pd_entry *sample);

void pd_waits_report(const pd_waits *waits);

#endif
