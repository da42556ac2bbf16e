/* The hottest functions of one event. */
#include "profile/function_totals.h"
#include "profile/missing_symbols.h"
#include "writers/format/problem_list.h"
#include "writers/format/profile_json.h"
#include "writers/format/text.h"
#include "writers/writers.h"

enum { TEXT_ROWS = 40, WIDEST_MODULE = 32 };

struct report {
    const pd_profile *profile;
    const pd_profile_event *event; /* NULL if there are no samples */
    pd_weight whole;
    pd_function_totals totals;
};

static const pd_module *module_of(const pd_profile *profile, const pd_function_total *row) {
    return &PD_AT(&profile->modules, PD_AT(&profile->functions, row->function).module);
}

static void put_json_row(const struct report *report, pd_json *json, const pd_function_total *row) {
    const pd_profile *profile = report->profile;
    const pd_function *function = &PD_AT(&profile->functions, row->function);
    pd_json_object(json, NULL);
    pd_json_text(json, "name", function->name);
    pd_json_module(json, module_of(profile, row));
    pd_json_unsigned(json, "self", pd_weigh(profile, row->self));
    pd_json_unsigned(json, "total", pd_weigh(profile, row->total));
    pd_json_unsigned(json, "self_samples", row->self.samples);
    pd_json_unsigned(json, "total_samples", row->total.samples);
    if (!function->named) {
        pd_json_array(json, "hottest");
        for (size_t i = 0; i < row->hottest_count; i++) {
            pd_json_object(json, NULL);
            pd_json_hex(json, "offset", PD_AT(&profile->locations, row->hottest[i]).position);
            pd_json_weight(json, PD_AT(&report->totals.self_of_location, row->hottest[i]));
            pd_json_end(json);
        }
        pd_json_end(json);
    }
    pd_json_end(json);
}

static void put_json(const struct report *report, pd_out *out, size_t count) {
    pd_json json = {.out = out};
    pd_json_object(&json, NULL);
    pd_json_unsigned(&json, "schema", 1);
    pd_json_string(&json, "status", pd_status_name(out->cx->status));
    pd_json_text(&json, "event", report->event ? report->event->name : pd_string(""));
    pd_json_string(&json, "weight", pd_weight_name(report->profile));
    pd_json_weight(&json, report->whole);
    pd_json_unsigned(&json, "function_count", report->totals.functions.count);
    pd_json_array(&json, "functions");
    for (size_t i = 0; i < count; i++)
        put_json_row(report, &json, &PD_AT(&report->totals.functions, i));
    pd_json_end(&json);
    pd_problems_json(&json, out->cx);
    pd_json_end_line(&json);
}

static void put_text_row(const struct report *report, pd_out *out, const pd_function_total *row,
                         size_t width) {
    const pd_profile *profile = report->profile;
    uint64_t whole = pd_weigh(profile, report->whole);
    pd_out_format(out, "%6.2f%%  %6.2f%%  %10s  ", pd_share(pd_weigh(profile, row->self), whole),
                  pd_share(pd_weigh(profile, row->total), whole),
                  pd_group_digits(row->self.samples).text);
    pd_out_padded(out, module_of(profile, row)->short_name, width);
    pd_out_string(out, "  ");
    pd_out_text(out, PD_AT(&profile->functions, row->function).name);
    for (size_t i = 0; i < row->hottest_count; i++) {
        pd_out_string(out, i ? ", 0x" : "  hottest at 0x");
        pd_out_hex(out, PD_AT(&profile->locations, row->hottest[i]).position);
    }
    pd_out_char(out, '\n');
}

static void put_text(const struct report *report, pd_out *out, size_t count) {
    if (!report->event) {
        pd_out_string(out, "No samples.\n");
        return;
    }
    size_t width = strlen("Module");
    for (size_t i = 0; i < count; i++) {
        const pd_module *module = module_of(report->profile, &PD_AT(&report->totals.functions, i));
        width = pd_clamp(pd_max(width, module->short_name.size), WIDEST_MODULE);
    }
    pd_out_text(out, report->event->name);
    pd_out_format(out, ": %s samples, period %s; shares are by %s\n\n",
                  pd_group_digits(report->whole.samples).text,
                  pd_group_digits(report->whole.period).text, pd_weight_name(report->profile));
    pd_out_format(out, "%7s  %7s  %10s  %-*s  Function\n", "Self", "Total", "Samples", (int)width,
                  "Module");
    for (size_t i = 0; i < count; i++)
        put_text_row(report, out, &PD_AT(&report->totals.functions, i), width);
    if (count < report->totals.functions.count)
        pd_out_format(out, "\n%s more%s%s\n",
                      pd_group_digits(report->totals.functions.count - count).text,
                      PD_OPTION("; list them with ", report->profile->cx->option_names.rows));
}

void pd_run_report(const pd_running_job *run) {
    pd_profile_options options = {.depth = PD_DEPTH_ADDRESS_AND_CHAIN, .detail = PD_DETAIL_ADDRESS};
    pd_profile *profile = pd_profile_collect(pd_start_profile(run, options),
                                             (pd_grouping){.threads = PD_THREADS_TOGETHER});
    if (!profile) return;
    pd_report_event_chosen(run->cx, &profile->events, profile->busiest_event);
    pd_report_missing_symbols(profile);

    struct report report = {.profile = profile, .event = pd_shown_event(profile)};
    if (report.event) report.whole = report.event->weight;
    if (!pd_profile_group_by_callers(profile) || !pd_total_functions(profile, &report.totals))
        return;
    const pd_job *job = run->job;
    uint32_t usual_rows = job->json ? UINT32_MAX : TEXT_ROWS;
    size_t count = pd_clamp(job->rows ? job->rows : usual_rows, report.totals.functions.count);
    (job->json ? put_json : put_text)(&report, run->out, count);
}
