/* The supervisor's part in the result of summary or check: the input's name, which the worker is
 * not told, and the whole result when the worker gave none. */
#ifndef SANDBOX_SUPERVISOR_OUTPUT_VERDICT_H
#define SANDBOX_SUPERVISOR_OUTPUT_VERDICT_H

#include <perfdecode/job.h>

#include "common/compiler.h"

/* Each byte of the name and of the message may become an escape of six. */
enum { VERDICT_MAX_SIZE = 6 * (PD_MAX_PATH + PD_MAX_MESSAGE) + 512 };

pd_bytes verdict_format(char buffer[VERDICT_MAX_SIZE], const pd_job *job, pd_status status,
                        const pd_problem *problem);

/* Checks the form of a worker's verdict, and gives the result as two pieces: the worker's, and the
 * name, which it writes to `buffer`. False if the verdict could pass for that on another input. */
PD_MUST_USE bool verdict_add_name(char buffer[VERDICT_MAX_SIZE], const pd_job *job,
                                  pd_bytes verdict, pd_bytes pieces[2]);

#endif
