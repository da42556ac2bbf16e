/* For a recording of the scheduler or of system calls: the worst delays, and the slowest calls. */
#ifndef PD_WRITERS_SUMMARY_LONGEST_H
#define PD_WRITERS_SUMMARY_LONGEST_H

#include "timeline/timeline.h"
#include "writers/format/json.h"

/* False if there are none, and nothing was written. */
bool pd_longest_text(pd_out *out, const pd_timeline *timeline);
void pd_longest_json(pd_json *json, const pd_timeline *timeline);

#endif
