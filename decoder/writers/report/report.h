/* The three forms of report, as text or JSON. */
#ifndef PD_WRITERS_REPORT_REPORT_H
#define PD_WRITERS_REPORT_REPORT_H

#include "queries/group_by.h"
#include "writers/format/out.h"

/* A query with its answer, in the order to show. */
typedef struct pd_answer {
    pd_query query;
    pd_groups groups;
} pd_answer;

typedef struct pd_report_options {
    const pd_job *job;
    bool is_filtered;
    bool lacks_stacks; /* and the totals would need them */
} pd_report_options;

void pd_write_sorted_rows(pd_out *out, pd_report_options options, const pd_answer *rows);

/* `places` has the self weight of each location, heaviest first. Those of the functions that have
 * no name are shown. */
void pd_write_functions(pd_out *out, pd_report_options options, const pd_answer *functions,
                        const pd_answer *places);

typedef struct pd_function_report {
    pd_answer function; /* has one group */
    pd_answer callers, callees, places;
} pd_function_report;

void pd_write_one_function(pd_out *out, pd_report_options options, const pd_function_report *found);

#endif
