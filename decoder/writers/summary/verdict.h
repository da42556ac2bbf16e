/* The verdict, which check and summary both print. */
#ifndef PD_WRITERS_SUMMARY_VERDICT_H
#define PD_WRITERS_SUMMARY_VERDICT_H

#include "writers/format/json.h"
#include "writers/summary/event_table.h"
#include "writers/writers.h"

/* `reader` is NULL if there was no memory even for that. */

/* Opens the object, and writes schema, status, samples, records, events and problems. `profile` is
 * as for pd_event_table_json. */
void pd_verdict_json(pd_json *json, const pd_context *cx, const pd_reader *reader,
                     const pd_profile *profile);

/* One line, such as "perf.data: damaged, 3,022 samples". */
void pd_verdict_line(const pd_running_job *run, const pd_reader *reader);

#endif
