/* How a run ends, and what is said about it. Every part of the supervisor reports here. */
#ifndef SANDBOX_SUPERVISOR_OUTCOME_H
#define SANDBOX_SUPERVISOR_OUTCOME_H

#include "common/checked.h"
#include "sandbox/protocol/messages.h"
#include "sandbox/supervisor/request.h"
#include "sandbox/supervisor/result.h"

typedef struct outcome {
    sandbox_result result;
    owned_problem *problems;
    size_t problem_count, problem_capacity;
} outcome;

/* Whether the supervisor has cut the run short. */
static inline bool outcome_is_aborted(const outcome *o) {
    return o->result.ending != SANDBOX_FINISHED;
}

/* Cuts the run short, unless that was done before. An `error` other than 0 is spelled out after
 * the message. Returns false, for the caller to return. */
bool outcome_abort(outcome *o, sandbox_ending ending, int error, const char *format, ...)
    PD_PRINTF(4);

/* False if there are too many. */
PD_MUST_USE bool outcome_add_problem(outcome *o, const owned_problem *problem);

/* The one problem of a run that was cut short. It points into the outcome. */
pd_problem outcome_own_problem(const outcome *o);

/* Hands the problems to the caller, and frees them. */
sandbox_result outcome_deliver(outcome *o, const sandbox_request *request);

#endif
