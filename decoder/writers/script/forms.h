/* The forms of script. The first two read the recording to its end. */
#ifndef PD_WRITERS_SCRIPT_FORMS_H
#define PD_WRITERS_SCRIPT_FORMS_H

#include "profile/builder.h"
#include "writers/format/out.h"

void pd_put_script_text(pd_out *out, pd_profile_builder *builder, const pd_job *job);
void pd_put_script_json(pd_out *out, pd_profile_builder *builder, const pd_job *job);
void pd_put_script_header(pd_out *out, const pd_reader *reader);

/* For the samples of PD_TIMEHIST_EVENT. */
void pd_put_timehist(pd_out *out, pd_profile_builder *builder, const pd_job *job);

#endif
