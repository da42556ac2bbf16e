/* The parts of a profile that several outputs have in their JSON. */
#ifndef PD_WRITERS_FORMAT_PROFILE_JSON_H
#define PD_WRITERS_FORMAT_PROFILE_JSON_H

#include "queries/missing_symbols.h"
#include "writers/format/json.h"

/* The members "samples" and "period". */
void pd_json_weight(pd_json *json, pd_weight weight);

/* The members "name", "pid" and "tid". */
void pd_json_thread(pd_json *json, const pd_profile *profile, uint32_t thread);

/* The members "module", which is its path, and "build_id" if it has one. */
void pd_json_module(pd_json *json, const pd_module *module);

/* The member "missing_symbols". */
void pd_json_missing_symbols(pd_json *json, const pd_profile *profile, pd_symbol_gaps gaps);

#endif
