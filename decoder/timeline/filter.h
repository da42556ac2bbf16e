/* Decides which samples a profile takes, and says what that left out. */
#ifndef PD_TIMELINE_FILTER_H
#define PD_TIMELINE_FILTER_H

#include <perfdecode/job.h>

#include "container/event_names.h"
#include "timeline/machine.h"

typedef struct pd_filtered_event {
    pd_name_match match;
    uint64_t samples; /* offered to the filter */
} pd_filtered_event;

/* The state of a pd_filter while it is applied. Each event name and thread name is compared only
 * once. */
typedef struct pd_sample_filter {
    const pd_filter *wanted;
    bool keeps_all;
    bool wants_waits;    /* its event is off-cpu */
    uint64_t first_time; /* of the samples; 0 until one has a time */
    PD_VECTOR(pd_filtered_event) events;
    pd_name_match best_match; /* among the events; a loose match gives way to an exact one */
    PD_VECTOR(bool) keeps_name;
    uint64_t offered, kept; /* of samples and waits */
    uint64_t waits;
} pd_sample_filter;

/* Whether the filter chooses by anything but the event. */
bool pd_narrows_event(const pd_filter *wanted);

pd_sample_filter pd_sample_filter_for(const pd_filter *wanted);

/* A wait that reaches outside the wanted span of time is shortened. */
bool pd_filter_keeps(pd_sample_filter *filter, const pd_machine *machine,
                     const pd_recording *recording, pd_entry *sample, uint32_t named_thread,
                     bool is_wait);

/* After the last sample: warns of those that were left out. If none was kept, it says why. */
void pd_report_filtered(pd_sample_filter *filter, pd_context *cx, const pd_recording *recording);

#endif
