#include "commands/inputs.h"

pd_profile_builder *pd_start_profile_of(const pd_running_job *run, pd_reader *reader,
                                        pd_profile_options options) {
    options.inlines = !run->settings->hides_inlines ||
                      (options.inlines && run->job->inlining == PD_INLINE_DEFAULT);
    options.lines |= run->job->lines;
    pd_profile_sources sources = {reader, run->input, &run->host->files};
    return pd_builder_open(run->cx, sources, run->job, run->settings, options);
}

pd_profile_builder *pd_start_profile(const pd_running_job *run, pd_profile_options options) {
    if (!pd_out_enlarge(run->out, PD_OUT_BLOCK)) return NULL;
    return pd_start_profile_of(run, pd_reader_open(run->cx, &run->input->recording), options);
}

/* NULL if the run was stopped. */
static pd_job_input *open_next(const pd_running_job *run) {
    if (run->input->second) {
        pd_job_input_choose(run->input, run->input->second);
        return run->cx->stopped ? NULL : run->input;
    }
    pd_input next = {0};
    if (!run->host->next_input(run->host->input.context, &next))
        pd_report(run->cx, PD_CODE_NOTHING_TO_COMPARE, pd_at(0), "it cannot be opened");
    pd_job_input *input = run->cx->stopped ? NULL : pd_arena_allocate(run->cx, sizeof *input);
    if (input)
        pd_job_input_open(input, run->cx, &next, pd_string(run->job->entry), PD_ONE_RECORDING);
    return input;
}

pd_profiles pd_collect_inputs(const pd_running_job *run, pd_profile_options options,
                              pd_grouping grouping) {
    static const char *const subjects[PD_SIDES] = {"before", "after"};
    pd_context *cx = run->cx;
    pd_profiles profiles = {0};
    pd_running_job next = *run;
    bool compares = pd_compares(run);
    for (size_t i = 0; i < (compares ? PD_SIDES : 1) && !cx->stopped; i++) {
        /* The reader goes by the status, so a later recording starts with a clean one. */
        pd_status earlier = cx->status;
        if (i) cx->status = PD_COMPLETE;
        if (compares && (i || !cx->subject)) pd_change_subject(cx, subjects[i]);
        if (i && !(next.input = open_next(run))) break;
        pd_profile *profile = pd_profile_collect(pd_start_profile(&next, options), grouping);
        if (profile && PD_APPEND(cx, &profiles, profile) && compares)
            pd_report_missing_symbols(profile);
        if (cx->status == PD_COMPLETE) cx->status = earlier;
    }
    if (cx->stopped) return (pd_profiles){0};
    if (compares) pd_change_subject(cx, NULL);
    return profiles;
}
