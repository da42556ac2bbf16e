/* Some results have a form for people and one for programs. For any input, the text must say what
 * the JSON says. These need no story, so they also reach damage, archives and long lists. */
#ifndef TESTS_SUPPORT_MODEL_FORMS_H
#define TESTS_SUPPORT_MODEL_FORMS_H

#include <perfdecode/job.h>

#include "support/model/json.h"

/* For `summary` and `check`. The job has the option names of the command line. */
void model_compare_summaries(const pd_job *job, const char *text, const char *json);

/* For the records that `script` shows among its samples. */
void model_compare_shown_records(const pd_job *job, const char *text, const char *json);

#endif
