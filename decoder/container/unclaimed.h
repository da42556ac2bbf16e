/* Accounts for the bytes of a file that none of its sections claims. */
#ifndef PD_CONTAINER_UNCLAIMED_H
#define PD_CONTAINER_UNCLAIMED_H

#include "container/header.h"

typedef struct pd_unclaimed {
    pd_section range; /* as far as the input goes, or up to another recording */
    bool all_zeros;
    bool reaches_recording;
} pd_unclaimed;

/* Reads `range`, and describes its bytes. */
pd_unclaimed pd_survey_unclaimed(pd_source *source, pd_section range);

/* Whether it is zeros, or too short for a record. */
bool pd_is_padding(pd_unclaimed bytes);

/* Reports what lies between two sections, unless it is padding. */
void pd_check_gap(pd_source *source, pd_section gap);

/* Reports what lies after the last section. simpleperf rewrites a file in place, and may leave
 * the end of the longer one. */
void pd_check_tail(pd_source *source, uint64_t end, bool by_simpleperf);

#endif
