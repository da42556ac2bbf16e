/* Reads a job's recordings into profiles. */
#ifndef PD_COMMANDS_INPUTS_H
#define PD_COMMANDS_INPUTS_H

#include "commands/commands.h"
#include "profile/rows.h"
#include "queries/missing_symbols.h"
#include "writers/writers.h"

/* Starts the profile that the job asks for. `options.inlines` asks for inlined code's lines
 * even where its functions are hidden. NULL if
 * `reader` is, or if there is no memory. */
PD_MUST_USE pd_profile_builder *pd_start_profile_of(const pd_running_job *run, pd_reader *reader,
                                                    pd_profile_options options);

/* The same, after opening the job's input. */
PD_MUST_USE pd_profile_builder *pd_start_profile(const pd_running_job *run,
                                                 pd_profile_options options);

static inline bool pd_compares(const pd_running_job *run) {
    return run->host->next_input || run->input->second;
}

/* A profile of each recording, or none if the run was stopped. The problems of profiles that are
 * compared start with "before" or "after", and include their missing symbols. */
pd_profiles pd_collect_inputs(const pd_running_job *run, pd_profile_options options,
                              pd_grouping grouping);

#endif
