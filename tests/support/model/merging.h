/* Merges stories, and holds the result to what each of them gives alone. */
#ifndef TESTS_SUPPORT_MODEL_MERGING_H
#define TESTS_SUPPORT_MODEL_MERGING_H

#include "support/model/story.h"

/* Runs the job with the setting "merge" on all the sources, and aborts if it leaks. The job must
 * come from tw_start_job. `heap` may be NULL. */
test_result model_run_merge(const tw_job *job, const test_source *sources, size_t count,
                            test_heap *heap, const pd_files *files);

/* Adds each line of `folded`, with its weight as the period. */
void model_add_folded_lines(model_tally *tally, const char *output);

/* Draws a few inputs, of which some are cut or invalid, and options for `folded` or `report`.
 * Requires that the merge has the sum of their lines or rows, and the worst of their verdicts.
 * False if that could not be told, as when the inputs would each show another event. */
bool model_check_merge(tw_choices *for_job, tw_choices *for_stories);

#endif
