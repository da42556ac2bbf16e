/* Whether the recorded stacks can be believed. */
#ifndef PD_PROFILE_STACK_FAULTS_H
#define PD_PROFILE_STACK_FAULTS_H

#include "profile/model.h"

/* Warns, with what to record instead, if many stacks break off for lack of frame pointers, or if
 * some were cut at the kernel's limit on their depth. */
void pd_report_stack_faults(const pd_profile *profile, const pd_recording *recording);

/* Whether there are samples, but they were recorded without stacks. That may be all that the user
 * wanted, so it is no problem: outputs that would show stacks have a note instead. */
bool pd_lacks_stacks(const pd_profile *profile, const pd_recording *recording);

#define PD_STACKS_ADVICE                                                                           \
    "record with `perf record -g`, or with `--call-graph dwarf` if the code has no frame pointers"
#define PD_NO_STACKS_NOTE                                                                          \
    "There are no stacks, so a total is only the self weight; " PD_STACKS_ADVICE ".\n"

#endif
