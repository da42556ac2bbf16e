/* What every stage of one run shares: the memory budget, the limits and the problems. Closing it
 * frees all the run's memory, so no stage needs a clean-up path. */
#ifndef PD_BASE_CONTEXT_H
#define PD_BASE_CONTEXT_H

#include <perfdecode/job.h>

#include "base/budget.h"
#include "base/codes.h"
#include "common/bytes.h"
#include "common/ledger.h"

typedef struct pd_place {
    uint32_t part; /* the N of `data.N`, or PD_MAIN_PART */
    uint64_t offset;
} pd_place;

static inline pd_place pd_at(uint64_t offset) {
    return (pd_place){PD_MAIN_PART, offset};
}

typedef struct pd_context {
    pd_options options;
    pd_option_names option_names;
    pd_budget budget;
    pd_bytes arena; /* the unused end of the newest arena block that is in no region */

    pd_ledger ledger;
    bool input_is_unpacked; /* so its bytes were counted when they arrived, in the archive */
    /* What symbol files have earned and not yet spent. They are often the user's own, so a
     * recording gets none of it. */
    uint64_t symbol_allowance;
    struct pd_table *symbol_file_sizes; /* of those that have earned, or NULL */

    const char *subject; /* starts each message while one of two inputs is read; else NULL */
    pd_status status;
    bool stopped;     /* by a fatal problem; later problems follow from it, and are dropped */
    pd_place reached; /* where reading stands; a limit is reported at this place */
    pd_problem *problems;
    size_t problem_count, problem_capacity;
    pd_problem fatal;             /* kept apart, so that it needs no allocation */
    size_t latest[PD_CODE_COUNT]; /* by code: 1 + the index of its newest problem */
    size_t listed[PD_CODE_COUNT]; /* by code: how many problems it has */
    const char *latest_format[PD_CODE_COUNT];
} pd_context;

/* `options` may be NULL. */
void pd_context_open(pd_context *cx, const pd_memory *memory, const pd_options *options);
void pd_context_close(pd_context *cx);

/* From now on, new blocks belong to `region`; if that is NULL, they last until the context closes.
 * Returns the region that they belonged to until now, to be entered again afterwards. */
static inline pd_region *pd_enter_region(pd_context *cx, pd_region *region) {
    pd_region *outer = cx->budget.region;
    cx->budget.region = region;
    return outer;
}

/* Call it before freeing a reader, whose tasks may still be running if it stopped early. */
void pd_wait_for_tasks(const pd_context *cx);

#endif
