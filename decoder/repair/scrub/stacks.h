/* Unwinds a recording's DWARF stacks before their memory goes. Unwinding needs the samples in time
 * order, and repair writes them in file order. So the stacks are kept, and found again by a hash of
 * what they were unwound from. */
#ifndef PD_REPAIR_SCRUB_STACKS_H
#define PD_REPAIR_SCRUB_STACKS_H

#include "profile/builder.h"

typedef struct pd_unwound_stacks {
    pd_context *cx;
    pd_interner chains; /* words in the host's order, as profile/unwound_chain.h lays them out */
    pd_table chain_of_sample;
    uint64_t count, without_file; /* of samples; the second end early for lack of a file */
} pd_unwound_stacks;

/* Reads the recording once more, from the start. */
void pd_unwind_stacks(pd_unwound_stacks *stacks, pd_profile_sources sources, const pd_job *job,
                      const pd_settings *settings);

/* The user part of the sample's callchain, with its true addresses. Empty if it was not unwound. */
pd_cursor pd_unwound_chain_of(const pd_unwound_stacks *stacks, const pd_record *sample);

#endif
