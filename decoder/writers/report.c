/* report: where the weight of one event lies. */
#include "profile/breakdown.h"
#include "profile/missing_symbols.h"
#include "profile/stack_faults.h"
#include "writers/report/forms.h"
#include "writers/writers.h"

static unsigned keys_of(const pd_job *job) {
    unsigned keys = 0;
    for (size_t i = 0; i < sizeof job->sort && job->sort[i]; i++)
        if (job->sort[i] <= PD_BY_LINE) keys |= 1u << job->sort[i];
    return job->function[0] ? 0 : keys;
}

static bool has_frames(unsigned keys) {
    return !keys || keys & (PD_KEY(FUNCTION) | PD_KEY(MODULE) | PD_KEY(FILE) | PD_KEY(LINE));
}

static bool totals_need_stacks(const pd_job *job, unsigned keys) {
    return has_frames(keys) && job->children != PD_CHILDREN_NONE;
}

/* Collects no more than the form needs. */
static pd_profile *collect(const pd_running_job *run, unsigned keys) {
    bool needs_lines = keys & (PD_KEY(FILE) | PD_KEY(LINE));
    bool needs_names = needs_lines || keys & PD_KEY(FUNCTION);
    bool needs_stacks = has_frames(keys);
    pd_profile_options options = {needs_stacks ? PD_DEPTH_ADDRESS_AND_CHAIN : PD_DEPTH_ADDRESS,
                                  !keys         ? PD_DETAIL_ADDRESS
                                  : needs_names ? PD_DETAIL_FUNCTION
                                                : PD_DETAIL_MODULE,
                                  .inlines = needs_lines,
                                  .checks_stacks = totals_need_stacks(run->job, keys),
                                  .lines = needs_lines || run->job->function[0]};
    bool needs_threads = keys & (PD_KEY(THREAD) | PD_KEY(PROCESS));
    pd_grouping grouping = {needs_threads ? PD_THREADS_APART : PD_THREADS_TOGETHER,
                            .by_cpu = keys & PD_KEY(CPU)};
    pd_profile *profile = pd_profile_collect(pd_start_profile(run, options), grouping);
    if (!profile) return NULL;
    pd_report_event_chosen(run->cx, &profile->events, profile->busiest_event);
    if (!keys || needs_names) pd_report_missing_symbols(profile);
    return profile;
}

void pd_run_report(const pd_running_job *run) {
    unsigned keys = keys_of(run->job);
    pd_reporting r = {run->job, run->out, .profile = collect(run, keys)};
    if (!r.profile || !pd_profile_group_by_callers(r.profile)) return;
    r.lacks_stacks = totals_need_stacks(run->job, keys) && pd_lacks_stacks(r.profile);
    if (run->job->function[0])
        pd_report_one_function(&r);
    else if (keys)
        pd_report_sorted_rows(&r, keys);
    else
        pd_report_hottest_functions(&r);
}
