#include "sandbox/supervisor/outcome.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/escape.h"

enum { MAX_PROBLEMS = 16384 };

static const struct {
    const char *name;
    pd_status status;
} endings[SANDBOX_ENDING_COUNT] = {
    [SANDBOX_FINISHED] = {"finished", PD_COMPLETE},
    [SANDBOX_CANCELLED] = {"cancelled", PD_INVALID},
    [SANDBOX_CANNOT_READ] = {"cannot-read", PD_INVALID},
    [SANDBOX_CANNOT_WRITE] = {"write-failed", PD_INVALID},
    [SANDBOX_TIME_LIMIT] = {"time-limit", PD_LIMIT},
    [SANDBOX_OUTPUT_LIMIT] = {"output-limit", PD_LIMIT},
    [SANDBOX_SPOOL_LIMIT] = {"spool-limit", PD_LIMIT},
    [SANDBOX_SPOOL_FULL] = {"spool-full", PD_LIMIT},
    [SANDBOX_EXPANSION_LIMIT] = {"expansion-limit", PD_LIMIT},
    [SANDBOX_PART_LIMIT] = {"part-limit", PD_LIMIT},
    [SANDBOX_CANNOT_START] = {"sandbox-unavailable", PD_FAILED},
    [SANDBOX_CRASHED] = {"worker-crashed", PD_FAILED},
    [SANDBOX_VIOLATION] = {"policy-violation", PD_FAILED},
    [SANDBOX_BAD_MESSAGE] = {"protocol-violation", PD_FAILED},
};

const char *sandbox_ending_name(sandbox_ending ending) {
    return endings[ending].name;
}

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
    result->status = endings[ending].status;
    result->error = error;
    (void)snprintf(result->code, sizeof result->code, "%s", sandbox_ending_name(ending));
    pd_escape_into(result->message, sizeof result->message, pd_string(text));
    return false;
}

bool outcome_add_problem(outcome *o, const owned_problem *problem) {
    size_t count = o->problem_count + 1;
    owned_problem *grown =
        count <= MAX_PROBLEMS ? realloc(o->problems, count * sizeof *grown) : NULL;
    if (!grown) return false;
    o->problems = grown;
    o->problems[o->problem_count++] = *problem;
    return true;
}

void outcome_warn(outcome *o, const char *code, const char *message) {
    owned_problem warning = {.problem = {.severity = PD_WARNING, .part = PD_MAIN_PART, .count = 1}};
    (void)snprintf(warning.code, sizeof warning.code, "%s", code);
    pd_escape_into(warning.problem.message, PD_MAX_MESSAGE, pd_string(message));
    PD_IGNORE(outcome_add_problem(o, &warning));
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
    return o->result;
}
