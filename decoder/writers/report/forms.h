/* The three forms of report. Each runs its query, and writes text or JSON. */
#ifndef PD_WRITERS_REPORT_FORMS_H
#define PD_WRITERS_REPORT_FORMS_H

#include "writers/report/parts.h"

void pd_report_hottest_functions(const pd_reporting *r);

/* `keys` is the set of those in the job. */
void pd_report_sorted_rows(const pd_reporting *r, unsigned keys);

void pd_report_one_function(const pd_reporting *r);

#endif
