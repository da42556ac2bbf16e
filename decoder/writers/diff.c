/* What changed between two recordings. */
#include "writers/diff.h"

#include "profile/stack_faults.h"
#include "writers/format/problem_list.h"
#include "writers/format/profile_json.h"
#include "writers/report/columns.h"

enum { USUAL_ROWS = 40, WIDEST_MODULE = 32 };

static const char *const trend_names[] = {
    [PD_SAME] = "same", [PD_GREW] = "grew", [PD_SHRANK] = "shrank"};

/* The table of totals has a row for each side, and then one for their ratio. */
enum { RATIO = PD_SIDES };
enum { SAMPLES, WEIGHT, DURATION };

static const pd_comparison *comparison_of(const pd_cell *cell) {
    return cell->context;
}

static uint64_t total_of(const pd_profile *profile, unsigned kind) {
    pd_weight whole = pd_whole_weight(profile);
    if (kind == DURATION) return PD_AT(&profile->recordings, 0).duration;
    return kind == SAMPLES ? whole.samples : pd_weigh(profile, whole);
}

/* Not finite if the earlier total is 0. */
static double ratio_of(const pd_comparison *c, unsigned kind) {
    uint64_t before = total_of(c->sides[PD_BEFORE], kind);
    return before ? (double)total_of(c->sides[PD_AFTER], kind) / (double)before : __builtin_inf();
}

static pd_grouped format_weight(const pd_profile *profile, uint64_t weight) {
    return pd_weighs_time(profile) ? pd_format_duration(weight) : pd_group_digits(weight);
}

static void side_text(pd_cell *cell) {
    static const char *const names[] = {
        [PD_BEFORE] = "Before", [PD_AFTER] = "After", [RATIO] = "Ratio"};
    pd_cell_add(cell, pd_string(names[*(const unsigned *)cell->row]));
}

static void total_text(pd_cell *cell) {
    const pd_comparison *c = comparison_of(cell);
    unsigned side = *(const unsigned *)cell->row, kind = cell->argument;
    if (side == RATIO) {
        if (total_of(c->sides[PD_BEFORE], kind)) pd_cell_format(cell, "%.2f", ratio_of(c, kind));
        return;
    }
    uint64_t total = total_of(c->sides[side], kind);
    pd_grouped text = kind == SAMPLES  ? pd_group_digits(total)
                      : kind == WEIGHT ? format_weight(c->sides[side], total)
                                       : pd_format_duration(total);
    pd_cell_add(cell, pd_string(text.text));
}

/* Wide enough for any row, since none weighs more than its recording. */
static size_t weight_width(const pd_comparison *c) {
    size_t width = sizeof "100.0 ms";
    for (size_t side = 0; side < PD_SIDES; side++) {
        pd_grouped whole = format_weight(c->sides[side], total_of(c->sides[side], WEIGHT));
        if (strlen(whole.text) > width) width = strlen(whole.text);
    }
    return width;
}

static void put_totals(pd_out *out, const pd_comparison *c) {
    pd_bytes earlier = pd_shown_event(c->sides[PD_BEFORE])->name;
    pd_bytes later = pd_shown_event(c->sides[PD_AFTER])->name;
    pd_out_text(out, earlier);
    if (!pd_bytes_equal(earlier, later)) {
        pd_out_string(out, " and ");
        pd_out_text(out, later);
    }
    pd_out_format(out, ": rows are compared by %s %s\n\n", c->by_total ? "total" : "self",
                  c->sides[PD_BEFORE]->weighs_by_samples ? "samples" : "weight");

    static const unsigned rows[] = {PD_BEFORE, PD_AFTER, RATIO};
    pd_result_table table = {c, rows, sizeof *rows, .row_count = PD_COUNT_OF(rows)};
    pd_add_column(&table, (pd_column){"", side_text, .widest = sizeof "Before"});
    pd_add_column(&table,
                  (pd_column){"Total", total_text, .argument = WEIGHT, .width = weight_width(c)});
    pd_add_column(&table, (pd_column){"Samples", total_text, .argument = SAMPLES, .width = 10});
    pd_add_column(&table, (pd_column){"Duration", total_text, .argument = DURATION, .width = 9});
    pd_table_text(out, &table);
    if (c->noise.scale_variance > 0)
        pd_out_format(out,
                      "\nThe scale is %.2f, the ratio in most of the code. Changes are what goes "
                      "beyond it.\n",
                      c->noise.scale);
    else
        pd_out_string(out, "\nThe scale cannot be told, so weights are compared as they are.\n");
}

static const pd_change *change_of(const pd_cell *cell) {
    return cell->row;
}

/* In percent. */
static double share_of(const pd_profile *profile, pd_weight weight) {
    return pd_share(pd_weigh(profile, weight), total_of(profile, WEIGHT));
}

static pd_weight compared_weight(const pd_cell *cell) {
    const pd_change *change = change_of(cell);
    return (comparison_of(cell)->by_total ? change->total : change->self)[cell->argument];
}

static void weight_text(pd_cell *cell) {
    const pd_profile *profile = comparison_of(cell)->sides[cell->argument];
    pd_cell_format(cell, "%s",
                   format_weight(profile, pd_weigh(profile, compared_weight(cell))).text);
}

static void share_text(pd_cell *cell) {
    pd_cell_format(cell, "%.2f%%",
                   share_of(comparison_of(cell)->sides[cell->argument], compared_weight(cell)));
}

static void growth_text(pd_cell *cell) {
    const pd_change *change = change_of(cell);
    if (change->compared[PD_BEFORE].weight <= 0 && change->compared[PD_AFTER].weight > 0)
        pd_cell_format(cell, "new");
    else if (change->compared[PD_AFTER].samples <= 0)
        pd_cell_format(cell, "gone");
    else
        pd_cell_format(cell, "%+.0f%%", pd_growth_of(comparison_of(cell), change));
}

static void trend_text(pd_cell *cell) {
    pd_cell_add(cell, pd_string(trend_names[change_of(cell)->trend]));
}

static void change_json(pd_json *json, const pd_cell *cell) {
    const pd_change *change = change_of(cell);
    const pd_profile *before = comparison_of(cell)->sides[PD_BEFORE];
    const pd_profile *after = comparison_of(cell)->sides[PD_AFTER];
    double earlier = share_of(before, change->self[PD_BEFORE]) / 100;
    double later = share_of(after, change->self[PD_AFTER]) / 100;
    pd_json_real(json, "before", 100 * earlier);
    pd_json_real(json, "after", 100 * later);
    pd_json_real(json, "change", 100 * (later - earlier));
    pd_json_unsigned(json, "before_samples", change->self[PD_BEFORE].samples);
    pd_json_unsigned(json, "after_samples", change->self[PD_AFTER].samples);
    pd_json_bool(
        json, "noise",
        pd_share_is_noise(earlier, total_of(before, SAMPLES), later, total_of(after, SAMPLES)));
    pd_json_unsigned(json, "before_self", pd_weigh(before, change->self[PD_BEFORE]));
    pd_json_unsigned(json, "after_self", pd_weigh(after, change->self[PD_AFTER]));
    pd_json_unsigned(json, "before_total", pd_weigh(before, change->total[PD_BEFORE]));
    pd_json_unsigned(json, "after_total", pd_weigh(after, change->total[PD_AFTER]));
    pd_json_real(json, "growth", pd_growth_of(comparison_of(cell), change));
    pd_json_string(json, "trend", trend_names[change->trend]);
}

static pd_result_table table_of(const pd_diff *diff, size_t rows) {
    const pd_comparison *c = &diff->comparison;
    pd_result_table table = PD_TABLE_OF(c, &c->changes, rows);
    for (unsigned side = 0; side < PD_SIDES; side++) {
        pd_add_column(&table, (pd_column){side == PD_BEFORE ? "Before" : "After", weight_text,
                                          .argument = side, .width = weight_width(c)});
        pd_add_column(&table, (pd_column){"Share", share_text, .argument = side, .width = 7});
    }
    pd_add_column(&table, (pd_column){"Change", growth_text, .width = 7});
    pd_add_column(&table, (pd_column){"Trend", trend_text, .widest = sizeof "shrank"});
    if (diff->has_sort_keys) {
        pd_add_key_columns(&table, &c->query.keys);
    } else {
        pd_add_column(&table, pd_key_column(PD_KEY_module, WIDEST_MODULE));
        pd_add_column(&table, pd_key_column(PD_KEY_function, 0));
        pd_add_column(&table, (pd_column){.json = pd_function_column.json});
    }
    pd_add_column(&table, (pd_column){.json = change_json});
    return table;
}

static void put_json(pd_out *out, const pd_diff *diff, uint32_t rows) {
    const pd_comparison *c = &diff->comparison;
    pd_json json = {.out = out};
    pd_json_object(&json, NULL);
    pd_json_unsigned(&json, "schema", 1);
    pd_json_string(&json, "status", pd_status_name(out->cx->status));
    pd_json_text(&json, "weight", pd_weight_name(c->sides[PD_BEFORE]));
    for (size_t side = 0; side < PD_SIDES; side++) {
        pd_json_object(&json, side == PD_BEFORE ? "before" : "after");
        pd_json_text(&json, "event", pd_shown_event(c->sides[side])->name);
        pd_json_weight(&json, pd_whole_weight(c->sides[side]));
        if (PD_AT(&c->sides[side]->recordings, 0).has_times)
            pd_json_unsigned(&json, "duration_ns", total_of(c->sides[side], DURATION));
        pd_json_end(&json);
    }
    pd_json_real(&json, "ratio", ratio_of(c, WEIGHT));
    pd_json_real(&json, "scale", c->noise.scale);
    pd_json_string(&json, "compared", c->by_total ? "total" : "self");
    if (diff->has_max_growth) pd_json_bool(&json, "regressed", diff->has_regressed);
    if (diff->lacks_stacks) pd_json_string(&json, "no_stacks", PD_STACKS_ADVICE);
    pd_json_unsigned(&json, diff->has_sort_keys ? "row_count" : "function_count", c->changes.count);
    pd_result_table table = table_of(diff, rows ? rows : SIZE_MAX);
    pd_table_json(&json, diff->has_sort_keys ? "rows" : "functions", &table);
    pd_problems_json(&json, out->cx);
    pd_json_end_line(&json);
}

static void put_text(pd_out *out, const pd_diff *diff, uint32_t rows) {
    const pd_comparison *c = &diff->comparison;
    put_totals(out, c);
    if (diff->is_filtered)
        pd_out_string(out, "The totals and shares are of the samples that the filters chose.\n");
    if (diff->lacks_stacks) pd_out_string(out, PD_NO_STACKS_NOTE);
    size_t changed = 0;
    while (changed < c->changes.count && PD_AT(&c->changes, changed).trend != PD_SAME) changed++;
    pd_result_table table = table_of(diff, rows ? rows : pd_clamp(changed, USUAL_ROWS));
    size_t shown = table.row_count;
    if (shown) {
        pd_out_char(out, '\n');
        pd_table_text(out, &table);
    }
    if (!changed || shown < c->changes.count) pd_out_char(out, '\n');
    if (!changed)
        pd_out_format(out, "%s %s changed by more than noise could explain.\n",
                      c->noise.scale_variance > 0 ? "Beyond the scale, no" : "No",
                      diff->has_sort_keys ? "row" : "function");
    if (shown < c->changes.count)
        pd_out_format(out, "%s more%s%s%s\n", pd_group_digits(c->changes.count - shown).text,
                      shown < changed ? "" : ", all within the noise",
                      PD_OPTION("; list them with ", out->cx->option_names.rows));
}

void pd_write_diff(pd_out *out, const pd_job *job, const pd_diff *diff) {
    (job->json ? put_json : put_text)(out, diff, job->rows);
}
