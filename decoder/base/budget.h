/* Counts and owns every block of memory that a run has taken from the host. It reports nothing:
 * the stages allocate through base/allocate.h, which does. */
#ifndef PD_BASE_BUDGET_H
#define PD_BASE_BUDGET_H

#include <perfdecode/host.h>

#include "common/compiler.h"

/* Blocks that can be freed together before the run ends, such as all that one recording of a merge
 * needs. All zeros is an empty region. It must not move while it has blocks. */
typedef struct pd_region {
    uint64_t held;
    pd_bytes arena; /* the unused end of its newest arena block */
} pd_region;

typedef struct pd_budget {
    pd_memory memory;
    uint64_t limit, held;
    struct pd_block *blocks; /* newest first */
    pd_region *region;       /* that new blocks go to, or NULL. A resized block stays in its own */
    /* About the last request that failed. */
    uint64_t refused_size;
    bool refused_by_host; /* rather than by the limit */
    /* For base/optional.c. `reclaim` frees some optional memory, or returns false. */
    bool is_optional;
    struct pd_optional *newest_optional;
    bool (*reclaim)(struct pd_budget *budget);
} pd_budget;

/* Like realloc for `count` items. On failure it returns NULL, and the block stays as it was. */
PD_MUST_USE void *pd_budget_resize(pd_budget *budget, void *block, uint64_t count, size_t width);

/* The same, but no optional memory is freed to make room. */
PD_MUST_USE void *pd_budget_try_resize(pd_budget *budget, void *block, uint64_t count,
                                       size_t width);

/* NULL is allowed. */
void pd_budget_release(pd_budget *budget, void *block);
void pd_budget_release_region(pd_budget *budget, pd_region *region);
void pd_budget_release_all(pd_budget *budget);

#endif
