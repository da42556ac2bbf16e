/* diff: what changed between two recordings, and whether anything grew too much. */
#include "writers/diff.h"

#include "base/message_list.h"
#include "commands/inputs.h"
#include "profile/add.h"
#include "queries/pairing.h"
#include "writers/format/keys.h"

static void list_row(pd_message_list *list, const pd_comparison *c, const pd_change *change) {
    const pd_profile *both = c->query.profile;
    pd_buffer name = {0};
    for (size_t i = 0; i < c->query.keys.count; i++) {
        uint8_t key = PD_AT(&c->query.keys, i);
        if (i) PD_IGNORE(pd_buffer_add(both->cx, &name, pd_string(" ")));
        pd_add_key_text(&name, both, key, pd_key_of_group(&c->query, &change->group, key));
    }
    if (change->compared[PD_BEFORE].weight > 0)
        pd_list_add(list, "%.*s (+%.1f%%)", PD_TEXT(pd_buffer_bytes(&name)),
                    pd_growth_of(c, change));
    else
        pd_list_add(list, "%.*s (new)", PD_TEXT(pd_buffer_bytes(&name)));
    PD_VECTOR_RELEASE(both->cx, &name);
}

/* Reports what grew by more than `most` percent. False if nothing did. */
static bool report_regression(const pd_comparison *c, double most) {
    pd_message_list grown = {0};
    double whole = pd_whole_growth(c);
    if (whole > most) pd_list_add(&grown, "the total (+%.1f%%)", whole);
    for (size_t i = 0; i < c->changes.count && PD_AT(&c->changes, i).trend == PD_GREW; i++)
        if (pd_growth_of(c, &PD_AT(&c->changes, i)) > most)
            list_row(&grown, c, &PD_AT(&c->changes, i));
    if (!grown.length) return false;
    pd_report(c->query.profile->cx, PD_CODE_REGRESSED, pd_at(0), "grew by more than %g%%: %s", most,
              pd_list_text(&grown));
    return true;
}

/* The scale is found from the functions, so they are named whatever the keys are. */
static pd_profiles collect(const pd_running_job *run) {
    pd_key_needs needs = pd_needs_of(&run->settings->sort);
    pd_profile_options options = {PD_DEPTH_ADDRESS_AND_CHAIN,
                                  PD_DETAIL_FUNCTION,
                                  .inlines = needs.lines,
                                  .lines = needs.lines,
                                  .checks_stacks = run->job->children == PD_CHILDREN_FIRST,
                                  .keys = run->settings->sort};
    pd_key_list_add(&options.keys, PD_KEY_magnitude);
    pd_grouping grouping = {.threads = needs.threads ? PD_THREADS_APART : PD_THREADS_TOGETHER};
    return pd_collect_inputs(run, options, grouping);
}

/* Waits all end in the scheduler, so only their totals tell them apart. */
static bool compares_totals(const pd_job *job, const pd_profile *profile) {
    if (job->children == PD_CHILDREN_DEFAULT) return pd_shown_event(profile)->measures_spans;
    return job->children == PD_CHILDREN_FIRST;
}

static bool lacks_stacks(const pd_profile *profile) {
    return PD_AT(&profile->recordings, 0).lacks_stacks;
}

void pd_run_diff(const pd_running_job *run) {
    const pd_job *job = run->job;
    const pd_settings *settings = run->settings;
    if (!pd_compares(run)) {
        pd_report(run->cx, PD_CODE_NOTHING_TO_COMPARE, pd_at(0),
                  "diff needs two recordings, or one archive that holds exactly two");
        return;
    }
    pd_profiles sides = collect(run);
    if (!sides.count) return;
    pd_profile *before = PD_AT(&sides, PD_BEFORE), *after = PD_AT(&sides, PD_AFTER);
    pd_profile_sum both = {.profile.cx = run->cx};
    if (!pd_pair_profiles(before, after, job) || !pd_profile_add(&both, before) ||
        !pd_profile_add(&both, after))
        return;
    pd_report_event_chosen(run->cx, &before->events, before->shown_event);

    pd_key_list keys = settings->sort.count ? settings->sort : (pd_key_list){{PD_KEY_function}, 1};
    bool by_total = compares_totals(job, before);
    pd_diff diff = {{{&both.profile, keys, .hides_inlines = settings->hides_inlines},
                     {before, after},
                     .by_total = by_total},
                    .has_sort_keys = settings->sort.count,
                    .is_filtered = pd_narrows_event(&job->filter) || settings->conditions.count,
                    .lacks_stacks = by_total && (lacks_stacks(before) || lacks_stacks(after)),
                    .has_max_growth = settings->has_max_growth};
    if (!pd_find_changes(&diff.comparison)) return;
    diff.has_regressed =
        diff.has_max_growth && report_regression(&diff.comparison, settings->max_growth);
    pd_write_diff(run->out, job, &diff);
}
