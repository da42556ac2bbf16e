/* script: every sample, in time order. */
#include "profile/missing_symbols.h"
#include "writers/script/forms.h"
#include "writers/writers.h"

void pd_run_script(const pd_running_job *run) {
    const pd_job *job = run->job;
    pd_profile_options options = {job->hides_callchains ? PD_DEPTH_ADDRESS : PD_DEPTH_CHAIN,
                                  PD_DETAIL_ADDRESS, .streams = true,
                                  .lines = job->fields.added & PD_FIELD_SRCLINE};
    pd_profile_builder *builder = pd_start_profile(run, options);
    if (!builder) return;
    if (job->json)
        pd_put_script_json(run->out, builder);
    else
        pd_put_script_text(run->out, builder, job);
    pd_builder_finish(builder);
    pd_report_missing_symbols(&builder->profile);
}
