/* The plain report: a row for each function. */
#include "profile/function_totals.h"
#include "writers/format/profile_json.h"
#include "writers/format/text.h"
#include "writers/report/forms.h"

enum { TEXT_ROWS = 40 };

static void put_json_row(const pd_profile *profile, const pd_function_totals *totals, pd_json *json,
                         const pd_function_total *row) {
    const pd_function *function = &PD_AT(&profile->functions, row->function);
    pd_json_object(json, NULL);
    pd_json_text(json, "name", function->name);
    pd_json_module(json, pd_module_of_function(profile, row->function));
    pd_json_self_and_total(json, profile, row->self, row->total);
    if (!function->named) {
        pd_json_array(json, "hottest");
        for (size_t i = 0; i < row->hottest_count; i++) {
            pd_json_object(json, NULL);
            pd_json_hex(json, "offset", PD_AT(&profile->locations, row->hottest[i]).position);
            pd_json_weight(json, PD_AT(&totals->self_of_location, row->hottest[i]));
            pd_json_end(json);
        }
        pd_json_end(json);
    }
    pd_json_end(json);
}

static void put_json(const pd_reporting *r, const pd_function_totals *totals, size_t count) {
    pd_json json = pd_begin_report_json(r);
    pd_json_unsigned(&json, "function_count", totals->functions.count);
    pd_json_array(&json, "functions");
    for (size_t i = 0; i < count; i++)
        put_json_row(r->profile, totals, &json, &PD_AT(&totals->functions, i));
    pd_json_end(&json);
    pd_end_report_json(&json);
}

static void put_text_row(const pd_reporting *r, const pd_function_total *row, size_t width) {
    pd_put_weight_cells(r, row->self, row->total);
    pd_out_padded(r->out, pd_module_of_function(r->profile, row->function)->short_name, width);
    pd_out_string(r->out, "  ");
    pd_out_text(r->out, PD_AT(&r->profile->functions, row->function).name);
    for (size_t i = 0; i < row->hottest_count; i++) {
        pd_out_string(r->out, i ? ", 0x" : "  hottest at 0x");
        pd_out_hex(r->out, PD_AT(&r->profile->locations, row->hottest[i]).position);
    }
    pd_out_char(r->out, '\n');
}

static void put_text(const pd_reporting *r, const pd_function_totals *totals, size_t count) {
    if (!pd_put_report_title(r)) return;
    size_t width = strlen("Module");
    for (size_t i = 0; i < count; i++) {
        const pd_module *module =
            pd_module_of_function(r->profile, PD_AT(&totals->functions, i).function);
        width = pd_clamp(pd_max(width, module->short_name.size), PD_WIDEST_COLUMN);
    }
    pd_put_weight_headings(r);
    pd_out_format(r->out, "%-*s  Function\n", (int)width, "Module");
    for (size_t i = 0; i < count; i++) put_text_row(r, &PD_AT(&totals->functions, i), width);
    pd_put_rows_left_out(r, totals->functions.count - count);
}

static int by_weights(const void *a, const void *b, void *context) {
    const pd_function_total *x = a, *y = b;
    return pd_order_by_weights(context, x->self, x->total, y->self, y->total);
}

void pd_report_hottest_functions(const pd_reporting *r) {
    pd_function_totals totals;
    if (!pd_total_functions(r->profile, &totals) ||
        !PD_SORT(r->out->cx, &totals.functions, by_weights, (void *)r))
        return;
    while (!pd_shows_totals(r) && totals.functions.count &&
           !PD_LAST(&totals.functions).self.samples)
        PD_TRUNCATE(&totals.functions, totals.functions.count - 1);
    (r->job->json ? put_json : put_text)(r, &totals,
                                         pd_rows_to_list(r, totals.functions.count, TEXT_ROWS));
}
