#include "support/model/check.h"

#include "support/model/readers.h"

static model_reader *const readers[PD_COMMAND_COUNT] = {
    [PD_COMMAND_SUMMARY] = model_read_summary,      [PD_COMMAND_CHECK] = model_read_check,
    [PD_COMMAND_SCRIPT] = model_read_script,        [PD_COMMAND_FOLDED] = model_read_folded,
    [PD_COMMAND_REPORT] = model_read_report,        [PD_COMMAND_PPROF] = model_read_pprof,
    [PD_COMMAND_FLAMEGRAPH] = model_read_flamegraph};

model_trial *model_draw_trial(tw_choices *for_job, tw_choices *for_story) {
    model_trial *trial = MODEL_NEW(model_trial, 1);
    model_story *story = trial->stories[0] = model_tell_story(for_story, NULL);
    tw_vocabulary vocabulary = model_vocabulary_of(story);
    tw_draw_job(&trial->drawn, for_job, JOB_FOR_ALL & ~(JOB_FOR(RECORDS) | JOB_FOR(REPAIR)),
                &vocabulary);
    trial->job = &trial->drawn.settings.job;
    trial->files = model_symbol_files();
    trial->source = test_source_of(&story->image);
    if (!tw_takes_second_input(trial->job, for_job)) return trial;

    trial->source.twice = true;
    bool is_same = story->image.is_directory || tw_one_in(for_job, 8);
    trial->stories[1] = is_same ? story : model_tell_story(for_story, story);
    if (!is_same) trial->source.second = tw_view(&trial->stories[1]->image.parts[0]);
    return trial;
}

static const model_trial *current_trial;
static const test_result *current_result;

/* With PERFDECODE_KEEP_STORY set, the recording is saved there, for a look with other tools. */
static void explain(void) {
    const char *path = getenv("PERFDECODE_KEEP_STORY");
    if (path) (void)tw_save(&current_trial->stories[0]->image, path);
    tw_print_job(&current_trial->drawn);
    for (size_t i = 0; i < current_result->problem_count; i++)
        (void)fprintf(stderr, "%s [%s]\n", current_result->problems[i].message,
                      current_result->problems[i].code);
}

void model_check(const model_trial *trial, test_result *result, bool is_tiny) {
    model_question question = model_question_of(&trial->drawn);
    if (!question.is_understood || !readers[question.command]) return;
    current_trial = trial;
    current_result = result;
    model_explain = explain;
    model_case c = {&question, model_profile_of(trial->stories[0], &question), .result = result,
                    .output = test_output(result), .is_tiny = is_tiny};
    if (trial->stories[1]) {
        model_explain = NULL;
        return;
    }
    MODEL_REQUIRE(result->status == PD_COMPLETE || *question.function,
                  "a sound recording has an answer");
    readers[question.command](&c);
    if (result->status == PD_COMPLETE) model_read_warnings(&c);
    if (question.command == PD_COMMAND_SCRIPT && question.json && !question.hides_callchains &&
        !(question.fields & PD_FIELD_SRCLINE))
        model_read_iterator(c.profile, trial->job, trial->source);
    model_explain = NULL;
}

void model_end_trial(model_trial *trial) {
    if (trial->stories[1] && trial->stories[1] != trial->stories[0])
        model_story_free(trial->stories[1]);
    model_story_free(trial->stories[0]);
    model_forget();
}
