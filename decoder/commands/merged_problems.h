/* The problems of a merge. Each input and recording is read as if it were alone, and its problems
 * are then moved here, under its name. A warning that many of them share is listed once. */
#ifndef PD_COMMANDS_MERGED_PROBLEMS_H
#define PD_COMMANDS_MERGED_PROBLEMS_H

#include "base/vector.h"

struct pd_merged_problem {
    pd_problem problem; /* of the first recording that had it */
    pd_bytes name;
    uint64_t others; /* recordings that had it too */
    uint64_t latest; /* the number of the last of those */
};

/* All zeros is an empty list. */
typedef struct pd_merged_problems {
    PD_VECTOR(struct pd_merged_problem) list;
    uint64_t taken; /* how often problems have been moved here */
    bool has_damage;
} pd_merged_problems;

/* Moves the context's problems to the list. If they show that `name` is invalid, it is reported as
 * left out, and the run goes on. A limit stops the run, as does any fault under `strict`. */
void pd_take_problems(pd_context *cx, pd_merged_problems *merged, pd_bytes name);

/* Gives them all back to the context, with the status that they lead to. */
void pd_return_problems(pd_context *cx, pd_merged_problems *merged);

#endif
