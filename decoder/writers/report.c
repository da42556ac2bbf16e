/* The hottest functions of one event. */
#include "writers/format/profile_json.h"
#include "writers/summary/verdict.h"

enum { TEXT_ROWS = 40, HOT_SPOTS = 3, WIDEST_MODULE = 32 };

struct row {
    uint32_t function;
    pd_weight self, total;
    size_t calls_until; /* the end of the last group that it calls in: recursion counts once */
    /* Of a function with no name: its hottest sites, hottest first. */
    uint32_t spots[HOT_SPOTS];
    size_t spot_count;
};

struct report {
    const pd_profile *profile;
    const pd_profile_event *event; /* NULL if there are no samples */
    pd_weight whole;
    struct row *rows; /* by function, until they are sorted */
    size_t row_count;
    pd_weight *sites;
};

static uint64_t weigh(const struct report *report, pd_weight weight) {
    return pd_weigh(report->profile->job, weight);
}

static struct row *row_of_site(const struct report *report, uint32_t site) {
    return &report->rows[report->profile->frames.sites.items[site].function];
}

/* Counts the stacks from `first` on that have its callers, and gives the one behind them. */
static size_t count_group(struct report *report, const pd_totals *totals, size_t first) {
    const pd_row *stacks = totals->rows.items;
    size_t end = first;
    pd_weight sum = {0};
    for (; end < totals->rows.count && stacks[end].stack.callers == stacks[first].stack.callers;
         end++)
        if (stacks[end].event == totals->busiest_event) pd_weight_add(&sum, stacks[end].weight);

    pd_frame_list callers = pd_callers(report->profile, stacks[first].stack.callers);
    for (size_t i = 0; i < callers.count; i++) {
        struct row *caller = row_of_site(report, callers.frames[i]);
        if (caller->calls_until != end) pd_weight_add(&caller->total, sum);
        caller->calls_until = end;
    }
    for (const pd_row *stack = stacks + first; stack < stacks + end; stack++) {
        if (stack->event != totals->busiest_event) continue;
        struct row *leaf = row_of_site(report, stack->stack.leaf);
        pd_weight_add(&report->sites[stack->stack.leaf], stack->weight);
        pd_weight_add(&leaf->self, stack->weight);
        if (leaf->calls_until != end) pd_weight_add(&leaf->total, stack->weight);
    }
    return end;
}

static void offer_spot(const struct report *report, struct row *row, uint32_t site) {
    size_t at = row->spot_count;
    row->spot_count += at < HOT_SPOTS;
    uint64_t weight = weigh(report, report->sites[site]);
    for (; at > 0 && weigh(report, report->sites[row->spots[at - 1]]) < weight; at--)
        if (at < HOT_SPOTS) row->spots[at] = row->spots[at - 1];
    if (at < HOT_SPOTS) row->spots[at] = site;
}

static int by_heat(const void *a, const void *b, void *context) {
    const struct report *report = context;
    const struct row *x = a, *y = b;
    const pd_function *functions = report->profile->frames.functions.items;
    int order = pd_order(weigh(report, y->self), weigh(report, x->self));
    if (!order) order = pd_order(weigh(report, y->total), weigh(report, x->total));
    return order ? order : pd_bytes_order(functions[x->function].name, functions[y->function].name);
}

static bool make_rows(struct report *report, const pd_totals *totals) {
    pd_context *cx = report->profile->cx;
    const pd_frames *frames = &report->profile->frames;
    report->rows = pd_allocate(cx, frames->functions.count, sizeof *report->rows);
    report->sites = pd_allocate(cx, frames->sites.count, sizeof *report->sites);
    if (!report->rows || !report->sites) return false;
    for (size_t next = 0; next < totals->rows.count;) next = count_group(report, totals, next);
    for (uint32_t site = 0; site < frames->sites.count; site++)
        if (report->sites[site].samples &&
            !frames->functions.items[frames->sites.items[site].function].named)
            offer_spot(report, row_of_site(report, site), site);
    for (uint32_t function = 0; function < frames->functions.count; function++) {
        report->rows[function].function = function;
        if (report->rows[function].total.samples)
            report->rows[report->row_count++] = report->rows[function];
    }
    return pd_sort(cx, report->rows, report->row_count, sizeof *report->rows, by_heat, report);
}

static void put_json_row(const struct report *report, pd_json *json, const struct row *row) {
    const pd_frames *frames = &report->profile->frames;
    const pd_function *function = &frames->functions.items[row->function];
    pd_json_object(json, NULL);
    pd_json_text(json, "name", function->name);
    pd_json_binary(json, pd_binary_of_function(frames, row->function));
    pd_json_unsigned(json, "self", weigh(report, row->self));
    pd_json_unsigned(json, "total", weigh(report, row->total));
    pd_json_unsigned(json, "self_samples", row->self.samples);
    pd_json_unsigned(json, "total_samples", row->total.samples);
    if (!function->named) {
        pd_json_array(json, "hottest");
        for (size_t i = 0; i < row->spot_count; i++) {
            pd_json_object(json, NULL);
            pd_json_hex(json, "offset", frames->sites.items[row->spots[i]].position);
            pd_json_weight(json, report->sites[row->spots[i]]);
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
    pd_json_string(&json, "weight", pd_weight_name(report->profile->job));
    pd_json_weight(&json, report->whole);
    pd_json_unsigned(&json, "function_count", report->row_count);
    pd_json_array(&json, "functions");
    for (size_t i = 0; i < count; i++) put_json_row(report, &json, &report->rows[i]);
    pd_json_end(&json);
    pd_problems_json(&json, out->cx);
    pd_json_end_line(&json);
}

static void put_text_row(const struct report *report, pd_out *out, const struct row *row,
                         size_t width) {
    const pd_frames *frames = &report->profile->frames;
    uint64_t whole = weigh(report, report->whole);
    pd_out_format(out, "%6.2f%%  %6.2f%%  %10s  ", pd_share(weigh(report, row->self), whole),
                  pd_share(weigh(report, row->total), whole),
                  pd_group_digits(row->self.samples).text);
    pd_out_padded(out, pd_binary_of_function(frames, row->function)->short_name, width);
    pd_out_string(out, "  ");
    pd_out_text(out, frames->functions.items[row->function].name);
    for (size_t i = 0; i < row->spot_count; i++) {
        pd_out_string(out, i ? ", 0x" : "  hottest at 0x");
        pd_out_hex(out, frames->sites.items[row->spots[i]].position);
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
        const pd_binary *binary =
            pd_binary_of_function(&report->profile->frames, report->rows[i].function);
        width = pd_clamp(pd_max(width, binary->short_name.size), WIDEST_MODULE);
    }
    pd_out_text(out, report->event->name);
    pd_out_format(out, ": %s samples, period %s; shares are by %s\n\n",
                  pd_group_digits(report->whole.samples).text,
                  pd_group_digits(report->whole.period).text, pd_weight_name(report->profile->job));
    pd_out_format(out, "%7s  %7s  %10s  %-*s  Function\n", "Self", "Total", "Samples", (int)width,
                  "Module");
    for (size_t i = 0; i < count; i++) put_text_row(report, out, &report->rows[i], width);
    if (count < report->row_count)
        pd_out_format(out, "\n%s more%s%s\n", pd_group_digits(report->row_count - count).text,
                      PD_OPTION("; list them with ", report->profile->cx->option_names.rows));
}

void pd_run_report(const pd_running_job *run) {
    pd_profile *profile = pd_open_profile(
        run, (pd_profile_options){.depth = PD_DEPTH_ADDRESS_AND_CHAIN, PD_GRAIN_ADDRESS});
    pd_totals totals;
    if (!profile || !pd_totals_collect(&totals, profile, PD_THREADS_TOGETHER)) return;
    pd_report_event_chosen(run->cx, &totals.events, totals.busiest_event);
    pd_profile_warn_of_missing_symbols(profile);

    struct report report = {.profile = profile};
    if (totals.busiest_event != PD_NONE) {
        report.event = &PD_AT(&totals.events, totals.busiest_event);
        report.whole = report.event->weight;
    }
    if (!pd_totals_group_by_callers(&totals, profile) || !make_rows(&report, &totals)) return;
    const pd_job *job = run->job;
    size_t count = pd_clamp(job->rows   ? job->rows
                            : job->json ? UINT32_MAX
                                        : TEXT_ROWS,
                            report.row_count);
    (job->json ? put_json : put_text)(&report, run->out, count);
}
