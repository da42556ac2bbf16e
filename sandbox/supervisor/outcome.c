#include "sandbox/supervisor/outcome.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/escape.h"

enum { MAX_PROBLEMS = 16384 };

bool outcome_abort(outcome *o, sandbox_ending ending, int error, const char *format, ...) {
    if (outcome_is_aborted(o)) return false;
    char text[PD_MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    size_t used = strlen(text);
    if (error) (void)snprintf(text + used, sizeof text - used, ": %s", strerror(error));

    sandbox_result *result = &o->result;
    result->ending = ending;
    result->status = sandbox_ending_status(ending);
    result->error = error;
    (void)snprintf(result->code, sizeof result->code, "%s", sandbox_ending_name(ending));
    pd_escape_into(result->message, sizeof result->message, pd_string(text));
    return false;
}

bool outcome_add_problem(outcome *o, const owned_problem *problem) {
    if (o->problem_count == o->problem_capacity) {
        size_t capacity = pd_clamp(o->problem_capacity * 2 + 4, MAX_PROBLEMS);
        if (capacity == o->problem_capacity) return false;
        owned_problem *grown = realloc(o->problems, capacity * sizeof *grown);
        if (!grown) return false;
        o->problems = grown;
        o->problem_capacity = capacity;
    }
    o->problems[o->problem_count++] = *problem;
    return true;
}

pd_problem outcome_own_problem(const outcome *o) {
    pd_problem problem = {
        .code = o->result.code, .severity = PD_FATAL, .part = PD_MAIN_PART, .count = 1};
    memcpy(problem.message, o->result.message, sizeof problem.message);
    return problem;
}

static void deliver_workers_problem(outcome *o, const sandbox_request *request,
                                    owned_problem *owned) {
    owned->problem.code = owned->code;
    if (owned->problem.severity == PD_FATAL) {
        memcpy(o->result.code, owned->code, sizeof owned->code);
        memcpy(o->result.message, owned->problem.message, sizeof o->result.message);
    }
    if (request->problem) request->problem(request->context, &owned->problem);
}

sandbox_result outcome_deliver(outcome *o, const sandbox_request *request) {
    bool caller_is_gone = o->result.ending == SANDBOX_CANCELLED || o->result.error == EPIPE;
    if (!outcome_is_aborted(o)) {
        for (size_t i = 0; i < o->problem_count; i++)
            deliver_workers_problem(o, request, &o->problems[i]);
    } else if (request->problem && !caller_is_gone) {
        pd_problem problem = outcome_own_problem(o);
        request->problem(request->context, &problem);
    }
    free(o->problems);
    return o->result;
}
