/* diff: the functions whose share of the samples changed between two recordings. */
#include "commands/inputs.h"
#include "profile/add.h"

void pd_run_diff(const pd_running_job *run) {
    if (!pd_compares(run)) {
        pd_report(run->cx, PD_CODE_NOTHING_TO_COMPARE, pd_at(0),
                  "diff needs two recordings, or one archive that holds exactly two");
        return;
    }
    pd_profile_options options = {PD_DEPTH_ADDRESS, PD_DETAIL_FUNCTION, .shows_no_stacks = true};
    pd_profiles sides =
        pd_collect_inputs(run, options, (pd_grouping){.threads = PD_THREADS_TOGETHER});
    pd_profile_sum both = {.profile.cx = run->cx};
    for (size_t i = 0; i < sides.count; i++)
        if (!pd_profile_add(&both, PD_AT(&sides, i))) return;
    pd_changes changes;
    if (!sides.count || !pd_find_changes(&both.profile, &changes)) return;
    const pd_profile *before = PD_AT(&sides, PD_BEFORE);
    pd_report_event_chosen(run->cx, &before->events, before->shown_event);
    pd_write_diff(run->out, run->job, &sides, &changes);
}
