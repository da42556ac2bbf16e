/* The data behind the flame graph page. docs/flamegraph.md describes it. */
#include "profile/missing_symbols.h"
#include "writers/flamegraph/head.h"
#include "writers/flamegraph/stacks.h"
#include "writers/inputs.h"

void pd_run_flamegraph(const pd_running_job *run) {
    pd_profile_options options = {.depth = PD_DEPTH_CHAIN,
                                  .detail = PD_DETAIL_FUNCTION,
                                  .inlines = true,
                                  .lines = true,
                                  .adds_off_cpu = true};
    /* Two recordings have no time in common, so their page has no time axis. */
    pd_grouping grouping = {.threads = PD_THREADS_APART, .by_time = !pd_has_two_inputs(run)};
    pd_inputs inputs;
    if (!pd_collect_inputs(run, options, grouping, &inputs)) return;
    pd_page_frames frames[2];
    for (size_t i = 0; i < inputs.count; i++)
        if (!pd_page_number_frames(&frames[i], inputs.profiles[i]) ||
            !pd_page_sort_rows(inputs.profiles[i]))
            return;

    const pd_page_frames *before = inputs.count > 1 ? &frames[PD_BEFORE] : NULL;
    const pd_page_frames *shown = &frames[before ? PD_AFTER : 0];
    pd_page_put_head(run, shown, before);
    pd_page_put_stacks(run->out, shown, 0);
    if (before) pd_page_put_stacks(run->out, before, shown->profile->events.count);
    /* This warning stays out of the head, because the page has its own list of these modules. */
    if (!before) pd_report_missing_symbols(shown->profile);
}
