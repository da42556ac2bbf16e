/* What the name of an event means, as in "cycles:u" or "cpu_core/cycles/P". */
#ifndef PD_CONTAINER_EVENT_NAMES_H
#define PD_CONTAINER_EVENT_NAMES_H

#include <perfdecode/recording.h>

#include "common/compiler.h"

/* A hybrid CPU has a PMU for each kind of core, and perf opens one event on each of them. */
typedef struct pd_core_event {
    pd_bytes pmu;       /* "cpu_core"; empty if only the attr tells the PMU */
    pd_bytes terms;     /* "cycles" */
    pd_bytes modifiers; /* "P" */
} pd_core_event;

bool pd_is_core_pmu(pd_bytes name);

/* False unless the event was opened on one kind of core. */
PD_MUST_USE bool pd_parse_core_event(const pd_event *event, pd_core_event *parts);

/* cpu-clock and task-clock, whose periods are nanoseconds. */
bool pd_is_clock_event(const pd_event *event);

/* Whether the event samples a thread for as long as it runs: a clock, or cycles. */
bool pd_measures_cpu_time(const pd_event *event);

/* In rising order. */
typedef enum pd_name_match { PD_NO_MATCH, PD_LOOSE_MATCH, PD_EXACT_MATCH } pd_name_match;

/* How well the event answers to a name that the user gave. "cycles" matches "cycles:u" and
 * "cpu_core/cycles/" loosely. */
pd_name_match pd_match_event_name(const pd_event *event, const char *wanted);

#endif
