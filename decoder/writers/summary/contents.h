/* The section of a summary on what a bundle held, and which members were used. */
#ifndef PD_WRITERS_SUMMARY_CONTENTS_H
#define PD_WRITERS_SUMMARY_CONTENTS_H

#include "bundle/input.h"
#include "writers/format/json.h"

/* Both write nothing unless the input is a bundle. */
void pd_contents_text(pd_out *out, const pd_job_input *input);
void pd_contents_json(pd_json *json, const pd_job_input *input);

#endif
