/* The sections of a summary on threads, modules and missing symbols. */
#ifndef PD_WRITERS_SUMMARY_BUSIEST_H
#define PD_WRITERS_SUMMARY_BUSIEST_H

#include "queries/group_by.h"
#include "queries/missing_symbols.h"
#include "writers/format/json.h"

typedef struct pd_busiest {
    const pd_profile *profile;
    pd_groups threads, names, modules; /* heaviest first. JSON needs no names */
    pd_symbol_gaps missing;
} pd_busiest;

/* Neither allocates, so neither can change a verdict that has been written. */
void pd_busiest_text(pd_out *out, const pd_busiest *busiest, bool follows_longest);
void pd_busiest_json(pd_json *json, const pd_busiest *busiest);

#endif
