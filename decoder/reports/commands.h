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

void pd_run_summary(const pd_work *work);
void pd_run_check(const pd_work *work);
void pd_run_records(const pd_work *work);
void pd_run_repair(const pd_work *work);
void pd_run_script(const pd_work *work);
void pd_run_folded(const pd_work *work);
void pd_run_report(const pd_work *work);
void pd_run_pprof(const pd_work *work);
void pd_run_flamegraph(const pd_work *work);

#endif
