/* The functions whose share of the samples changed between two recordings. */
#include "writers/format/problem_list.h"
#include "writers/format/profile_json.h"
#include "writers/format/table.h"
#include "writers/writers.h"

enum { USUAL_ROWS = 40, WIDEST_MODULE = 32 };

static void share_text(pd_cell *cell) {
    pd_cell_format(cell, "%.2f%%", 100 * ((const pd_change *)cell->row)->share[cell->argument]);
}

static void change_text(pd_cell *cell) {
    const pd_change *change = cell->row;
    pd_cell_format(cell, "%+.2f%c", 100 * change->share[PD_AFTER] - 100 * change->share[PD_BEFORE],
                   change->is_noise ? '~' : ' ');
}

static void module_text(pd_cell *cell) {
    pd_cell_add(cell, ((const pd_change *)cell->row)->module->short_name);
}

static void name_text(pd_cell *cell) {
    pd_cell_add(cell, ((const pd_change *)cell->row)->name);
}

static void change_json(pd_json *json, const pd_cell *cell) {
    const pd_change *change = cell->row;
    pd_json_text(json, "name", change->name);
    pd_json_text(json, "module", change->module->image.path);
    pd_json_real(json, "before", 100 * change->share[PD_BEFORE]);
    pd_json_real(json, "after", 100 * change->share[PD_AFTER]);
    pd_json_real(json, "change", 100 * (change->share[PD_AFTER] - change->share[PD_BEFORE]));
    pd_json_unsigned(json, "before_samples", change->self[PD_BEFORE].samples);
    pd_json_unsigned(json, "after_samples", change->self[PD_AFTER].samples);
    pd_json_bool(json, "noise", change->is_noise);
}

static pd_result_table table_of(const pd_changes *changes, size_t rows) {
    pd_result_table table = PD_TABLE_OF(NULL, changes, rows);
    pd_add_column(&table, (pd_column){"Before", share_text, .argument = PD_BEFORE, .width = 7});
    pd_add_column(&table, (pd_column){"After", share_text, .argument = PD_AFTER, .width = 7});
    pd_add_column(&table, (pd_column){"Change ", change_text, .width = 8});
    pd_add_column(&table, (pd_column){"Module", module_text, .widest = WIDEST_MODULE});
    pd_add_column(&table, (pd_column){"Function", name_text, .json = change_json});
    return table;
}

static pd_bytes event_name(const pd_profile *profile) {
    return pd_shown_event(profile) ? pd_shown_event(profile)->name : pd_string("");
}

static void put_json(pd_out *out, const pd_profiles *sides, const pd_changes *changes,
                     uint32_t rows) {
    pd_json json = {.out = out};
    pd_json_object(&json, NULL);
    pd_json_unsigned(&json, "schema", 1);
    pd_json_string(&json, "status", pd_status_name(out->cx->status));
    pd_json_string(&json, "weight", pd_weight_name(PD_AT(sides, PD_BEFORE)));
    for (size_t side = 0; side < PD_SIDES; side++) {
        pd_json_object(&json, side == PD_BEFORE ? "before" : "after");
        pd_json_text(&json, "event", event_name(PD_AT(sides, side)));
        pd_json_weight(&json, pd_whole_weight(PD_AT(sides, side)));
        pd_json_end(&json);
    }
    pd_json_unsigned(&json, "function_count", changes->count);
    pd_result_table table = table_of(changes, rows ? rows : SIZE_MAX);
    pd_table_json(&json, "functions", &table);
    pd_problems_json(&json, out->cx);
    pd_json_end_line(&json);
}

static void put_text(pd_out *out, const pd_profiles *sides, const pd_changes *changes,
                     uint32_t rows) {
    for (size_t side = 0; side < PD_SIDES; side++) {
        pd_weight whole = pd_whole_weight(PD_AT(sides, side));
        pd_out_format(out, "%-7s %s samples, period %s  ", side == PD_BEFORE ? "Before" : "After",
                      pd_group_digits(whole.samples).text, pd_group_digits(whole.period).text);
        pd_out_text(out, event_name(PD_AT(sides, side)));
        pd_out_char(out, '\n');
    }
    size_t real = 0;
    while (real < changes->count && !PD_AT(changes, real).is_noise) real++;
    pd_result_table table = table_of(changes, rows ? rows : (size_t)pd_min(real, USUAL_ROWS));
    size_t count = table.row_count;
    if (count) {
        pd_out_char(out, '\n');
        pd_table_text(out, &table);
    }
    pd_out_char(out, '\n');
    if (!real) pd_out_string(out, "No share changed by more than sampling noise could explain.\n");
    if (count > real)
        pd_out_string(out, "Sampling noise could explain a change that is marked ~.\n");
    if (count < changes->count)
        pd_out_format(out, "%s more%s%s%s\n", pd_group_digits(changes->count - count).text,
                      count < real ? "" : ", all within the noise",
                      PD_OPTION("; list them with ", out->cx->option_names.rows));
}

void pd_write_diff(pd_out *out, const pd_job *job, const pd_profiles *sides,
                   const pd_changes *changes) {
    (job->json ? put_json : put_text)(out, sides, changes, job->rows);
}
