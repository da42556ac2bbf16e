/* What the flame graph needs to judge two recordings as diff does. */
#ifndef PD_WRITERS_FLAMEGRAPH_COMPARISON_H
#define PD_WRITERS_FLAMEGRAPH_COMPARISON_H

#include "queries/by_name.h"
#include "writers/format/json.h"

/* Writes the member `pairs`: the events that are compared, with their scale and noise. */
void pd_page_put_pairs(pd_json *json, const pd_profile *before, const pd_profile *after);

/* Writes the member `matches`: for each function, a number that stands for its name and module. */
void pd_page_put_matches(pd_json *json, pd_name_numbers *numbering, const pd_profile *profile);

#endif
