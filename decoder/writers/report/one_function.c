/* report --function: who calls it, whom it calls, and where its time goes. */
#include <inttypes.h>

#include "profile/function_named.h"
#include "profile/neighbours.h"
#include "writers/format/profile_json.h"
#include "writers/format/text.h"
#include "writers/report/forms.h"

enum { TEXT_ROWS = 10 };

static void put_json_calls(const pd_reporting *r, pd_json *json, const char *key,
                           const pd_neighbour_list *list) {
    pd_json_array(json, key);
    for (size_t i = 0; i < pd_rows_to_list(r, list->count, TEXT_ROWS); i++) {
        const pd_neighbour *call = &PD_AT(list, i);
        pd_json_object(json, NULL);
        pd_json_text(json, "name", pd_function_of(r->profile, call->line)->name);
        pd_json_module(json, pd_module_of_function(r->profile, call->line.function));
        pd_json_unsigned(json, "total", pd_weigh(r->profile, call->total));
        pd_json_unsigned(json, "total_samples", call->total.samples);
        pd_json_end(json);
    }
    pd_json_end(json);
}

static void put_json(const pd_reporting *r, const pd_function_total *chosen,
                     const pd_neighbours *found) {
    const pd_profile *profile = r->profile;
    pd_json json = pd_begin_report_json(r);
    pd_json_text(&json, "name", PD_AT(&profile->functions, chosen->function).name);
    pd_json_module(&json, pd_module_of_function(profile, chosen->function));
    pd_json_self_and_total(&json, profile, chosen->self, chosen->total);
    put_json_calls(r, &json, "callers", &found->callers);
    put_json_calls(r, &json, "callees", &found->callees);
    pd_json_array(&json, "lines");
    for (size_t i = 0; i < pd_rows_to_list(r, found->places.count, TEXT_ROWS); i++) {
        const pd_neighbour *place = &PD_AT(&found->places, i);
        pd_json_object(&json, NULL);
        if (place->line.number) {
            pd_json_text(&json, "file", pd_file_of(profile, place->line));
            pd_json_unsigned(&json, "line", place->line.number);
        } else {
            pd_json_hex(&json, "offset", place->position);
        }
        pd_json_self_and_total(&json, profile, place->self, place->total);
        pd_json_end(&json);
    }
    pd_json_end(&json);
    pd_end_report_json(&json);
}

static void put_share(const pd_reporting *r, pd_weight weight) {
    pd_out_format(
        r->out, "%6.2f%%  ",
        pd_share(pd_weigh(r->profile, weight), pd_weigh(r->profile, pd_whole_weight(r->profile))));
}

static void put_function(const pd_reporting *r, uint32_t function) {
    pd_out_text(r->out, PD_AT(&r->profile->functions, function).name);
    pd_out_string(r->out, "  (");
    pd_out_text(r->out, pd_module_of_function(r->profile, function)->short_name);
    pd_out_string(r->out, ")\n");
}

static void put_text_calls(const pd_reporting *r, const char *heading,
                           const pd_neighbour_list *list) {
    size_t count = pd_rows_to_list(r, list->count, TEXT_ROWS);
    if (count) pd_out_format(r->out, "\n%7s  %s\n", "Total", heading);
    for (size_t i = 0; i < count; i++) {
        put_share(r, PD_AT(list, i).total);
        put_function(r, PD_AT(list, i).line.function);
    }
    pd_put_rows_left_out(r, list->count - count);
}

static void put_text_places(const pd_reporting *r, const pd_function *function,
                            const pd_neighbour_list *list) {
    size_t count = pd_rows_to_list(r, list->count, TEXT_ROWS);
    pd_out_format(r->out, "\n%7s  %7s  Hottest %s\n", "Self", "Total",
                  PD_AT(list, 0).line.number ? "lines" : "offsets");
    for (size_t i = 0; i < count; i++) {
        const pd_neighbour *place = &PD_AT(list, i);
        put_share(r, place->self);
        put_share(r, place->total);
        if (place->line.number) {
            pd_out_text(r->out, pd_file_of(r->profile, place->line));
            pd_out_format(r->out, ":%" PRIu32, place->line.number);
        } else {
            pd_out_format(r->out, "0x%" PRIx64, place->position);
            if (function->named && !function->is_only_inlined && place->position >= function->start)
                pd_out_format(r->out, "  (+0x%" PRIx64 ")", place->position - function->start);
        }
        pd_out_char(r->out, '\n');
    }
    pd_put_rows_left_out(r, list->count - count);
}

static void put_text(const pd_reporting *r, const pd_function_total *chosen,
                     const pd_neighbours *found) {
    if (!pd_put_report_title(r)) return;
    pd_put_weight_headings(r);
    pd_out_string(r->out, "Function\n");
    pd_put_weight_cells(r, chosen->self, chosen->total);
    put_function(r, chosen->function);
    put_text_calls(r, "Callers", &found->callers);
    put_text_calls(r, "Callees", &found->callees);
    put_text_places(r, &PD_AT(&r->profile->functions, chosen->function), &found->places);
}

void pd_report_one_function(const pd_reporting *r) {
    pd_function_totals totals;
    pd_neighbours found;
    if (!pd_total_functions(r->profile, &totals)) return;
    const pd_function_total *chosen =
        pd_function_named(r->profile, &totals, pd_string(r->job->function));
    if (chosen && pd_find_neighbours(r->profile, chosen->function, &found))
        (r->job->json ? put_json : put_text)(r, chosen, &found);
}
