#include "support/model/merging.h"

#include "support/model/json.h"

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

/* What a run gives: the lines of `folded`, or the rows of `report` by these keys. */
struct answers {
    const char *keys; /* NULL for `folded` */
    model_tally sums;
    bool lacks_longest; /* in some row, as when perf has added the waits up */
    struct span {
        const char *row;
        uint64_t length, start;
        struct span *next;
    } * longest;
};

/* Of two that are equally long, the earlier stays. */
static void note_longest(struct answers *all, struct span more) {
    struct span *span = all->longest;
    while (span && !model_equal(span->row, more.row)) span = span->next;
    more.next = span ? span->next : all->longest;
    if (!span) span = all->longest = MODEL_NEW(struct span, 1);
    if (!span->row || more.length > span->length ||
        (more.length == span->length && more.start < span->start))
        *span = more;
}

static void add_answers(struct answers *all, test_result *result) {
    const char *output = test_output(result);
    if (!all->keys) {
        model_add_folded_lines(&all->sums, output);
        return;
    }
    MODEL_EACH(row, model_member(model_take_json(&output), "rows")) {
        const char *values = model_members(row, all->keys);
        model_tally_add(&all->sums, values,
                        (model_weight){model_number(model_member(row, "self_samples")),
                                       model_number(model_member(row, "self"))});
        all->lacks_longest |= !*model_member(row, "max")->text;
        note_longest(all, (struct span){values, model_number(model_member(row, "max")),
                                        .start = model_number(model_member(row, "max_at"))});
    }
}

static const model_tally *tally_of(struct answers *all) {
    for (const struct span *span = all->longest; span && !all->lacks_longest; span = span->next)
        model_tally_add(&all->sums, MODEL_ROW(span->row, "longest"),
                        (model_weight){span->start, span->length});
    return &all->sums;
}

/* Each of these makes the lines of one run mean something else than those of another. */
static bool can_be_added(const tw_job *job, const test_result *result) {
    return result->status != PD_LIMIT && !test_problem(result, "event-chosen") &&
           !test_problem(result, "missing-debug-info") &&
           ((job->settings.job.weigh_by_samples && !job->settings.job.json) ||
            !test_problem(result, "weight-overflow"));
}

/* Returns the keys of a report, with a space between them, or NULL for `folded`. They are those
 * whose values a merge must number anew. */
static const char *draw_job(tw_job *job, tw_choices *choices, model_story *story) {
    static const char *const names[] = {"inline", "lines", "weight", "comm", "pid", "cpu", "time"};
    static const char *const keys[] = {"cgroup cpu",      "thread state",      "address memory",
                                       "waker ended tid", "magnitude process", "syscall error",
                                       "field:s field:n", "field:prev_comm",   "from to"};
    tw_vocabulary vocabulary = model_vocabulary_of(story);
    const char *sort = tw_one_in(choices, 3) ? TW_ANY(choices, keys) : NULL;
    tw_start_job(job, sort ? PD_COMMAND_REPORT : PD_COMMAND_FOLDED);
    for (size_t i = 0; i < TW_COUNT(names); i++)
        if (tw_one_in(choices, i < 3 && !sort ? 2 : 12))
            (void)tw_add_option(job, job_option_named(job_options, names[i]), choices, &vocabulary);
    const model_sample *sample = story->samples;
    while (sort && sample && sample->next && !sample->event->is_produced) sample = sample->next;
    if (sample)
        (void)job_set_option(&job->settings, job_option_named(job_options, "event"),
                             sample->event->name);
    job->settings.job.json = sort;
    if (sort) (void)tw_set_option(job, "sort", model_replaced(sort, ' ', ','));
    return sort;
}

static test_source draw_input(tw_choices *choices, model_story *const *stories) {
    test_source source = test_source_of(&stories[tw_below(choices, STORIES)]->image);
    size_t fault = tw_below(choices, 8);
    if (fault == 7) return test_source_over(TW_BYTES("no recording"));
    if (fault == 6) source.parts[0].size = tw_below(choices, source.parts[0].size + 1);
    source.stream = fault == 5 && !source.is_directory;
    return source;
}

static bool require_sum(const tw_job *job, const char *keys, const test_source *sources,
                        size_t count, pd_files files) {
    struct answers expected = {.keys = keys}, found = {.keys = keys};
    size_t invalid = 0, damaged = 0;
    bool is_known = true;
    for (size_t i = 0; i < count; i++) {
        test_source source = sources[i];
        test_result part = test_run(&job->settings.job, &source, NULL, &files);
        is_known &= can_be_added(job, &part);
        invalid += part.status == PD_INVALID;
        damaged += part.status == PD_DAMAGED;
        if (part.status == PD_COMPLETE || part.status == PD_DAMAGED) add_answers(&expected, &part);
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
        if (merge.status != PD_INVALID) add_answers(&found, &merge);
        model_require_same_tally(tally_of(&found), tally_of(&expected),
                                 "a merge is the sum of its parts");
    }
    test_result_free(&merge);
    return is_known;
}

bool model_check_merge(tw_choices *for_job, tw_choices *for_stories) {
    model_story *stories[STORIES];
    for (size_t i = 0; i < STORIES; i++)
        stories[i] = model_tell_story(for_stories, i ? stories[0] : NULL);
    tw_job *job = MODEL_NEW(tw_job, 1);
    const char *keys = draw_job(job, for_job, stories[0]);
    test_source *sources = MODEL_NEW(test_source, MOST_INPUTS);
    size_t count = 1 + tw_below(for_job, MOST_INPUTS);
    for (size_t i = 0; i < count; i++) sources[i] = draw_input(for_job, stories);
    bool is_known = require_sum(job, keys, sources, count, model_symbol_files(&stories[0]->files));
    for (size_t i = 0; i < STORIES; i++) model_story_free(stories[i]);
    model_forget();
    return is_known;
}
