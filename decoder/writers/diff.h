/* diff's result, as text or JSON. */
#ifndef PD_WRITERS_DIFF_H
#define PD_WRITERS_DIFF_H

#include "queries/changes.h"
#include "writers/format/out.h"

typedef struct pd_diff {
    pd_comparison comparison;
    bool has_sort_keys; /* else the rows are functions */
    bool is_filtered;
    bool lacks_stacks; /* and the totals that are compared would need them */
    bool has_max_growth, has_regressed;
} pd_diff;

void pd_write_diff(pd_out *out, const pd_job *job, const pd_diff *diff);

#endif
