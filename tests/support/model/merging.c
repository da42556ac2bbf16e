#include "support/model/merging.h"

enum { STORIES = 3, MOST_INPUTS = 6 };

struct queue {
    test_source in_hand; /* first, so that the two share an address */
    const test_source *next, *end;
};

static bool next_in_queue(void *context, pd_input *next) {
    struct queue *queue = context;
    if (queue->next == queue->end) return false;
    queue->in_hand = *queue->next++;
    *next = test_source_input(&queue->in_hand);
    return true;
}

test_result model_run_merge(const tw_job *job, const test_source *sources, size_t count,
                            test_heap *heap, const pd_files *files) {
    job_settings settings = job->settings;
    settings.job.settings = settings.named;
    (void)job_set_option(&settings, job_option_named(job_options, "merge"), NULL);
    struct queue queue = {sources[0], sources + 1, sources + count};
    test_heap own_heap = {0};
    if (!heap) heap = &own_heap;
    test_result result = {0};
    result.status = pd_run(&settings.job, &(pd_host){.memory = test_heap_memory(heap),
                                                     .input = test_source_input(&queue.in_hand),
                                                     .output = test_result_sink(&result),
                                                     .files = *files,
                                                     .next_input = next_in_queue});
    REQUIRE(heap->held == 0, "a merge frees all that it allocated");
    return result;
}

void model_add_folded_lines(model_tally *tally, const char *output) {
    for (const char *rest = output; *rest;) {
        const char *line = model_take(&rest, '\n'), *weight = strrchr(line, ' ');
        model_tally_add(tally, model_copy(line, (size_t)(weight - line)),
                        (model_weight){.period = strtoull(weight, NULL, 10)});
    }
}

/* Each of these makes the lines of one run mean something else than those of another. */
static bool can_be_added(const tw_job *job, const test_result *result) {
    return result->status != PD_LIMIT && !test_problem(result, "event-chosen") &&
           !test_problem(result, "missing-debug-info") &&
           (job->settings.job.weigh_by_samples || !test_problem(result, "weight-overflow"));
}

static void draw_job(tw_job *job, tw_choices *choices, model_story *story) {
    static const char *const names[] = {"inline", "lines", "weight", "comm", "pid", "cpu", "time"};
    tw_vocabulary vocabulary = model_vocabulary_of(story);
    tw_start_job(job, PD_COMMAND_FOLDED);
    for (size_t i = 0; i < TW_COUNT(names); i++)
        if (tw_one_in(choices, i < 3 ? 2 : 12))
            (void)tw_add_option(job, job_option_named(job_options, names[i]), choices, &vocabulary);
    if (story->samples)
        (void)job_set_option(&job->settings, job_option_named(job_options, "event"),
                             story->samples->event->name);
}

static test_source draw_input(tw_choices *choices, model_story *const *stories) {
    test_source source = test_source_of(&stories[tw_below(choices, STORIES)]->image);
    size_t fault = tw_below(choices, 8);
    if (fault == 7) return test_source_over(TW_BYTES("no recording"));
    if (fault == 6) source.parts[0].size = tw_below(choices, source.parts[0].size + 1);
    source.stream = fault == 5 && !source.is_directory;
    return source;
}

static bool require_sum(const tw_job *job, const test_source *sources, size_t count,
                        pd_files files) {
    model_tally expected = {0}, found = {0};
    size_t invalid = 0, damaged = 0;
    bool is_known = true;
    for (size_t i = 0; i < count; i++) {
        test_source source = sources[i];
        test_result part = test_run(&job->settings.job, &source, NULL, &files);
        is_known &= can_be_added(job, &part);
        invalid += part.status == PD_INVALID;
        damaged += part.status == PD_DAMAGED;
        if (part.status == PD_COMPLETE || part.status == PD_DAMAGED)
            model_add_folded_lines(&expected, test_output(&part));
        test_result_free(&part);
    }
    test_result merge = model_run_merge(job, sources, count, NULL, &files);
    is_known &= can_be_added(job, &merge);
    if (is_known) {
        REQUIRE_NUMBER(merge.status,
                       invalid == count    ? PD_INVALID
                       : invalid + damaged ? PD_DAMAGED
                                           : PD_COMPLETE,
                       "a merge has the worst verdict of its inputs");
        MODEL_REQUIRE(!invalid == !test_problem(&merge, "input-left-out"),
                      "a merge names the inputs that it leaves out");
        model_add_folded_lines(&found, test_output(&merge));
        model_require_same_tally(&found, &expected, "a merge is the sum of its parts");
    }
    test_result_free(&merge);
    return is_known;
}

bool model_check_merge(tw_choices *for_job, tw_choices *for_stories) {
    model_story *stories[STORIES];
    for (size_t i = 0; i < STORIES; i++)
        stories[i] = model_tell_story(for_stories, i ? stories[0] : NULL);
    tw_job *job = MODEL_NEW(tw_job, 1);
    draw_job(job, for_job, stories[0]);
    test_source *sources = MODEL_NEW(test_source, MOST_INPUTS);
    size_t count = 1 + tw_below(for_job, MOST_INPUTS);
    for (size_t i = 0; i < count; i++) sources[i] = draw_input(for_job, stories);
    bool is_known = require_sum(job, sources, count, model_symbol_files(&stories[0]->files));
    for (size_t i = 0; i < STORIES; i++) model_story_free(stories[i]);
    model_forget();
    return is_known;
}
