/* The commands that pd_run chooses from. Each opens its inputs, asks its questions, and gives the
 * answers to a writer. What goes wrong, it reports to the context. */
#ifndef PD_COMMANDS_COMMANDS_H
#define PD_COMMANDS_COMMANDS_H

#include "bundle/input.h"
#include "profile/settings.h"
#include "reader/reader.h"
#include "writers/format/out.h"

typedef struct pd_running_job {
    pd_context *cx;
    const pd_job *job;
    const pd_settings *settings;
    const pd_host *host;
    pd_job_input *input; /* to be read instead of the host's */
    pd_out *out;
} pd_running_job;

/* pd_run_summary, pd_run_check and so on. */
#define PD_DECLARE(constant, name) void pd_run_##name(const pd_running_job *run);
PD_COMMANDS(PD_DECLARE)
#undef PD_DECLARE

#endif
