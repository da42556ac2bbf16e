/* The verdict, which check and summary both print. */
#ifndef PD_WRITERS_SUMMARY_VERDICT_H
#define PD_WRITERS_SUMMARY_VERDICT_H

#include "reader/reader.h"
#include "writers/format/json.h"
#include "writers/summary/event_table.h"

/* `reader` is NULL if there was no memory even for that. */

/* Opens the object, and writes schema, status, samples, records, events and problems. `counts` is
 * as for pd_event_table_json. */
void pd_verdict_json(pd_json *json, const pd_context *cx, const pd_reader *reader,
                     const pd_event_counts *counts);

/* One line, such as "perf.data: damaged, 3,022 samples". */
void pd_verdict_line(pd_out *out, const char *input_name, const pd_reader *reader);

#endif
