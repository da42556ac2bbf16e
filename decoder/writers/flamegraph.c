/* The data behind the flame graph page. docs/flamegraph.md describes it. */
#include "profile/missing_symbols.h"
#include "writers/flamegraph/head.h"
#include "writers/flamegraph/stacks.h"
#include "writers/inputs.h"

static bool prepare(pd_page_frames *frames, pd_profile *profile) {
    return pd_page_number_frames(frames, profile) && pd_page_sort_rows(profile);
}

static void put_one(const pd_running_job *run, pd_profile *profile) {
    pd_page_frames shown;
    if (!prepare(&shown, profile)) return;
    pd_page_put_head(run, &shown, NULL);
    pd_page_put_stacks(run->out, &shown, 0, run->job->schema_2);
    /* This warning stays out of the head, because the page has its own list of these modules. */
    pd_report_missing_symbols(profile);
}

static void put_two(const pd_running_job *run, pd_profile *const profiles[2]) {
    pd_page_frames before, after;
    if (!prepare(&before, profiles[PD_BEFORE]) || !prepare(&after, profiles[PD_AFTER])) return;
    pd_page_put_head(run, &after, &before);
    pd_page_put_stacks(run->out, &after, 0, true);
    pd_page_put_stacks(run->out, &before, profiles[PD_AFTER]->events.count, true);
}

void pd_run_flamegraph(const pd_running_job *run) {
    /* Programs that were written against schema 1 keep getting it. */
    pd_job job = *run->job;
    job.schema_2 |= pd_has_two_inputs(run);
    if (!job.schema_2) job.inlining = PD_INLINE_OFF;
    job.lines = job.schema_2;
    run = &(pd_running_job){run->cx, &job, run->host, run->input, run->out};

    pd_profile_options options = {PD_DEPTH_CHAIN, PD_DETAIL_FUNCTION, .inlines = true,
                                  .checks_stacks = true, .adds_off_cpu = job.schema_2};
    /* Two recordings have no time in common, so their page has no time axis. */
    pd_grouping grouping = {.threads = PD_THREADS_APART,
                            .by_time = job.schema_2 && !pd_has_two_inputs(run)};
    pd_inputs inputs;
    if (!pd_collect_inputs(run, options, grouping, &inputs)) return;
    if (inputs.count == 1)
        put_one(run, inputs.profiles[0]);
    else
        put_two(run, inputs.profiles);
}
