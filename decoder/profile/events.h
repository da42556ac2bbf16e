/* The events of a profile. They are the recording's, except that an event which a hybrid CPU splits
 * over its kinds of core, such as cpu_core/cycles/ and cpu_atom/cycles/, is one again. */
#ifndef PD_PROFILE_EVENTS_H
#define PD_PROFILE_EVENTS_H

#include <perfdecode/recording.h>

#include "base/vector.h"
#include "profile/weight.h"
#include "timeline/events.h"

typedef struct pd_profile_event {
    pd_bytes name;
    pd_weight weight;
    /* The event that has taken over its weight: the first of those that it was merged with. Most
     * events have their own number here. */
    uint32_t merged_into;
    uint32_t stack_event;   /* the recording's event whose samples gave the stacks */
    bool is_produced;       /* worked out from the recorded ones */
    bool is_tracepoint;     /* its name is a group's and its own, as "probe:up" */
    bool counts_time;       /* its periods are nanoseconds */
    bool measures_spans;    /* each is the length of something, such as a wait */
    bool lacks_callers;     /* by its nature, however it was recorded */
    bool measures_cpu_time; /* it is a clock, or counts cycles */
} pd_profile_event;

/* Numbered as in the recording. The produced ones that have samples follow. */
typedef PD_VECTOR(pd_profile_event) pd_profile_events;

/* These add an event with no weight. False if there is no memory. */
PD_MUST_USE bool pd_list_event(pd_context *cx, pd_profile_events *events, const pd_event *event);
PD_MUST_USE bool pd_list_produced_event(pd_context *cx, pd_profile_events *events,
                                        const pd_production *production);

/* Once the weights are in: merges the events that have samples and differ only in the kind of core,
 * and names them without it. False if there is no memory. */
PD_MUST_USE bool pd_merge_hybrid_events(pd_context *cx, pd_profile_events *events,
                                        const pd_recording *recording);

/* An event's name without what only tells how or on which kind of core to sample it, written to
 * `meaning`. "cycles:P", "cycles/period=9/" and "cpu_core/cycles/" give the same, and "cycles:u"
 * does not. */
pd_bytes pd_event_meaning(pd_context *cx, pd_buffer *meaning, const pd_profile_event *event);

/* The event to show if none was asked for: a clock or cycles, or else any recorded event, or else a
 * produced one. Among equals, the first with most samples. PD_NONE if there are no samples. */
uint32_t pd_default_event(const pd_profile_events *events);

/* For an output that shows one event alone: names the others that have samples, if any. */
void pd_report_event_chosen(pd_context *cx, const pd_profile_events *events, uint32_t chosen);

#endif
