/* The recording's events, with what each has counted. */
#ifndef PD_WRITERS_SUMMARY_EVENT_TABLE_H
#define PD_WRITERS_SUMMARY_EVENT_TABLE_H

#include "profile/stat.h"
#include "timeline/counters.h"
#include "writers/format/json.h"

/* What only following the records tells: the counts of a group's members, and those of `perf stat
 * record`. Where this is NULL, only the samples are counted. */
typedef struct pd_event_counts {
    const pd_counters *counters;
    const pd_stat *stat;
    uint64_t samples; /* of all events */
} pd_event_counts;

void pd_event_table_text(pd_out *out, const pd_recording *recording, const pd_event_counts *counts);

/* Warns of each total in the table that has stopped at the largest number. */
void pd_report_capped_totals(pd_context *cx, const pd_recording *recording,
                             const pd_event_counts *counts);

/* The member "events". `recording` may be NULL too. */
void pd_event_table_json(pd_json *json, const pd_recording *recording,
                         const pd_event_counts *counts);

#endif
