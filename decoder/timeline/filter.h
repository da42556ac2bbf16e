/* Decides which samples a profile takes. */
#ifndef PD_TIMELINE_FILTER_H
#define PD_TIMELINE_FILTER_H

#include <perfdecode/job.h>

#include "timeline/machine.h"

/* Start one as `pd_sieve sieve = pd_sieve_for(filter)`. Names are judged once each. */
typedef struct pd_sieve {
    const pd_filter *filter;
    bool keeps_all;
    pd_buffer event_fits, name_fits;
    bool has_exact_event;
} pd_sieve;

pd_sieve pd_sieve_for(const pd_filter *filter);

bool pd_sieve_keeps(pd_sieve *sieve, const pd_machine *machine, const pd_recording *recording,
                    const pd_entry *sample, uint32_t identity);

#endif
