/* The recording's events, with what each has counted. */
#ifndef PD_WRITERS_SUMMARY_EVENT_TABLE_H
#define PD_WRITERS_SUMMARY_EVENT_TABLE_H

#include "profile/model.h"
#include "writers/format/json.h"

/* `profile` knows the counts of a group's members and of `perf stat record`. If it is NULL, only
 * the samples are counted. */
void pd_event_table_text(pd_out *out, const pd_recording *recording, const pd_profile *profile);

/* Warns of each total in the table that has stopped at the largest number. */
void pd_report_capped_totals(pd_context *cx, const pd_recording *recording,
                             const pd_profile *profile);

/* The member "events". `recording` may be NULL too. */
void pd_event_table_json(pd_json *json, const pd_recording *recording, const pd_profile *profile);

#endif
