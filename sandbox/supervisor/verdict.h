/* The result of summary or check when the worker gave none, in the same form as the worker's. */
#ifndef SANDBOX_SUPERVISOR_VERDICT_H
#define SANDBOX_SUPERVISOR_VERDICT_H

#include <perfdecode/job.h>

/* Each byte of the name and of the message may become an escape of six. */
enum { VERDICT_MAX_SIZE = 6 * (PD_MAX_PATH + PD_MAX_MESSAGE) + 512 };

pd_bytes verdict_format(char buffer[VERDICT_MAX_SIZE], const pd_job *job, pd_status status,
                        const pd_problem *problem);

#endif
