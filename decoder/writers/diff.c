/* diff: the functions whose share of the samples changed between two recordings. */
#include "profile/changes.h"
#include "writers/format/problem_list.h"
#include "writers/format/profile_json.h"
#include "writers/format/text.h"
#include "writers/inputs.h"

enum { TEXT_ROWS = 40, WIDEST_MODULE = 32 };

static const char *const sides[] = {"before", "after"};

static pd_bytes event_name(const pd_profile *profile) {
    return pd_shown_event(profile) ? pd_shown_event(profile)->name : pd_string("");
}

static void put_json_row(pd_json *json, const pd_change *change) {
    pd_json_object(json, NULL);
    pd_json_text(json, "name", change->name);
    pd_json_text(json, "module", change->module->image.path);
    pd_json_real(json, "before", 100 * change->share[PD_BEFORE]);
    pd_json_real(json, "after", 100 * change->share[PD_AFTER]);
    pd_json_real(json, "change", 100 * (change->share[PD_AFTER] - change->share[PD_BEFORE]));
    pd_json_unsigned(json, "before_samples", change->self[PD_BEFORE].samples);
    pd_json_unsigned(json, "after_samples", change->self[PD_AFTER].samples);
    pd_json_bool(json, "noise", change->is_noise);
    pd_json_end(json);
}

static void put_json(pd_out *out, const pd_inputs *inputs, const pd_changes *changes,
                     size_t count) {
    pd_json json = {.out = out};
    pd_json_object(&json, NULL);
    pd_json_unsigned(&json, "schema", 1);
    pd_json_string(&json, "status", pd_status_name(out->cx->status));
    pd_json_string(&json, "weight", pd_weight_name(inputs->profiles[PD_BEFORE]));
    for (size_t side = 0; side < 2; side++) {
        pd_json_object(&json, sides[side]);
        pd_json_text(&json, "event", event_name(inputs->profiles[side]));
        pd_json_weight(&json, pd_whole_weight(inputs->profiles[side]));
        pd_json_end(&json);
    }
    pd_json_unsigned(&json, "function_count", changes->count);
    pd_json_array(&json, "functions");
    for (size_t i = 0; i < count; i++) put_json_row(&json, &PD_AT(changes, i));
    pd_json_end(&json);
    pd_problems_json(&json, out->cx);
    pd_json_end_line(&json);
}

static void put_table(pd_out *out, const pd_changes *changes, size_t count) {
    size_t width = strlen("Module");
    for (size_t i = 0; i < count; i++)
        width = pd_clamp(pd_max(width, PD_AT(changes, i).module->short_name.size), WIDEST_MODULE);
    pd_out_format(out, "\n%7s  %7s  %7s   %-*s  Function\n", "Before", "After", "Change",
                  (int)width, "Module");
    for (size_t i = 0; i < count; i++) {
        const pd_change *change = &PD_AT(changes, i);
        double before = 100 * change->share[PD_BEFORE], after = 100 * change->share[PD_AFTER];
        pd_out_format(out, "%6.2f%%  %6.2f%%  %+7.2f%c  ", before, after, after - before,
                      change->is_noise ? '~' : ' ');
        pd_out_padded(out, change->module->short_name, width);
        pd_out_string(out, "  ");
        pd_out_text(out, change->name);
        pd_out_char(out, '\n');
    }
}

static void put_text(pd_out *out, const pd_inputs *inputs, const pd_changes *changes,
                     uint32_t rows) {
    for (size_t side = 0; side < 2; side++) {
        pd_weight whole = pd_whole_weight(inputs->profiles[side]);
        pd_out_format(out, "%-7s %s samples, period %s  ", side ? "After" : "Before",
                      pd_group_digits(whole.samples).text, pd_group_digits(whole.period).text);
        pd_out_text(out, event_name(inputs->profiles[side]));
        pd_out_char(out, '\n');
    }
    size_t real = 0;
    while (real < changes->count && !PD_AT(changes, real).is_noise) real++;
    size_t count = pd_clamp(rows ? rows : pd_min(real, TEXT_ROWS), changes->count);
    if (count) put_table(out, changes, count);
    pd_out_char(out, '\n');
    if (!real) pd_out_string(out, "No share changed by more than sampling noise could explain.\n");
    if (count > real)
        pd_out_string(out, "Sampling noise could explain a change that is marked ~.\n");
    if (count < changes->count)
        pd_out_format(out, "%s more%s%s%s\n", pd_group_digits(changes->count - count).text,
                      count < real ? "" : ", all within the noise",
                      PD_OPTION("; list them with ", out->cx->option_names.rows));
}

void pd_run_diff(const pd_running_job *run) {
    if (!pd_has_two_inputs(run)) {
        pd_report(run->cx, PD_CODE_NOTHING_TO_COMPARE, pd_at(0),
                  "diff needs two recordings, or one archive that holds exactly two");
        return;
    }
    pd_profile_options options = {PD_DEPTH_ADDRESS, PD_DETAIL_FUNCTION, .shows_no_stacks = true};
    pd_inputs inputs;
    pd_changes changes;
    if (!pd_collect_inputs(run, options, (pd_grouping){.threads = PD_THREADS_TOGETHER}, &inputs) ||
        !pd_find_changes(inputs.profiles, &changes))
        return;
    const pd_profile *before = inputs.profiles[PD_BEFORE];
    pd_report_event_chosen(run->cx, &before->events, before->busiest_event);
    if (run->job->json)
        put_json(run->out, &inputs, &changes,
                 pd_clamp(run->job->rows ? run->job->rows : UINT32_MAX, changes.count));
    else
        put_text(run->out, &inputs, &changes, run->job->rows);
}
