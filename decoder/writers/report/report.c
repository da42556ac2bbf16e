#include "writers/report/report.h"

#include <inttypes.h>

#include "profile/stack_faults.h"
#include "writers/format/problem_list.h"
#include "writers/format/profile_json.h"
#include "writers/report/columns.h"

enum { USUAL_ROWS = 40, USUAL_ROWS_OF_FUNCTION = 10, HOTTEST_PLACES = 3 };
enum { WIDEST_MODULE = 32 };

struct report {
    pd_out *out;
    pd_json json;
    const pd_job *job;
    bool shows_times; /* because the event measures spans */
};

/* Writes what comes before the tables. */
static void begin(struct report *r, pd_out *out, pd_report_options options,
                  const pd_profile *profile) {
    const pd_profile_event *event = pd_shown_event(profile);
    *r = (struct report){out, {.out = out}, options.job, event && event->measures_spans};
    if (r->job->json) {
        pd_json_object(&r->json, NULL);
        pd_json_unsigned(&r->json, "schema", 1);
        pd_json_string(&r->json, "status", pd_status_name(out->cx->status));
        pd_json_text(&r->json, "event", event ? event->name : pd_string(""));
        pd_json_text(&r->json, "weight", pd_weight_name(profile));
        pd_json_weight(&r->json, pd_whole_weight(profile));
        if (profile->is_merged)
            pd_json_unsigned(&r->json, "recordings", PD_LAST(&profile->recordings).count);
        if (options.lacks_stacks) pd_json_string(&r->json, "no_stacks", PD_STACKS_ADVICE);
        return;
    }
    if (!event) {
        pd_out_string(out, "No samples.\n");
        return;
    }
    pd_out_text(out, event->name);
    pd_out_format(out, ": %s sample%s, ", pd_group_digits(event->weight.samples).text,
                  event->weight.samples == 1 ? "" : "s");
    if (event->measures_spans)
        pd_out_format(out, "%s in all; shares are by %s\n",
                      pd_format_duration(event->weight.period).text,
                      profile->weighs_by_samples ? "samples" : "time");
    else
        pd_out_format(out, "%.*s %s; shares are by %.*s\n", PD_TEXT(pd_period_name(profile)),
                      pd_group_digits(event->weight.period).text, PD_TEXT(pd_weight_name(profile)));
    if (profile->is_merged)
        pd_out_format(out, "Recordings added up: %s\n",
                      pd_group_digits(PD_LAST(&profile->recordings).count).text);
    if (options.is_filtered)
        pd_out_string(out, "The shares are of the samples that the filters chose.\n");
    if (options.lacks_stacks) pd_out_string(out, PD_NO_STACKS_NOTE);
}

static void end(struct report *r) {
    if (!r->job->json) return;
    pd_problems_json(&r->json, r->out->cx);
    pd_json_end_line(&r->json);
}

static pd_result_table table_of(const struct report *r, const pd_answer *answer, size_t usual) {
    return PD_TABLE_OF(&answer->query, &answer->groups,
                       r->job->rows   ? r->job->rows
                       : r->job->json ? SIZE_MAX
                                      : usual);
}

/* Without a key of frames, the total is the self weight, so one time is enough. */
static void add_weight_columns(const struct report *r, pd_result_table *table, bool has_frames) {
    bool has_totals = r->job->children != PD_CHILDREN_NONE;
    pd_add_column(table, pd_self_column);
    if (has_totals) pd_add_column(table, pd_total_column);
    if (r->shows_times) pd_add_column(table, pd_self_time_column);
    if (r->shows_times && has_totals && has_frames) pd_add_column(table, pd_total_time_column);
    pd_add_column(table, pd_samples_column);
}

/* `count` is that of all the rows, listed or not. */
static void put_table(struct report *r, const char *key, const pd_result_table *table,
                      size_t count) {
    if (r->job->json) {
        pd_table_json(&r->json, key, table);
        return;
    }
    if (!count) return;
    pd_out_char(r->out, '\n');
    pd_table_text(r->out, table);
    if (count > table->row_count)
        pd_out_format(r->out, "\n%s more%s%s\n", pd_group_digits(count - table->row_count).text,
                      PD_OPTION("; list them with ", r->out->cx->option_names.rows));
}

void pd_write_sorted_rows(pd_out *out, pd_report_options options, const pd_answer *rows) {
    struct report r;
    begin(&r, out, options, rows->query.profile);
    pd_result_table table = table_of(&r, rows, USUAL_ROWS);
    add_weight_columns(&r, &table, pd_needs_of(&rows->query.keys).frames);
    if (pd_knows_longest(rows->query.profile)) pd_add_longest_columns(&table);
    pd_add_key_columns(&table, &rows->query.keys);
    pd_add_column(&table, pd_weight_members);
    if (r.job->json) pd_json_unsigned(&r.json, "row_count", rows->groups.count);
    put_table(&r, "rows", &table, rows->groups.count);
    end(&r);
}

/* The context of the table of functions. It starts with the query, which the shared columns read.
 */
struct functions {
    pd_query query;
    const pd_groups *places;
    pd_table hottest; /* from a function and a rank to one of `places` */
};

static const pd_group *hot_place(const pd_cell *cell, uint32_t rank) {
    const struct functions *context = cell->context;
    uint32_t place = pd_table_get(&context->hottest, rank, ((const pd_group *)cell->row)->value);
    return place == PD_NONE ? NULL : &PD_AT(context->places, place);
}

static void name_text(pd_cell *cell) {
    const pd_profile *profile = ((const pd_query *)cell->context)->profile;
    pd_cell_add(cell, pd_function_of(profile, ((const pd_group *)cell->row)->line)->name);
    const pd_group *place;
    for (uint32_t rank = 0; (place = hot_place(cell, rank)); rank++)
        pd_cell_format(cell, "%s0x%" PRIx64, rank ? ", " : "  hottest at ",
                       PD_AT(&profile->locations, place->location).position);
}

static void hottest_json(pd_json *json, const pd_cell *cell) {
    const pd_profile *profile = ((const pd_query *)cell->context)->profile;
    if (pd_function_of(profile, ((const pd_group *)cell->row)->line)->named) return;
    pd_json_array(json, "hottest");
    const pd_group *place;
    for (uint32_t rank = 0; (place = hot_place(cell, rank)); rank++) {
        pd_json_object(json, NULL);
        pd_json_hex(json, "offset", PD_AT(&profile->locations, place->location).position);
        pd_json_weight(json, place->self);
        pd_json_end(json);
    }
    pd_json_end(json);
}

void pd_write_functions(pd_out *out, pd_report_options options, const pd_answer *functions,
                        const pd_answer *places) {
    const pd_profile *profile = functions->query.profile;
    struct functions context = {functions->query, .places = &places->groups};
    for (uint32_t i = 0, rank = 0; i < places->groups.count; i++, rank = 0) {
        pd_line line = PD_AT(&places->groups, i).line;
        if (pd_function_of(profile, line)->named ||
            !pd_has_address(profile, &PD_AT(&places->groups, i)))
            continue;
        while (pd_table_get(&context.hottest, rank, line.function) != PD_NONE) rank++;
        if (rank < HOTTEST_PLACES &&
            !pd_table_put(out->cx, &context.hottest, rank, line.function, i))
            return;
    }
    struct report r;
    begin(&r, out, options, profile);
    pd_result_table table = table_of(&r, functions, USUAL_ROWS);
    table.context = &context;
    add_weight_columns(&r, &table, true);
    pd_add_column(&table, pd_key_column(PD_KEY_module, WIDEST_MODULE));
    pd_add_column(&table, (pd_column){"Function", name_text, .json = pd_function_column.json});
    pd_add_column(&table, pd_weight_members);
    pd_add_column(&table, (pd_column){.json = hottest_json});
    if (r.job->json) pd_json_unsigned(&r.json, "function_count", functions->groups.count);
    put_table(&r, "functions", &table, functions->groups.count);
    end(&r);
}

static void put_calls(struct report *r, const char *key, const char *heading,
                      const pd_answer *calls) {
    pd_result_table table = table_of(r, calls, USUAL_ROWS_OF_FUNCTION);
    pd_add_column(&table, pd_total_column);
    if (r->shows_times) pd_add_column(&table, pd_total_time_column);
    pd_add_column(&table, pd_function_column);
    table.columns[table.column_count - 1].heading = heading;
    pd_add_column(&table, pd_total_members);
    put_table(r, key, &table, calls->groups.count);
}

static void put_places(struct report *r, const pd_answer *places) {
    pd_result_table table = table_of(r, places, USUAL_ROWS_OF_FUNCTION);
    pd_add_column(&table, pd_self_column);
    pd_add_column(&table, pd_total_column);
    if (r->shows_times) pd_add_column(&table, pd_total_time_column);
    pd_add_column(&table, pd_place_column);
    table.columns[table.column_count - 1].heading =
        PD_AT(&places->groups, 0).line.number ? "Hottest lines" : "Hottest offsets";
    pd_add_column(&table, pd_weight_members);
    put_table(r, "lines", &table, places->groups.count);
}

void pd_write_one_function(pd_out *out, pd_report_options options,
                           const pd_function_report *found) {
    struct report r;
    begin(&r, out, options, found->function.query.profile);
    pd_result_table table = table_of(&r, &found->function, 1);
    add_weight_columns(&r, &table, true);
    pd_add_column(&table, pd_function_column);
    pd_add_column(&table, pd_weight_members);
    if (r.job->json)
        pd_table_row_json(&r.json, &table, 0);
    else
        put_table(&r, NULL, &table, 1);
    put_calls(&r, "callers", "Callers", &found->callers);
    put_calls(&r, "callees", "Callees", &found->callees);
    put_places(&r, &found->places);
    end(&r);
}
