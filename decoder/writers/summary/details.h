/* The sections of a verbose summary: what perf evlist -v and perf buildid-list show. */
#ifndef PD_WRITERS_SUMMARY_DETAILS_H
#define PD_WRITERS_SUMMARY_DETAILS_H

#include "timeline/images.h"
#include "writers/format/json.h"

/* None of these allocates. */
void pd_details_text(pd_out *out, const pd_recording *recording, const pd_images *images);
void pd_details_json(pd_json *json, const pd_recording *recording, const pd_images *images);

/* The build ids alone, in the lines of perf buildid-list. */
void pd_build_ids_text(pd_out *out, const pd_recording *recording, const pd_images *images);

#endif
