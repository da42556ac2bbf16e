#include "writers/summary/verdict.h"

#include "vocabulary/record_names.h"
#include "writers/format/problem_list.h"

static void put_record_counts(pd_json *json, const pd_tally *tally) {
    pd_json_object(json, "records");
    for (size_t i = 0; tally && i < tally->types.count; i++) {
        char buffer[PD_TYPE_LABEL_SIZE];
        pd_type_count counted = PD_AT(&tally->types, i);
        pd_json_unsigned(json, pd_type_label(counted.type, buffer), counted.count);
    }
    pd_json_end(json);
}

void pd_verdict_json(pd_json *json, const pd_context *cx, const pd_reader *reader,
                     const pd_event_counts *counts) {
    const pd_tally *tally = reader ? pd_reader_tally(reader) : NULL;
    pd_json_object(json, NULL);
    pd_json_unsigned(json, "schema", 1);
    pd_json_string(json, "status", pd_status_name(cx->status));
    pd_json_unsigned(json, "samples", tally ? tally->samples : 0);
    put_record_counts(json, tally);
    pd_event_table_json(json, reader ? pd_reader_recording(reader) : NULL, counts);
    pd_problems_json(json, cx);
}

/* The fatal problem, or else the first damage; NULL if there is neither. */
static const pd_problem *main_problem(const pd_context *cx) {
    if (cx->stopped) return &cx->fatal;
    const pd_problem *problem;
    for (size_t i = 0; (problem = pd_problem_at(cx, i)) && problem->severity == PD_WARNING;) i++;
    return problem;
}

void pd_verdict_line(pd_out *out, const char *input_name, const pd_reader *reader) {
    const pd_context *cx = out->cx;
    pd_out_text(out, pd_string(input_name));
    pd_out_format(out, ": %s", pd_status_name(cx->status));
    if (!cx->stopped) {
        uint64_t samples = pd_reader_tally(reader)->samples;
        pd_out_format(out, ", %s sample%s", pd_group_digits(samples).text, samples == 1 ? "" : "s");
    }
    const pd_problem *problem = main_problem(cx);
    if (problem) pd_out_format(out, " (%s)", problem->code);
    pd_out_char(out, '\n');
}
