/* What the flame graph needs to judge two recordings as diff does. */
#ifndef PD_WRITERS_FLAMEGRAPH_COMPARISON_H
#define PD_WRITERS_FLAMEGRAPH_COMPARISON_H

#include "queries/namesakes.h"
#include "writers/format/json.h"

/* Writes the member `pairs`: the events that are compared, with their scale and noise. */
void pd_page_put_pairs(pd_json *json, const pd_profile *before, const pd_profile *after);

/* Writes the member `matches`: for each function, a number that its namesakes have too. */
void pd_page_put_matches(pd_json *json, pd_namesakes *namesakes, const pd_profile *profile);

#endif
