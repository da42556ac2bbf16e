/* What a scrubbed recording keeps of its attrs and features. */
#ifndef PD_REPAIR_SCRUB_HEADER_H
#define PD_REPAIR_SCRUB_HEADER_H

#include "repair/scrub/scrubber.h"

enum {
    PD_KEPT_SAMPLE_FIELDS = PD_TRAILER_FIELDS | PD_SAMPLE_IP | PD_SAMPLE_PERIOD | PD_SAMPLE_READ |
                            PD_SAMPLE_CALLCHAIN | PD_SAMPLE_RAW | PD_SAMPLE_BRANCH_STACK |
                            PD_SAMPLE_WEIGHT | PD_SAMPLE_WEIGHT_STRUCT | PD_SAMPLE_DATA_SRC |
                            PD_SAMPLE_TRANSACTION | PD_SAMPLE_CGROUP | PD_SAMPLE_DATA_PAGE_SIZE |
                            PD_SAMPLE_CODE_PAGE_SIZE
};

enum { PD_LINK_REGISTER = 30 };

/* On aarch64, a frame-pointer stack needs this one register, which holds a return address. */
bool pd_keeps_link_register(const pd_scrubber *scrubber, const pd_attr *attr);

/* Scrubs the stored attr that `e` holds. */
void pd_scrub_attr(const pd_scrubber *scrubber, const pd_attr *attr, pd_encoder *e);

/* The name lasts as long as the context. */
pd_bytes pd_scrub_event_name(pd_scrubber *scrubber, const pd_event *event);

/* Adds the feature's body to `e`. False if the output does without it. Build ids and event
 * descriptions are not among these: repair writes them anew. */
PD_MUST_USE bool pd_scrub_feature(pd_scrubber *scrubber, size_t feature, pd_encoder *e);

#endif
