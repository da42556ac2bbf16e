/* The commands that pd_run chooses from. Each reads the recording and writes its result; what goes
 * wrong, it reports to the context. */
#ifndef PD_REPORTS_COMMANDS_H
#define PD_REPORTS_COMMANDS_H

#include "base/out.h"
#include "reader/reader.h"

typedef struct pd_work {
    pd_context *cx;
    const pd_job *job;
    const pd_host *host;
    pd_out *out;
} pd_work;

/* pd_run_summary, pd_run_check and so on. */
#define PD_DECLARE(constant, name) void pd_run_##name(const pd_work *work);
PD_COMMANDS(PD_DECLARE)
#undef PD_DECLARE

#endif
