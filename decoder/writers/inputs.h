/* Reads the one recording of a job, or the two that it compares. */
#ifndef PD_WRITERS_INPUTS_H
#define PD_WRITERS_INPUTS_H

#include "writers/writers.h"

enum { PD_BEFORE, PD_AFTER };

typedef struct pd_inputs {
    pd_profile *profiles[2];
    size_t count;
} pd_inputs;

static inline bool pd_has_two_inputs(const pd_running_job *run) {
    return run->host->next_input || run->input->second;
}

/* Two profiles show the same event, if they have one in common. The problems of each start with
 * "before" or "after", and its missing symbols are among them. False if the run was stopped. */
PD_MUST_USE bool pd_collect_inputs(const pd_running_job *run, pd_profile_options options,
                                   pd_grouping grouping, pd_inputs *inputs);

#endif
