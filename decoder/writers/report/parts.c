#include "writers/report/parts.h"

#include "profile/stack_faults.h"
#include "writers/format/problem_list.h"
#include "writers/format/profile_json.h"

size_t pd_rows_to_list(const pd_reporting *r, size_t count, size_t usual_in_text) {
    return pd_clamp(r->job->rows ? r->job->rows : r->job->json ? count : usual_in_text, count);
}

int pd_order_by_weights(const pd_reporting *r, pd_weight self_a, pd_weight total_a,
                        pd_weight self_b, pd_weight total_b) {
    int by_self = pd_order(pd_weigh(r->profile, self_b), pd_weigh(r->profile, self_a));
    int by_total = pd_order(pd_weigh(r->profile, total_b), pd_weigh(r->profile, total_a));
    return by_total && (r->job->children == PD_CHILDREN_FIRST || !by_self) ? by_total : by_self;
}

bool pd_put_report_title(const pd_reporting *r) {
    const pd_profile_event *event = pd_shown_event(r->profile);
    if (!event) {
        pd_out_string(r->out, "No samples.\n");
        return false;
    }
    pd_out_text(r->out, event->name);
    pd_out_format(r->out, ": %s samples, period %s; shares are by %s\n",
                  pd_group_digits(event->weight.samples).text,
                  pd_group_digits(event->weight.period).text, pd_weight_name(r->profile));
    if (pd_narrows_event(&r->job->filter))
        pd_out_string(r->out, "The shares are of the samples that the filters chose.\n");
    if (r->lacks_stacks)
        pd_out_string(r->out,
                      "There are no stacks, so a total is only the self weight; " PD_STACKS_ADVICE
                      ".\n");
    pd_out_char(r->out, '\n');
    return true;
}

void pd_put_weight_headings(const pd_reporting *r) {
    pd_out_format(r->out, "%7s  %s%10s  ", "Self", pd_shows_totals(r) ? "  Total  " : "",
                  "Samples");
}

void pd_put_weight_cells(const pd_reporting *r, pd_weight self, pd_weight total) {
    uint64_t whole = pd_weigh(r->profile, pd_whole_weight(r->profile));
    pd_out_format(r->out, "%6.2f%%  ", pd_share(pd_weigh(r->profile, self), whole));
    if (pd_shows_totals(r))
        pd_out_format(r->out, "%6.2f%%  ", pd_share(pd_weigh(r->profile, total), whole));
    pd_out_format(r->out, "%10s  ", pd_group_digits(self.samples).text);
}

void pd_put_rows_left_out(const pd_reporting *r, size_t count) {
    if (count)
        pd_out_format(r->out, "\n%s more%s%s\n", pd_group_digits(count).text,
                      PD_OPTION("; list them with ", r->out->cx->option_names.rows));
}

pd_json pd_begin_report_json(const pd_reporting *r) {
    const pd_profile_event *event = pd_shown_event(r->profile);
    pd_json json = {.out = r->out};
    pd_json_object(&json, NULL);
    pd_json_unsigned(&json, "schema", 1);
    pd_json_string(&json, "status", pd_status_name(r->out->cx->status));
    pd_json_text(&json, "event", event ? event->name : pd_string(""));
    pd_json_string(&json, "weight", pd_weight_name(r->profile));
    pd_json_weight(&json, pd_whole_weight(r->profile));
    if (r->lacks_stacks) pd_json_string(&json, "no_stacks", PD_STACKS_ADVICE);
    return json;
}

void pd_json_self_and_total(pd_json *json, const pd_profile *profile, pd_weight self,
                            pd_weight total) {
    pd_json_unsigned(json, "self", pd_weigh(profile, self));
    pd_json_unsigned(json, "total", pd_weigh(profile, total));
    pd_json_unsigned(json, "self_samples", self.samples);
    pd_json_unsigned(json, "total_samples", total.samples);
}

void pd_end_report_json(pd_json *json) {
    pd_problems_json(json, json->out->cx);
    pd_json_end_line(json);
}
