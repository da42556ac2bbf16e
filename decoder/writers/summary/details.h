/* The sections of a verbose summary: what perf evlist -v and perf buildid-list show. */
#ifndef PD_WRITERS_SUMMARY_DETAILS_H
#define PD_WRITERS_SUMMARY_DETAILS_H

#include "profile/model.h"
#include "writers/format/json.h"

/* Neither allocates. */
void pd_details_text(pd_out *out, const pd_profile *profile);
void pd_details_json(pd_json *json, const pd_profile *profile);

#endif
