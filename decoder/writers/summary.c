/* summary: one screen about the recording. */
#include "writers/format/problem_list.h"
#include "writers/summary/activity.h"
#include "writers/summary/busiest.h"
#include "writers/summary/contents.h"
#include "writers/summary/details.h"
#include "writers/summary/overview.h"
#include "writers/summary/verdict.h"

void pd_run_summary(const pd_running_job *run) {
    pd_reader *reader = pd_reader_open(run->cx, &run->input->recording);
    /* With no symbols at all, no frame has a name and unwinding ends at once. simpleperf's
     * recordings bring their own. */
    bool has_symbols = pd_has_symbol_files(&run->host->files, run->input) ||
                       (reader && pd_reader_recording(reader)->writer == PD_WRITER_SIMPLEPERF);
    pd_profile_options options = {
        PD_DEPTH_ADDRESS_AND_CHAIN,      has_symbols ? PD_DETAIL_FUNCTION : PD_DETAIL_MODULE,
        .skips_unwinding = !has_symbols, .shows_no_stacks = true,
        .checks_stacks = true,           .input = run->input};
    pd_profile_builder *builder =
        pd_builder_open(run->cx, reader, &run->job->filter, &run->host->files, options);
    if (builder) builder->profile.weighs_by_samples = run->job->weigh_by_samples;
    pd_profile *profile = pd_profile_collect(
        builder, (pd_grouping){.threads = PD_THREADS_APART, .counts_activity = true});
    pd_busiest busiest;
    if (profile && !pd_busiest_find(&busiest, profile)) profile = NULL;
    if (reader) (void)pd_next(reader); /* closes the tally, if the run was stopped */
    if (reader) pd_report_capped_totals(run->cx, pd_reader_recording(reader), profile);
    if (run->job->json) {
        pd_json json = {.out = run->out};
        pd_verdict_json(&json, run->cx, reader, profile);
        if (reader) pd_overview_json(&json, reader);
        if (profile) pd_busiest_json(&json, &busiest);
        if (profile) pd_activity_json(&json, profile);
        if (profile && run->job->verbose) pd_details_json(&json, profile);
        pd_contents_json(&json, run->input);
        pd_json_end_line(&json);
        return;
    }
    pd_verdict_line(run, reader);
    if (reader) pd_overview_text(run->out, reader);
    if (profile) pd_activity_text(run->out, profile, &run->job->filter);
    if (reader) pd_event_table_text(run->out, pd_reader_recording(reader), profile);
    if (profile) pd_busiest_text(run->out, &busiest);
    if (profile && run->job->verbose) pd_details_text(run->out, profile);
    pd_contents_text(run->out, run->input);
    pd_problems_text(run->out, run->cx);
}
