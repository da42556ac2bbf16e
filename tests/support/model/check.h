/* Compares what a job gives with what the model says. A test or a fuzz target does this:
 *
 *     model_trial *trial = model_draw_trial(&for_job, &for_story);
 *     test_result result = test_run(trial->job, &trial->source, NULL, &trial->files);
 *     model_check(trial, &result, false);
 *     model_end_trial(trial);
 *
 * story.h makes a recording whose samples are known. question.h reads the job's options, profile.h
 * answers them by brute force, and readers.h compares each output with that answer. To model a new
 * event that is worked out, add steps to the story that record it and list its samples. */
#ifndef TESTS_SUPPORT_MODEL_CHECK_H
#define TESTS_SUPPORT_MODEL_CHECK_H

#include "support/model/story.h"

typedef struct model_trial {
    const pd_job *job;
    test_source source;
    pd_files files;

    tw_job drawn;
    model_story *stories[2]; /* the second is NULL unless the source has two */
} model_trial;

model_trial *model_draw_trial(tw_choices *for_job, tw_choices *for_story);

/* The job must not have met a fault or a limit. It aborts at the first difference. */
void model_check(const model_trial *trial, test_result *result, bool is_tiny);

void model_end_trial(model_trial *trial);

/* Runs `records` or `summary` on a recording from generator/, and compares each value with the one
 * that was written. */
void model_check_listing(tw_choices *for_job, tw_choices *for_recording);

#endif
