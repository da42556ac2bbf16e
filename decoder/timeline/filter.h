/* Decides which samples a profile takes, and says what that left out. */
#ifndef PD_TIMELINE_FILTER_H
#define PD_TIMELINE_FILTER_H

#include <perfdecode/job.h>

#include "container/event_names.h"
#include "timeline/events.h"
#include "timeline/processes.h"

typedef struct pd_filtered_event {
    pd_name_match match;
    uint64_t samples; /* offered to the filter */
} pd_filtered_event;

/* The state of a pd_filter while it is applied. Each event name and thread name is compared only
 * once. */
typedef struct pd_sample_filter {
    const pd_filter *wanted;
    bool keeps_all;
    uint32_t producer;   /* the number of the one whose event it names, or PD_NONE */
    uint64_t first_time; /* of the samples; 0 until one has a time */
    PD_VECTOR(pd_filtered_event) events; /* by the timeline's numbers */
    pd_name_match best_match; /* among the events; a loose match gives way to an exact one */
    PD_VECTOR(bool) keeps_name;
    uint64_t offered, kept;
} pd_sample_filter;

/* Whether the filter chooses by anything but the event. */
bool pd_narrows_event(const pd_filter *wanted);

pd_sample_filter pd_sample_filter_for(const pd_filter *wanted);

/* A sample that measures a span of time is shortened to the part that is wanted. */
bool pd_filter_keeps(pd_sample_filter *filter, const pd_process_table *processes,
                     const pd_reader *reader, pd_entry *sample, uint32_t event,
                     uint32_t named_thread);

/* After the last sample: warns of those that were left out. If none was kept, it says why. */
void pd_report_filtered(pd_sample_filter *filter, pd_context *cx, const pd_reader *reader);

#endif
