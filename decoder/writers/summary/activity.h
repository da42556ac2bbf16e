/* The lines of a summary on when the samples were taken, and on whether they have stacks, and what
 * can be worked out from them.
 */
#ifndef PD_WRITERS_SUMMARY_ACTIVITY_H
#define PD_WRITERS_SUMMARY_ACTIVITY_H

#include "profile/model.h"
#include "writers/format/json.h"

void pd_activity_text(pd_out *out, const pd_profile *profile, const pd_recording *recording,
                      const pd_filter *filter);
void pd_activity_json(pd_json *json, const pd_profile *profile, const pd_recording *recording);

#endif
