#include "support/model/check.h"

#include "support/model/readers.h"

static model_reader *const readers[PD_COMMAND_COUNT] = {
    [PD_COMMAND_SUMMARY] = model_read_summary,       [PD_COMMAND_CHECK] = model_read_check,
    [PD_COMMAND_SCRIPT] = model_read_script,         [PD_COMMAND_FOLDED] = model_read_folded,
    [PD_COMMAND_REPORT] = model_read_report,         [PD_COMMAND_PPROF] = model_read_pprof,
    [PD_COMMAND_FLAMEGRAPH] = model_read_flamegraph, [PD_COMMAND_DIFF] = model_read_diff};

/* The second story is mostly of the same events. A directory can only be compared with itself. */
static void add_second_story(model_trial *trial, tw_choices *for_job, tw_choices *for_story) {
    model_story **stories = trial->stories;
    if (trial->job->command == PD_COMMAND_DIFF && tw_one_in(for_job, 20)) {
        model_story_free(stories[0]);
        stories[0] = model_tell_steady_story(for_job, NULL);
        stories[1] = model_tell_steady_story(for_job, stories[0]);
    } else if (stories[0]->image.is_directory || tw_one_in(for_job, 8)) {
        stories[1] = stories[0];
    } else {
        stories[1] = model_tell_story(for_story, stories[0]);
    }
}

/* Few drawn jobs would have both this event and one of its keys. */
static void ask_about_branches(tw_job *job, tw_choices *choices) {
    static const char *const keys[] = {"from", "to", "mispredicted", "symbol_to,mispredict"};
    if (!tw_set_option(job, "event", "taken-branches")) return;
    const char *key = TW_ANY(choices, keys);
    (void)(tw_set_option(job, "sort", key) || tw_set_option(job, "fields", MODEL_TEXT("+", key)));
    if (tw_one_in(choices, 3)) (void)tw_set_option(job, "where", "mispredicted=true");
}

/* Likewise for a tracepoint and the fields that it has. */
static void ask_about_fields(tw_job *job, tw_choices *choices, const model_story *story) {
    const model_sample *sample = story->samples;
    while (sample && (!sample->fields || tw_one_in(choices, 3))) sample = sample->next;
    if (!sample || !tw_set_option(job, "event", sample->event->name)) return;
    const model_field *field = sample->fields;
    while (field->next && tw_one_in(choices, 2)) field = field->next;
    const char *key = MODEL_TEXT("field:", field->name);
    size_t way = 1 + tw_below(choices, 7);
    if (way & 1)
        (void)(tw_set_option(job, "sort", key) ||
               tw_set_option(job, "fields", MODEL_TEXT("+", key)));
    if (way & 2) (void)tw_set_option(job, "weight", key);
    if (way & 4) (void)tw_set_option(job, "where", MODEL_TEXT(key, "=", field->value));
}

static bool lists_branches(const model_story *story) {
    return story->events[story->event_count - 1].counts_branches;
}

model_trial *model_draw_trial(tw_choices *for_job, tw_choices *for_story) {
    model_trial *trial = MODEL_NEW(model_trial, 1);
    model_story **stories = trial->stories;
    stories[0] = model_tell_story(for_story, NULL);
    tw_vocabulary vocabulary = model_vocabulary_of(stories[0]);
    /* A job that the model cannot answer is worth less, so it takes two in a row to get one. */
    for (size_t tries = 0; !tries || (tries < 2 && !model_question_of(&trial->drawn).is_understood);
         tries++)
        tw_draw_job(&trial->drawn, for_job, JOB_FOR_ALL & ~(JOB_FOR(RECORDS) | JOB_FOR(REPAIR)),
                    &vocabulary);
    if (lists_branches(stories[0]) && tw_one_in(for_job, 4))
        ask_about_branches(&trial->drawn, for_job);
    else if (model_has_field(stories[0], PD_SAMPLE_RAW) && tw_one_in(for_job, 6))
        ask_about_fields(&trial->drawn, for_job, stories[0]);
    trial->job = &trial->drawn.settings.job;
    if (tw_takes_second_input(trial->job, for_job)) add_second_story(trial, for_job, for_story);
    trial->files = model_symbol_files(&stories[0]->files);
    trial->source = test_source_of(&stories[0]->image);
    trial->source.twice = stories[1];
    if (stories[1] && stories[1] != stories[0])
        trial->source.second = tw_view(&stories[1]->image.parts[0]);
    /* A stream cannot be read ahead, to learn that a file will be replaced. */
    trial->source.stream = stories[0]->layout.container == PD_CONTAINER_PIPE &&
                           !model_has_replaced_file(stories[0]) && tw_one_in(for_job, 2);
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

/* An event counts the same on every kind of core, so `cpu_core/cycles/` gives `cycles`. */
static const char *what_is_counted(const model_profile *profile, const model_profile_event *event) {
    const char *merged_name = profile->story->events[event - profile->events].merged_name;
    return merged_name && *merged_name ? merged_name : event->name;
}

static bool show_event_like(model_profile *profile, const model_profile *other) {
    const model_profile_event *found = NULL;
    for (const model_profile_event *event = profile->events;
         event < profile->events + MODEL_MOST_EVENTS; event++) {
        if (!event->weight.samples ||
            !model_equal(what_is_counted(profile, event), what_is_counted(other, other->shown)))
            continue;
        found = event;
        if (model_equal(event->name, other->shown->name)) break;
    }
    if (found) profile->shown = found;
    return found;
}

static bool is_hardware(const model_profile *profile) {
    return profile->story->events[profile->shown - profile->events].type == PD_TYPE_HARDWARE;
}

/* False if there is nothing to compare. Names such as `cycles` and `cycles:u` may be chosen as
 * one event, so different names are known to differ only for software events. */
static bool agree_on_event(model_profile *before, model_profile *after, const test_result *result) {
    if (!before->shown || !after->shown) {
        MODEL_REQUIRE(result->status == PD_INVALID && test_problem(result, "nothing-to-compare"),
                      "a comparison with no samples is no all-clear");
        return false;
    }
    if (show_event_like(after, before) || show_event_like(before, after)) return true;
    if (!is_hardware(before) && !is_hardware(after) && !*before->question->event)
        MODEL_REQUIRE(result->status == PD_INVALID && test_problem(result, "events-differ"),
                      "different events are not compared");
    return false;
}

static void read_result(const model_trial *trial, model_case c) {
    const model_question *q = c.question;
    model_profile *first = model_profile_of(trial->stories[0], q->input_name, q);
    c.profile = first;
    if (trial->stories[1]) {
        model_profile *second = model_profile_of(trial->stories[1], "input 2", q);
        /* Which modules of different names belong together is a matter of judgement. */
        if (!agree_on_event(first, second, c.result) || test_problem(c.result, "paired-modules"))
            return;
        /* Only the reader of diff follows how names are dropped. */
        if (q->command != PD_COMMAND_DIFF && test_problem(c.result, "uneven-symbols")) return;
        c.before = first;
        c.profile = second;
    } else if (q->command == PD_COMMAND_DIFF) {
        MODEL_REQUIRE(c.result->status == PD_INVALID, "diff needs two recordings");
        return;
    }
    MODEL_REQUIRE(c.result->status == PD_COMPLETE || *q->function,
                  "a sound recording has an answer");
    readers[q->command](&c);
    if (c.result->status == PD_COMPLETE && !c.before) model_read_warnings(&c);
    if (q->command == PD_COMMAND_SCRIPT && q->json && !q->hides_callchains &&
        !(q->fields & PD_FIELD_SRCLINE))
        model_read_iterator(c.profile, trial->job, test_source_of(&trial->stories[0]->image));
}

/* A story with waits has no list of its branches. */
static bool asks_for_untold_branches(const model_story *story, const model_question *q) {
    return story && model_equal(q->event, "taken-branches") &&
           model_has_field(story, PD_SAMPLE_BRANCH_STACK) && !lists_branches(story);
}

/* A queue that overflows is filled again from the file, and then a late sample finds its place. */
static bool may_have_moved_late_sample(const model_story *story, bool has_small_queue) {
    return story && story->has_late_sample && has_small_queue;
}

/* A tiny queue cannot sort a long stream, and says so. */
void model_check(const model_trial *trial, test_result *result, bool is_tiny) {
    model_question question = model_question_of(&trial->drawn);
    if (!question.is_understood || !readers[question.command] ||
        asks_for_untold_branches(trial->stories[0], &question) ||
        asks_for_untold_branches(trial->stories[1], &question) ||
        may_have_moved_late_sample(trial->stories[0], is_tiny) ||
        may_have_moved_late_sample(trial->stories[1], is_tiny) ||
        (is_tiny && trial->source.stream && test_problem(result, "out-of-order")))
        return;
    current_trial = trial;
    current_result = result;
    model_explain = explain;
    read_result(trial, (model_case){&question, .result = result, .output = test_output(result),
                                    .is_tiny = is_tiny});
    model_explain = NULL;
}

void model_end_trial(model_trial *trial) {
    if (trial->stories[1] && trial->stories[1] != trial->stories[0])
        model_story_free(trial->stories[1]);
    model_story_free(trial->stories[0]);
    model_forget();
}
