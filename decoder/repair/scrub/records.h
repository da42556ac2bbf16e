/* What a scrubbed recording keeps of its records. */
#ifndef PD_REPAIR_SCRUB_RECORDS_H
#define PD_REPAIR_SCRUB_RECORDS_H

#include "repair/scrub/scrubber.h"

/* Whether the record's type is on the list, and any address in it can be moved. */
bool pd_scrub_keeps(const pd_scrubber *scrubber, const pd_record *record);

/* For a kept record other than a sample: adds its body, without padding. False if the body needs no
 * change, and nothing was added. */
PD_MUST_USE bool pd_scrub_body(pd_scrubber *scrubber, const pd_record *record, pd_encoder *e);

/* The sample's fields, without the callchain. They last until the next call. */
pd_sample pd_scrub_sample(pd_scrubber *scrubber, const pd_record *record);

/* `e` ends in the sample's callchain, whose count is at `offset`. This adds the unwound frames, and
 * moves every address. */
void pd_scrub_callchain(pd_scrubber *scrubber, const pd_record *record, pd_encoder *e,
                        size_t offset);

#endif
