/* summary: one screen about the recording. */
#include "commands/inputs.h"
#include "writers/format/problem_list.h"
#include "writers/summary/activity.h"
#include "writers/summary/busiest.h"
#include "writers/summary/contents.h"
#include "writers/summary/details.h"
#include "writers/summary/longest.h"
#include "writers/summary/overview.h"
#include "writers/summary/verdict.h"

/* `builder` is NULL if the run was stopped, and `reader` if there was no memory even for that. */
static void write_summary(const pd_running_job *run, const pd_reader *reader,
                          const pd_profile_builder *builder, const pd_busiest *busiest) {
    const pd_recording *recording = reader ? pd_reader_recording(reader) : NULL;
    const pd_event_counts *counts =
        builder ? &(pd_event_counts){&builder->timeline.queueing.counters, &builder->stat,
                                     pd_reader_tally(reader)->samples}
                : NULL;
    const pd_images *images =
        builder && run->job->verbose ? &builder->timeline.processes.images : NULL;
    if (reader) pd_report_capped_totals(run->cx, recording, counts);
    if (run->job->json) {
        pd_json json = {.out = run->out};
        pd_verdict_json(&json, run->cx, reader, counts);
        if (reader) pd_overview_json(&json, reader);
        if (builder) pd_busiest_json(&json, busiest);
        if (builder) pd_longest_json(&json, &builder->timeline);
        if (builder) pd_activity_json(&json, &builder->profile, recording);
        if (images) pd_details_json(&json, recording, images);
        pd_contents_json(&json, run->input);
        pd_json_end_line(&json);
        return;
    }
    pd_verdict_line(run->out, run->job->input_name, reader);
    if (reader) pd_overview_text(run->out, reader);
    if (builder) pd_activity_text(run->out, &builder->profile, recording, &run->job->filter);
    if (reader) pd_event_table_text(run->out, recording, counts);
    if (builder) pd_busiest_text(run->out, busiest, pd_longest_text(run->out, &builder->timeline));
    if (images) pd_details_text(run->out, recording, images);
    pd_contents_text(run->out, run->input);
    pd_problems_text(run->out, run->cx);
}

static pd_groups heaviest_by(pd_profile *profile, uint8_t key) {
    return pd_heaviest_groups(&(pd_query){profile, {{key}, 1}, .frames = PD_INNERMOST_FRAME});
}

void pd_run_summary(const pd_running_job *run) {
    pd_reader *reader = pd_reader_open(run->cx, &run->input->recording);
    /* With no symbols at all, no frame has a name and unwinding ends at once. simpleperf's
     * recordings bring their own. */
    bool has_symbols = pd_has_symbol_files(&run->host->files, run->input) ||
                       (reader && pd_reader_recording(reader)->writer == PD_WRITER_SIMPLEPERF);
    pd_profile_options options = {
        PD_DEPTH_ADDRESS_AND_CHAIN, has_symbols ? PD_DETAIL_FUNCTION : PD_DETAIL_MODULE,
        .lists_longest = true,      .skips_unwinding = !has_symbols,
        .shows_no_stacks = true,    .checks_stacks = true};
    pd_profile_builder *builder = pd_start_profile_of(run, reader, options);
    pd_busiest busiest = {.profile =
                              pd_profile_collect(builder, (pd_grouping){.threads = PD_THREADS_APART,
                                                                        .counts_activity = true})};
    if (busiest.profile) {
        busiest.missing = pd_find_symbol_gaps(busiest.profile);
        busiest.threads = heaviest_by(&builder->profile, PD_KEY_named_thread);
        busiest.modules = heaviest_by(&builder->profile, PD_KEY_module);
        if (!run->job->json) busiest.names = heaviest_by(&builder->profile, PD_KEY_thread);
    }
    bool is_whole = busiest.profile && !run->cx->stopped;
    if (reader) (void)pd_next(reader); /* closes the tally, if the run was stopped */
    write_summary(run, reader, is_whole ? builder : NULL, &busiest);
}
