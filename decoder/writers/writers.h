/* The commands that pd_run chooses from. Each reads the recording and writes its result; what goes
 * wrong, it reports to the context. */
#ifndef PD_WRITERS_WRITERS_H
#define PD_WRITERS_WRITERS_H

#include "profile/rows.h"
#include "reader/reader.h"
#include "writers/format/out.h"

typedef struct pd_running_job {
    pd_context *cx;
    const pd_job *job;
    const pd_host *host;
    pd_job_input *input; /* to be read instead of the host's */
    pd_out *out;
} pd_running_job;

/* pd_run_summary, pd_run_check and so on. */
#define PD_DECLARE(constant, name) void pd_run_##name(const pd_running_job *run);
PD_COMMANDS(PD_DECLARE)
#undef PD_DECLARE

/* Opens the input, and starts the profile that the job asks for. `options.inlines` is the
 * command's default. NULL if there is no memory. */
static inline PD_MUST_USE pd_profile_builder *pd_start_profile(const pd_running_job *run,
                                                               pd_profile_options options) {
    if (!pd_out_enlarge(run->out, PD_OUT_BLOCK)) return NULL;
    pd_reader *reader = pd_reader_open(run->cx, &run->input->recording);
    options.input = run->input;
    if (run->job->inlining != PD_INLINE_DEFAULT)
        options.inlines = run->job->inlining == PD_INLINE_ON;
    options.lines |= run->job->lines;
    pd_profile_builder *builder =
        pd_builder_open(run->cx, reader, &run->job->filter, &run->host->files, options);
    if (builder) builder->profile.weighs_by_samples = run->job->weigh_by_samples;
    return builder;
}

#endif
