/* report: where the weight of one event lies. */
#include "writers/report/report.h"

#include "commands/inputs.h"
#include "queries/function_named.h"

static pd_answer ask(pd_query query, bool by_total) {
    pd_answer answer = {query, pd_group_by(&query)};
    pd_sort_by_weight(&query, &answer.groups, by_total);
    return answer;
}

static int by_name(const void *a, const void *b, void *profile) {
    const pd_group *x = a, *y = b;
    int order = pd_bytes_order(pd_function_of(profile, x->line)->name,
                               pd_function_of(profile, y->line)->name);
    return order ? order : pd_order(x->value, y->value);
}

static pd_answer ask_for_functions(pd_profile *profile, bool by_total) {
    pd_answer answer = {.query = {profile, .keys = {{PD_KEY_function}, 1}}};
    answer.groups = pd_group_by(&answer.query);
    PD_IGNORE(PD_SORT(profile->cx, &answer.groups, by_name, profile));
    pd_sort_by_weight(&answer.query, &answer.groups, by_total);
    return answer;
}

static void report_one_function(pd_out *out, pd_report_options options, pd_profile *profile) {
    pd_function_report found = {.function = ask_for_functions(profile, false)};
    pd_groups *all = &found.function.groups;
    const pd_group *chosen = pd_function_named(profile, all, pd_string(options.job->function));
    if (!chosen) return;
    PD_AT(all, 0) = *chosen;
    PD_TRUNCATE(all, 1);
    pd_query query = found.function.query;
    query.function = PD_AT(all, 0).line.function;
    query.frames = PD_CALLERS_OF;
    found.callers = ask(query, false);
    query.frames = PD_CALLEES_OF;
    found.callees = ask(query, false);
    query.frames = PD_FRAMES_OF;
    query.keys = (pd_key_list){{PD_KEY_known_line, PD_KEY_lineless_place}, 2};
    found.places = ask(query, false);
    if (!out->cx->stopped) pd_write_one_function(out, options, &found);
}

static bool has_nameless_samples(const pd_answer *functions) {
    for (size_t i = 0; i < functions->groups.count; i++) {
        const pd_group *group = &PD_AT(&functions->groups, i);
        if (group->self.samples && !pd_function_of(functions->query.profile, group->line)->named)
            return true;
    }
    return false;
}

/* A sample may weigh nothing, so the other groups need not be the last. */
static void keep_groups_with_own_samples(pd_groups *groups) {
    size_t kept = 0;
    for (size_t i = 0; i < groups->count; i++)
        if (PD_AT(groups, i).self.samples) PD_AT(groups, kept++) = PD_AT(groups, i);
    PD_TRUNCATE(groups, kept);
}

static void report_rows(pd_out *out, pd_report_options options, pd_query query) {
    const pd_job *job = options.job;
    bool by_total = job->children == PD_CHILDREN_FIRST;
    pd_answer rows =
        query.keys.count ? ask(query, by_total) : ask_for_functions(query.profile, by_total);
    if (job->children == PD_CHILDREN_NONE) keep_groups_with_own_samples(&rows.groups);
    pd_answer places = {
        .query = {query.profile, {{PD_KEY_location}, 1}, .frames = PD_INNERMOST_FRAME}};
    if (!query.keys.count && has_nameless_samples(&rows))
        places.groups = pd_heaviest_groups(&places.query);
    if (out->cx->stopped) return;
    if (query.keys.count)
        pd_write_sorted_rows(out, options, &rows);
    else
        pd_write_functions(out, options, &rows, &places);
}

/* Collects no more than the form needs. Without keys, it is about functions and their places. */
void pd_run_report(const pd_running_job *run) {
    const pd_job *job = run->job;
    pd_key_list keys = job->function[0] ? (pd_key_list){0} : run->settings->sort;
    pd_key_needs needs = pd_needs_of(&keys);
    bool has_stacks = !keys.count || needs.frames;
    pd_profile_options options = {has_stacks ? PD_DEPTH_ADDRESS_AND_CHAIN : PD_DEPTH_ADDRESS,
                                  !keys.count   ? PD_DETAIL_ADDRESS
                                  : needs.names ? PD_DETAIL_FUNCTION
                                                : PD_DETAIL_MODULE,
                                  .inlines = needs.lines,
                                  .lines = needs.lines || job->function[0],
                                  .checks_stacks = has_stacks && job->children != PD_CHILDREN_NONE,
                                  .keys = keys};
    pd_grouping grouping = {.threads = needs.threads ? PD_THREADS_APART : PD_THREADS_TOGETHER};
    pd_profiles profiles = pd_collect_inputs(run, options, grouping);
    pd_profile *profile = profiles.count ? PD_AT(&profiles, 0) : NULL;
    if (!profile || !pd_profile_group_by_callers(profile)) return;
    pd_report_event_chosen(run->cx, &profile->events, profile->shown_event);
    if (!keys.count || needs.names) pd_report_missing_symbols(profile);

    pd_report_options shown = {job,
                               pd_narrows_event(&job->filter) || run->settings->conditions.count,
                               options.checks_stacks && PD_LAST(&profile->recordings).lacks_stacks};
    if (job->function[0])
        report_one_function(run->out, shown, profile);
    else
        report_rows(run->out, shown,
                    (pd_query){profile, keys, .hides_inlines = run->settings->hides_inlines});
}
