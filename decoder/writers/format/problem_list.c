#include "writers/format/problem_list.h"

#include <inttypes.h>

enum { MOST_PROBLEMS = 10 };

static void put_problem(pd_out *out, const pd_problem *problem) {
    pd_out_format(out, "  %s: ", pd_severity_name(problem->severity));
    if (problem->part != PD_MAIN_PART) pd_out_format(out, "data.%" PRIu32 ": ", problem->part);
    pd_out_format(out, "%s [%s", problem->message, problem->code);
    if (problem->count > 1) pd_out_format(out, ", %s times", pd_group_digits(problem->count).text);
    pd_out_string(out, "]\n");
}

void pd_problems_text(pd_out *out, const pd_context *cx) {
    if (!pd_problem_at(cx, 0)) return;
    pd_out_string(out, "\nProblems\n");
    for (size_t i = 0; i < cx->problem_count && i < MOST_PROBLEMS; i++)
        put_problem(out, &cx->problems[i]);
    if (cx->problem_count > MOST_PROBLEMS)
        pd_out_format(out, "  and %zu more%s%s%s\n", cx->problem_count - MOST_PROBLEMS,
                      PD_OPTION(", which ", cx->option_names.json),
                      cx->option_names.json[0] ? " lists" : "");
    if (cx->stopped) put_problem(out, &cx->fatal);
}

void pd_problems_json(pd_json *json, const pd_context *cx) {
    pd_json_array(json, "problems");
    const pd_problem *problem;
    for (size_t i = 0; (problem = pd_problem_at(cx, i)); i++) {
        pd_json_object(json, NULL);
        pd_json_string(json, "code", problem->code);
        pd_json_string(json, "severity", pd_severity_name(problem->severity));
        if (problem->part != PD_MAIN_PART) pd_json_unsigned(json, "part", problem->part);
        pd_json_unsigned(json, "offset", problem->offset);
        if (problem->length) pd_json_unsigned(json, "length", problem->length);
        pd_json_unsigned(json, "count", problem->count);
        pd_json_string(json, "message", problem->message);
        pd_json_end(json);
    }
    pd_json_end(json);
}
