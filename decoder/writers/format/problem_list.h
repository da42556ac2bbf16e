/* Writes the problems of a run. */
#ifndef PD_WRITERS_FORMAT_PROBLEM_LIST_H
#define PD_WRITERS_FORMAT_PROBLEM_LIST_H

#include "writers/format/json.h"

/* The last section of a summary. */
void pd_problems_text(pd_out *out, const pd_context *cx);

/* The member "problems". */
void pd_problems_json(pd_json *json, const pd_context *cx);

#endif
