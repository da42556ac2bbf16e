/* The commands that write whole stacks: script, folded, pprof and flamegraph. */
#include "commands/inputs.h"
#include "queries/pairing.h"
#include "timeline/producers/timehist.h"
#include "writers/script/forms.h"
#include "writers/script/record_fields.h"

static void run_timehist(const pd_running_job *run) {
    pd_profile_builder *builder = pd_start_profile(
        run, (pd_profile_options){PD_DEPTH_ADDRESS, PD_DETAIL_MODULE, .streams = true});
    if (!builder) return;
    if (run->job->fields.added || run->job->fields.removed || run->settings->fields.count ||
        run->settings->shown_types)
        pd_report(run->cx, PD_CODE_FIELD_NOT_RECORDED, pd_at(0),
                  "timehist has fixed columns, so the choice of fields and records is ignored");
    pd_put_timehist(run->out, builder, run->job);
    pd_builder_finish(builder);
}

void pd_run_script(const pd_running_job *run) {
    const pd_job *job = run->job;
    if (strcmp(job->filter.event, PD_TIMEHIST_EVENT) == 0) {
        run_timehist(run);
        return;
    }
    pd_profile_options options = {job->hides_callchains ? PD_DEPTH_ADDRESS : PD_DEPTH_CHAIN,
                                  PD_DETAIL_ADDRESS,
                                  .streams = true,
                                  .lines = job->fields.added & PD_FIELD_SRCLINE,
                                  .keeps_records = job->fields.added & PD_RECORD_FIELDS,
                                  .keys = run->settings->fields};
    pd_profile_builder *builder = pd_start_profile(run, options);
    if (!builder) return;
    if (job->json)
        pd_put_script_json(run->out, builder, job);
    else
        pd_put_script_text(run->out, builder, job);
    pd_builder_finish(builder);
    pd_report_missing_symbols(&builder->profile);
}

/* False if there are no profiles, or two that cannot be compared. */
static bool pair_if_compared(const pd_running_job *run, const pd_profiles *profiles) {
    if (!profiles->count || !pd_compares(run)) return profiles->count;
    return pd_pair_profiles(PD_AT(profiles, PD_BEFORE), PD_AT(profiles, PD_AFTER), run->job);
}

void pd_run_folded(const pd_running_job *run) {
    pd_profile_options options = {.depth = PD_DEPTH_CHAIN, .detail = PD_DETAIL_NAME};
    pd_profiles profiles =
        pd_collect_inputs(run, options, (pd_grouping){.threads = PD_THREADS_BY_NAME});
    if (!pair_if_compared(run, &profiles)) return;
    const pd_profile *first = PD_AT(&profiles, 0);
    pd_report_event_chosen(run->cx, &first->events, first->shown_event);
    if (profiles.count == 1) pd_report_missing_symbols(first);
    pd_write_folded(run->out, &profiles);
}

void pd_run_pprof(const pd_running_job *run) {
    pd_profile_options options = {
        .depth = PD_DEPTH_CHAIN, .detail = PD_DETAIL_ADDRESS, .lines = true};
    pd_profiles profiles =
        pd_collect_inputs(run, options, (pd_grouping){.threads = PD_THREADS_APART});
    pd_profile *profile = profiles.count ? PD_AT(&profiles, 0) : NULL;
    if (!profile || !pd_profile_group_by_callers(profile)) return;
    pd_write_pprof(run->out, profile, !run->settings->hides_inlines);
    /* This stays out of the comments, since pprof may yet find the names itself. */
    pd_report_missing_symbols(profile);
}

void pd_run_flamegraph(const pd_running_job *run) {
    pd_profile_options options = {PD_DEPTH_CHAIN, PD_DETAIL_FUNCTION, .lines = true,
                                  .adds_produced = true, .checks_stacks = true};
    /* Several recordings have no time in common, so their page has no time axis. */
    bool merges = run->settings->merges;
    pd_grouping grouping = {.threads = PD_THREADS_APART, .by_time = !pd_compares(run) && !merges};
    if (pd_compares(run)) pd_key_list_add(&options.keys, PD_KEY_magnitude);
    pd_profiles profiles = pd_collect_inputs(run, options, grouping);
    if (!pair_if_compared(run, &profiles)) return;
    /* The page lists what an archive holds, but a merge has kept that of its first input alone. */
    static const pd_job_input many;
    const pd_job_input *input = merges && run->host->next_input ? &many : run->input;
    pd_write_flamegraph(run->out, &run->job->filter, run->settings, input, &profiles);
    /* This warning stays out of the data, because the page has its own list of these modules. */
    if (profiles.count == 1) pd_report_missing_symbols(PD_AT(&profiles, 0));
}
