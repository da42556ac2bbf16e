/* Reads a job's recordings into profiles. */
#ifndef PD_COMMANDS_INPUTS_H
#define PD_COMMANDS_INPUTS_H

#include "commands/commands.h"
#include "common/commands.h"
#include "profile/rows.h"
#include "queries/missing_symbols.h"
#include "writers/writers.h"

/* Opens the host's own input as `run->input`, and chooses the recordings that the job wants of it.
 * A failure is reported, and stops the run. */
void pd_open_first_input(const pd_running_job *run);

/* Starts the profile that the job asks for. `options.inlines` asks for inlined code's lines even
 * where its functions are hidden. NULL if `reader` is, or if there is no memory. */
PD_MUST_USE pd_profile_builder *pd_start_profile_of(const pd_running_job *run, pd_reader *reader,
                                                    pd_profile_options options);

/* The same, after opening the job's input. */
PD_MUST_USE pd_profile_builder *pd_start_profile(const pd_running_job *run,
                                                 pd_profile_options options);

static inline bool pd_compares(const pd_running_job *run) {
    return !run->settings->merges && pd_can_compare(run->job->command) &&
           (run->host->next_input || run->input->recordings.count > 1);
}

/* Reads all the job's recordings, and gives no profile if the run was stopped. A merge gives one:
 * their sum. Otherwise each has its own. The problems of those that are compared start with
 * "before" or "after", and include their missing symbols. */
pd_profiles pd_collect_inputs(const pd_running_job *run, pd_profile_options options,
                              pd_grouping grouping);

#endif
