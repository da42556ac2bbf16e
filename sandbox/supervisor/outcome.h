/* Collects the result and the problems of a run. Every part of the supervisor reports here. */
#ifndef SANDBOX_SUPERVISOR_OUTCOME_H
#define SANDBOX_SUPERVISOR_OUTCOME_H

#include "common/checked.h"
#include "sandbox/protocol/messages.h"
#include "sandbox/supervisor/request.h"
#include "sandbox/supervisor/result.h"

typedef struct outcome {
    sandbox_result result;
    owned_problem *problems;
    size_t problem_count;
    uint64_t overdrawn; /* as in supervisor_reply */
} outcome;

/* Whether the supervisor has cut the run short. */
static inline bool outcome_is_aborted(const outcome *o) {
    return o->result.ending != SANDBOX_FINISHED;
}

/* Ends the run early, unless it has been ended already. If `error` is not 0, its text is added to
 * the message. It always returns false, so that a caller can return its result. */
bool outcome_abort(outcome *o, sandbox_ending ending, int error, const char *format, ...)
    PD_PRINTF(4);

/* False if there are too many. */
PD_MUST_USE bool outcome_add_problem(outcome *o, const owned_problem *problem);

/* Adds a warning of the supervisor's own. */
void outcome_warn(outcome *o, const char *code, const char *message);

/* The one problem of a run that was cut short. It points into the outcome. */
pd_problem outcome_own_problem(const outcome *o);

/* Hands the problems to the caller. */
sandbox_result outcome_deliver(outcome *o, const sandbox_request *request);

#endif
