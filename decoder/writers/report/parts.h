/* What the three forms of report share. */
#ifndef PD_WRITERS_REPORT_PARTS_H
#define PD_WRITERS_REPORT_PARTS_H

#include "profile/model.h"
#include "writers/format/json.h"

enum { PD_WIDEST_COLUMN = 32 };

typedef struct pd_reporting {
    const pd_job *job;
    pd_out *out;
    pd_profile *profile;
    bool lacks_stacks; /* and the totals would need them */
} pd_reporting;

/* How many of so many rows to list. */
size_t pd_rows_to_list(const pd_reporting *r, size_t count, size_t usual_in_text);

/* Heaviest first, by the weight that the job asks for and then by the other. */
int pd_order_by_weights(const pd_reporting *r, pd_weight self_a, pd_weight total_a,
                        pd_weight self_b, pd_weight total_b);

static inline bool pd_shows_totals(const pd_reporting *r) {
    return r->job->children != PD_CHILDREN_NONE;
}

/* The first line. False, after saying so, if there are no samples. */
PD_MUST_USE bool pd_put_report_title(const pd_reporting *r);
void pd_put_weight_headings(const pd_reporting *r);
void pd_put_weight_cells(const pd_reporting *r, pd_weight self, pd_weight total);
void pd_put_rows_left_out(const pd_reporting *r, size_t count);

pd_json pd_begin_report_json(const pd_reporting *r);
void pd_json_self_and_total(pd_json *json, const pd_profile *profile, pd_weight self,
                            pd_weight total);
void pd_end_report_json(pd_json *json);

#endif
