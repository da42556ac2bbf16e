/* The commands that pd_run chooses from. Each reads the recording and writes its result; what goes
 * wrong, it reports to the context. */
#ifndef PD_WRITERS_WRITERS_H
#define PD_WRITERS_WRITERS_H

#include "reader/reader.h"
#include "writers/format/out.h"

typedef struct pd_running_job {
    pd_context *cx;
    const pd_job *job;
    const pd_host *host;
    pd_out *out;
} pd_running_job;

/* pd_run_summary, pd_run_check and so on. */
#define PD_DECLARE(constant, name) void pd_run_##name(const pd_running_job *run);
PD_COMMANDS(PD_DECLARE)
#undef PD_DECLARE

#endif
